"""Directories of package files. Each file is named by its SHA-256, and a record beside it says what it is."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from .._base.errors import RailyardError
from .._base.layout import Layout
from .._base.records import Json, file_sha256, read_record, sync_to_disk, write_record
from .index import read_header
from .locked import Versions, package_name

_FIELDS = ("name", "version", "sha256", "family")


class Pool:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        records = (read_record(path, *_FIELDS) or _recovered(path) for path in sorted(directory.glob("*.json")))
        self._records = {(r["name"], r["version"]): r for r in records if r and self.path(r).is_file()}

    def path(self, record: Json) -> Path:
        return self.directory / f"{record['sha256']}.{record['family']}"

    @property
    def files(self) -> dict[tuple[str, str], tuple[Path, str]]:
        """The path and the SHA-256 of each, by name and version."""
        return {key: (self.path(record), record["sha256"]) for key, record in self._records.items()}

    def find(self, name: str, version: str, sha256: str | None = None) -> Path | None:
        """A file that is whole. A damaged one is forgotten."""
        key = (package_name(name, version), version)
        record = self._records.get(key)
        if record and file_sha256(self.path(record)) != record["sha256"]:
            self._remove(key)
            return None
        return self.path(record) if record and sha256 in (None, record["sha256"]) else None

    def has(self, name: str, version: str) -> bool:
        return (package_name(name, version), version) in self._records

    def add(self, name: str, version: str, file: Path, family: str) -> None:
        """The record comes last, so a file that was cut short is never found."""
        key = (package_name(name, version), version)
        record = dict(zip(_FIELDS, (*key, file_sha256(file), family)))
        if key in self._records:
            self._remove(key)
        self.directory.mkdir(parents=True, exist_ok=True)
        path = self.path(record)
        path.unlink(missing_ok=True)
        try:
            # Another user's file could change after it was checked.
            if file.stat().st_uid != os.geteuid() or file.stat().st_mode & 0o022:
                raise PermissionError
            os.link(file.resolve(), path)
        except OSError:
            shutil.copyfile(file, path)
        sync_to_disk([path])
        write_record(path.with_suffix(".json"), record)
        self._records[key] = record

    def _remove(self, key: tuple[str, str]) -> None:
        path = self.path(self._records.pop(key))
        path.with_suffix(".json").unlink(missing_ok=True)
        path.unlink(missing_ok=True)

    def prune(self, wanted: Iterable[Versions]) -> list[str]:
        staying = {(package_name(name, version), version) for one in wanted for name, version in one.items()}
        leaving = sorted(self._records.keys() - staying)
        for key in leaving:
            self._remove(key)
        # What a job that was killed left.
        stems = {record["sha256"] for record in self._records.values()}
        for path in [path for path in self.directory.glob("*") if path.stem not in stems]:
            path.unlink()
        with contextlib.suppress(OSError):
            self.directory.rmdir()
        return [" ".join(key) for key in leaving]


def _recovered(damaged: Path) -> Json | None:
    """The file's name and its header say all that its record did."""
    for family in ("deb", "rpm"):
        with contextlib.suppress(RailyardError):
            if (file := damaged.with_suffix(f".{family}")).is_file():
                header = read_header(file, family)
                return dict(zip(_FIELDS, (header.name, header.version, file.stem, family)))
    return None


def kept_pool(layout: Layout) -> Pool:
    """The files of node-wide sets, for a rollback with no network."""
    return Pool(layout.prefix / "packages")


def prune_kept(layout: Layout, wanted: Iterable[Versions]) -> list[str]:
    """Remove the kept files that none of these wants. Returns their names and versions."""
    return kept_pool(layout).prune(wanted)
