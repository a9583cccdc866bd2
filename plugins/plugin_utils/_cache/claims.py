"""Who compiles a key. A claim is a file that is made by link(), which is atomic on NFS too.

Its run keeps touching it. A takeover links the next number, so that two waiters cannot both succeed.
"""

from __future__ import annotations

import contextlib
import json
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...module_utils._base.records import FORMAT, Json, fingerprint, parse_record, write_atomically
from .._run import play_run
from . import records
from .directory import Directory

BEAT_SECONDS = 5
STALE_SECONDS = 60


@dataclass(frozen=True)
class Claim:
    path: Path
    record: Json  # empty if it is damaged
    touched: float

    @property
    def token(self) -> str:
        return str(self.record.get("token"))


class Claims:
    def __init__(self, identity: Json, held: Path, is_active: Callable[[str], bool]) -> None:
        """`held` lists the claims of this run. `is_active` says whether one of its hosts is still in the play."""
        self._identity, self._held, self._is_active = identity, held, is_active

    def holder(self, directory: Directory, entry_id: str) -> Claim | None:
        claim = _latest(directory.root / records.entry_folder(entry_id))
        return claim if claim and self._lives(directory, claim) else None

    def take(self, directory: Directory, entry_id: str, host: str) -> Claim | None:
        """Returns the claim that was in the way."""
        while True:
            folder = directory.make_folder(records.entry_folder(entry_id))
            latest = _latest(folder)
            if latest and self._lives(directory, latest):
                return latest
            path = folder / f"claim.{_number(latest.path) + 1 if latest else 0}"
            record = {**self._identity, "format": FORMAT, "host": host, "token": uuid.uuid4().hex}
            with contextlib.suppress(FileNotFoundError), directory.draft(folder) as (draft, stream):
                stream.write(json.dumps(record).encode())
                stream.flush()
                # NFS may report a failure for a link that it made.
                with contextlib.suppress(FileExistsError):
                    os.link(draft, path)
                if (made := _read(path)) and made.token == record["token"]:
                    write_atomically(self._note(host), json.dumps({"path": str(path), "token": made.token}))
                    return None

    def release(self, host: str) -> None:
        """Give up the host's claim, with the stale ones that it replaced."""
        if claim := _noted(self._note(host)):
            with contextlib.suppress(OSError):
                for number in range(_number(claim.path) + 1):
                    claim.path.with_name(f"claim.{number}").unlink(missing_ok=True)
        self._note(host).unlink(missing_ok=True)

    @contextlib.contextmanager
    def kept_alive(self) -> Iterator[None]:
        """A builder may be waiting for a fork, so each fork beats for all of the run's claims."""
        stop = threading.Event()

        def beat() -> None:
            while True:
                self._beat()
                if stop.wait(BEAT_SECONDS):
                    return

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _beat(self) -> None:
        stamp = self._held / "beat"
        if stamp.exists() and 0 <= time.time() - stamp.stat().st_mtime < BEAT_SECONDS / 2:
            return
        stamp.touch()
        for claim in filter(None, map(_noted, self._held.glob("host-*"))):
            with contextlib.suppress(OSError):
                os.utime(claim.path)

    def _note(self, host: str) -> Path:
        return self._held / f"host-{fingerprint(host)}"

    def _lives(self, directory: Directory, claim: Claim) -> bool:
        if not claim.record:
            return False
        if claim.record["run"] == self._identity["run"]:
            noted = _noted(self._note(claim.record["host"]))
            # The note follows the link by a moment.
            if noted and noted.token == claim.token:
                return self._is_active(claim.record["host"])
        elif play_run.has_ended(claim.record):
            return False
        # Both times are the file system's, so the controllers' clocks need not agree.
        with contextlib.suppress(FileNotFoundError), directory.draft(claim.path.parent) as (_, stream):
            return abs(os.fstat(stream.fileno()).st_mtime - claim.touched) < STALE_SECONDS
        return False


def _number(path: Path) -> int:
    return int(path.suffix[1:])


def _latest(folder: Path) -> Claim | None:
    paths = [path for path in folder.glob("claim.*") if path.name.removeprefix("claim.").isdecimal()]
    return _read(max(paths, key=_number)) if paths else None


def _read(path: Path) -> Claim | None:
    try:
        # Opening makes NFS look again, where stat() may answer from its cache.
        with path.open("rb") as stream:
            text, touched = stream.read(1 << 16).decode("utf-8", "replace"), os.fstat(stream.fileno()).st_mtime
    except FileNotFoundError:
        return None if not path.is_symlink() else Claim(path, {}, 0)
    record = parse_record(text, path, "run", "owner", "controller", "process", "host", "token")
    return Claim(path, record if record and isinstance(record["process"], int) else {}, touched)


def _noted(note: Path) -> Claim | None:
    """The claim that a note names, unless it was deleted or is another's by now."""
    with contextlib.suppress(OSError):
        noted = json.loads(note.read_bytes())
        claim = _read(Path(noted["path"]))
        return claim if claim and claim.token == noted["token"] else None
    return None
