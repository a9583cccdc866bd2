"""Takes out of a layer what belongs to the machine that made it, and makes its receipts say what stayed."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from .._base.layout import Layout
from .._base.records import Json, read_record, write_record
from .._base.spares import spare_of
from .._base.trees import SEALED_TIME
from .._store.manifest import walk
from .._system import repositories
from .._system.resolution import matches

# The module that is running.
_IN_USE = ["/tmp/ansible_*"]
# Programs expect these directories, and not their files.
_FRAMES = ["/var/*", "/run/*"]


def sweep(layout: Layout, patterns: list[str], is_kept: Callable[[str], bool], since: float) -> None:
    """`since` is when the layer was begun. What is older is the base's, or another layer's."""
    mounts = {Path(line.split()[1]) for line in Path("/proc/self/mounts").read_text().splitlines()} - {Path("/")}
    for path in list(_made_since(patterns, since)):
        if is_kept(str(path)) or matches(str(path), _IN_USE) or not mounts.isdisjoint([path, *path.parents]):
            continue
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        elif not matches(str(path), _FRAMES) and not any(path.iterdir()):
            path.rmdir()
    for directory in (layout.downloads, layout.repositories, layout.logs, layout.work):
        if directory.is_symlink():
            directory.unlink()
        shutil.rmtree(directory, ignore_errors=True)


def _made_since(patterns: list[str], since: float) -> Iterator[Path]:
    """Each before its directory."""
    found: set[Path] = set()
    for pattern in patterns:
        for top in Path("/").glob(re.sub(r"/\*$", "", pattern).lstrip("/")):
            found.update([top, *([] if top.is_symlink() else walk(top))])
    for path in sorted(found, reverse=True):
        if matches(str(path), patterns) and path.lstat().st_ctime >= since:
            yield path


def forget_repositories(layout: Layout, described: list[Json]) -> None:
    """Their files hold the mirror's address, and perhaps its password."""
    for repository in described:
        repositories.forget(layout, repository["id"])


def settle_receipts(layout: Layout, installed: set[str], since: float, is_sealed: bool) -> None:
    """They then name no boot, no server, and nothing that has gone. A sealed layer gives all its files one time."""
    times = {"time": SEALED_TIME} if is_sealed else {}

    def remaining(record: Json) -> Json:
        files = {name: file for name, file in record["files"].items() if os.path.lexists(name)}
        return {
            **record,
            "files": {name: {**file, **times} if "time" in file else file for name, file in files.items()},
        }

    for path in layout.system_receipts.glob("*.json"):
        if path.stat().st_ctime >= since and (receipt := read_record(path)):
            forget_repositories(layout, receipt["spec"].get("repositories", []))
            receipt.update(
                spec=_without_servers(receipt["spec"]),
                boot_id="",
                packages={name: remaining(one) for name, one in receipt["packages"].items() if name in installed},
                held={name: version for name, version in receipt["held"].items() if name in installed},
                brought=[name for name in receipt["brought"] if name in installed],
            )
            write_record(path, remaining(receipt))
    # A layer cannot be damaged.
    for path in (layout.package_ledger, layout.system_receipts / "any"):
        shutil.rmtree(spare_of(path).parent, ignore_errors=True)
    for path in layout.prefix.glob("stacks/*/generations/*/generation.json"):
        if path.stat().st_ctime >= since and (generation := read_record(path)):
            write_record(path, remaining(generation))


def _without_servers(spec: Json) -> Json:
    spec = {key: value for key, value in spec.items() if key != "repositories"}
    if "installer" in spec:
        spec["installer"] = {key: value for key, value in spec["installer"].items() if not key.startswith("sign")}
    return spec
