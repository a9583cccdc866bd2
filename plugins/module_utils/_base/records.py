"""The JSON files that Railyard keeps on a node. Each carries a format number."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .errors import RailyardError

Json = dict[str, Any]
FORMAT = 1
HIDDEN = "(hidden in this snapshot)"


def parse_record(text: str | None, path: object, *required: str) -> Json | None:
    """Return None for a missing or damaged record, so that what it described is made again."""
    try:
        record = json.loads(text or "")
    except ValueError:
        return None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        return None
    if record["format"] > FORMAT:
        raise RailyardError(
            f"{path} has format {record['format']}, and this release reads up to {FORMAT}. "
            "A newer Railyard wrote it: upgrade the railyard.gpu collection."
        )
    return record if all(key in record for key in required) else None


def read_record(path: Path, *required: str) -> Json | None:
    try:
        return parse_record(path.read_text("utf-8", "replace"), path, *required)
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_record(path: Path, record: Json) -> None:
    write_atomically(path, json.dumps({**record, "format": FORMAT}, indent=1, sort_keys=True) + "\n")


def write_atomically(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
        stream.flush()
        os.fchmod(stream.fileno(), mode)
        os.fsync(stream.fileno())


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a free name, and then moves what was made there over `path`. Drafts of killed writers go."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    # In a user's directory, that name could be a link to a file of root's.
    draft.unlink(missing_ok=True)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    remove_drafts(path.parent, glob.escape(path.name))


def remove_drafts(directory: Path, pattern: str) -> None:
    """Those that killed writers left of the files that match."""
    above, _, name = pattern.rpartition("/")
    for draft in directory.glob(str(Path(above, f".{name}.[0-9]*"))):
        with contextlib.suppress(OSError, OverflowError, ValueError):
            if fnmatchcase(draft.stem[1:], name) and not _is_running(int(draft.suffix[1:])):
                draft.unlink()


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


def sync_to_disk(paths: Iterable[Path]) -> None:
    """Before a record vouches for them: after a power cut a file can have its size and its time, and no content."""

    def sync(path: Path) -> None:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    # Those that wait together share one commit of the journal.
    with ThreadPoolExecutor(32) as pool:
        list(pool.map(sync, (path for path in paths if not path.is_symlink() and (path.is_file() or path.is_dir()))))


def agrees(recorded: Any, wanted: Any) -> bool:
    """Equality, in which what a snapshot has hidden counts as unchanged."""
    if recorded in (wanted, HIDDEN):
        return True
    if isinstance(recorded, dict) and isinstance(wanted, dict):
        return recorded.keys() == wanted.keys() and all(agrees(recorded[key], wanted[key]) for key in wanted)
    is_list = isinstance(recorded, list) and isinstance(wanted, list)
    return is_list and len(recorded) == len(wanted) and all(map(agrees, recorded, wanted))


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_sha256(path: str | Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
