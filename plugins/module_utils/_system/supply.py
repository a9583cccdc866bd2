"""Where a change's package files come from when no repository may be read, and which of them the node keeps."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .._base.layout import Layout
from .._base.records import Json
from .._fetch.mirror import fetch_from_mirror
from .index import read_header, write_index
from .locked import Versions, file_of
from .manager import Manager
from .pool import Pool, kept_pool


class Supply:
    """`staged` holds files from staging until the change is made. Those of node-wide sets then go to `kept`."""

    def __init__(self, manager: Manager, layout: Layout, staged: Path | None = None) -> None:
        self._manager, self._layout = manager, layout
        self.staged, self.kept = Pool(staged or layout.work / "packages"), kept_pool(layout)

    def lacking(self, entries: Json) -> list[str]:
        """Those of these locked packages whose files the node does not have."""
        return [
            name
            for name, entry in entries.items()
            if not any(pool.find(name, entry["version"], entry["sha256"]) for pool in (self.staged, self.kept))
        ]

    def fetch(self, mirror: str, entries: Json) -> None:
        for name, entry in entries.items():
            with tempfile.TemporaryDirectory(dir=self._layout.work) as scratch:
                path = Path(scratch, "package")
                fetch_from_mirror(self._manager.job, mirror, file_of(entry), path)
                self.staged.add(name, entry["version"], path, self._manager.family)

    def take(self, files: Iterable[Path], locked: Versions) -> None:
        """Stage the locked ones of the packages that came in a download, which its own checksum vouches for."""
        for path in files:
            header = read_header(path, self._manager.family)
            if locked.get(header.name) == header.version:
                self.staged.add(header.name, header.version, path, self._manager.family)

    def publish(self, repository: Path) -> None:
        """Make a repository of both pools, and have the package manager read it."""
        repository.mkdir(exist_ok=True)
        files = {}
        for (name, version), (path, sha256) in {**self.kept.files, **self.staged.files}.items():
            link = repository / re.sub(r"[^\w.-]", "_", f"{name}_{version}_{sha256[:8]}{path.suffix}")
            link.unlink(missing_ok=True)
            link.symlink_to(path)
            files[link] = sha256
        write_index(repository, files, self._manager.family)
        self._manager.refresh([])

    def stage(self, packages: Versions) -> list[str]:
        """Have these files at hand, as far as the repositories offer them. Returns the others' names."""
        absent = {n: v for n, v in packages.items() if not self.kept.find(n, v) and not self.staged.find(n, v)}
        with tempfile.TemporaryDirectory(dir=self._layout.work) as scratch:
            found = self._manager.fetch(absent, Path(scratch)) if absent else {}
            for name, path in found.items():
                self.staged.add(name, absent[name], path, self._manager.family)
        return sorted(absent.keys() - found.keys())

    def keep(self, packages: Versions) -> None:
        for name, version in packages.items():
            if not self.kept.has(name, version) and (path := self.staged.find(name, version)):
                self.kept.add(name, version, path, self._manager.family)
