"""A cache in a directory, which other controllers may share. Any of its files can vanish at any time."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.permissions import open_to_all
from ...module_utils._base.records import FORMAT, Json
from . import records


def refuse_if_open_to_all(root: Path) -> None:
    if path := open_to_all(root, "entries", "sources"):
        raise RailyardError(
            f"Every user can write to {path}, and what comes from the build cache runs as root. "
            f"Run 'chmod o-w {path}', or set railyard_cache to another directory."
        )


class Directory:
    def __init__(self, root: Path, mode: int = 0o755) -> None:
        """`mode` is for a root that is yet to be made. What lies below a root has its permissions."""
        self.root, self.name, self._mode = root, str(root), mode

    def read(self, name: str) -> bytes | None:
        try:
            with (self.root / name).open("rb") as stream:
                return stream.read(records.MOST_RECORD_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def check_archive(self, record: Json) -> None:
        """What shows without a transfer. The node compares the hash."""
        try:
            with (self.root / records.archive_file(record)).open("rb") as stream:
                size = os.fstat(stream.fileno()).st_size
        except FileNotFoundError as error:
            raise records.DamageError("its archive is missing") from error
        if size != record["size"]:
            raise records.DamageError(f"its archive has {size} bytes, and not {record['size']}")

    def has_lost_its_record(self, entry_id: str) -> bool:
        """A builder has its claim until the record is written."""
        with contextlib.suppress(OSError):
            names = [path.name for path in (self.root / records.entry_folder(entry_id)).iterdir()]
            is_settled = not any(name.startswith(("claim", "entry.json")) for name in names)
            return is_settled and any(name.endswith(".tar.gz") for name in names)
        return False

    def touch(self, *names: str) -> None:
        """So that a file's age tells whether it is still used."""
        for name in names:
            with contextlib.suppress(OSError):
                os.utime(self.root / name)

    def publish(self, record: Json, archive: Path, sources: list[Json]) -> None:
        """The record comes last, so a reader sees all of an entry or nothing."""
        folder = self.make_folder(records.entry_folder(record["id"]))
        kept = self.root / records.archive_file(record)
        with archive.open("rb") as content, self._writing(kept) as stream:
            shutil.copyfileobj(content, stream, 1 << 20)
        for source in sources:
            self.keep_source(source)
        self._write_record(records.entry_record(record["id"]), record)
        for path in [*folder.glob("*.tar.gz"), *folder.glob(".draft-*")]:
            if path != kept:
                with contextlib.suppress(OSError):
                    path.unlink()

    def keep_source(self, source: Json) -> None:
        self.make_folder("sources")
        self._write_record(records.source_record(source["id"]), records.describe_source(source))

    def make_folder(self, name: str) -> Path:
        with contextlib.suppress(FileExistsError):
            self.root.mkdir(self._mode, parents=True)
        folder = self.root
        for part in Path(name).parts:
            folder /= part
            with contextlib.suppress(FileExistsError):
                folder.mkdir(0o700)
                folder.chmod(self.root.stat().st_mode & 0o2775)
        return folder

    @contextlib.contextmanager
    def draft(self, folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
        """Process ids repeat from one machine to the next, so the name is random."""
        path = folder / f".draft-{uuid.uuid4().hex}"
        try:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
                os.fchmod(stream.fileno(), self.root.stat().st_mode & 0o664)
                yield path, stream
        finally:
            path.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _writing(self, path: Path) -> Iterator[BinaryIO]:
        with self.draft(path.parent) as (draft, stream):
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            draft.replace(path)

    def _write_record(self, name: str, record: Json) -> None:
        with self._writing(self.root / name) as stream:
            stream.write(json.dumps({**record, "format": FORMAT}, indent=1, sort_keys=True).encode() + b"\n")
