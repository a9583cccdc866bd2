"""A repository that comes as one file: a vendor's repository-in-a-package, or a tarball of packages."""

from __future__ import annotations

import shutil
from pathlib import Path

from .._base.errors import RailyardError
from .._base.layout import Layout
from .._base.records import Json, file_sha256, read_record
from .index import write_index
from .manager import Manager
from .openpgp import read_keys

_INDEXES = ("InRelease", "Release.gpg", "repodata")
_KEY_FILES = ("*.gpg", "*.pub", "*.asc", "*GPG-KEY*")


def downloaded_file(layout: Layout, source_id: str) -> Path:
    record = read_record(layout.source_record(source_id), "files")
    if not record:
        raise RailyardError(f"The download {source_id} has gone from {layout.downloads}. Run again.")
    return layout.downloads / source_id / record["files"][0]["name"]


def unpack_repository(manager: Manager, layout: Layout, repository: Json, home: Path) -> list[bytes]:
    """Return the keys inside. The package is not installed: it would add a source and priorities of its own."""
    file = downloaded_file(layout, repository["download"])
    unpacked = layout.work / f"repository-{repository['id']}"
    shutil.rmtree(unpacked, ignore_errors=True)
    unpacked.mkdir(parents=True)
    if file.suffix == f".{manager.family}":
        manager.unpack(file, unpacked)
    else:
        manager.run(
            "unpacking", ["tar", "--no-same-owner", "--no-same-permissions", "-xf", str(file), "-C", str(unpacked)]
        )
    index = next((path for name in _INDEXES for path in sorted(unpacked.rglob(name))), None)
    files = [path for pattern in _KEY_FILES for path in sorted(unpacked.rglob(pattern)) if path.is_file()]
    keys = {fingerprint: key for path in files for fingerprint, key in read_keys(path.read_bytes()).items()}
    if not index:
        _index(manager, unpacked, file)
    shutil.rmtree(home, ignore_errors=True)
    home.parent.mkdir(parents=True, exist_ok=True)
    (index.parent if index else unpacked).rename(home)
    return list(keys.values()) if index else []


def _index(manager: Manager, directory: Path, bundle: Path) -> None:
    packages = sorted(directory.rglob("*.deb"))
    if not packages or manager.family != "deb":
        raise RailyardError(f"{bundle.name} holds neither a repository nor packages for this system.")
    write_index(directory, {path: file_sha256(path) for path in packages}, manager.family)
