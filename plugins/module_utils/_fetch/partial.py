"""The start of a download, and what tells whether a server's file is still the one that it is the start of."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

from .._base.records import fingerprint, read_record, write_record
from .._base.redaction import redact

WORTH_KEEPING = 1 << 20
_KEPT_SECONDS = 14 * 86400


class Partial:
    """With a checksum any server may go on with it. Without, only the same one, and only if its file is unchanged."""

    def __init__(self, path: Path, url: str, sha256: str | None, is_kept: bool, most: int) -> None:
        self.path, self.url, self.sha256, self.most = path, url, sha256, most
        self._record = path.with_name(f"{path.name}.json") if is_kept else None
        self._identity = sha256 or fingerprint(redact(url))
        earlier = (self._record and read_record(self._record, "identity", "validator")) or {}
        self.validator: str | None = earlier.get("validator")
        if is_kept:
            path.parent.mkdir(parents=True, exist_ok=True)
        if earlier.get("identity") != self._identity or not self._can_be_checked or not path.exists():
            self.begin(None)

    @property
    def _can_be_checked(self) -> bool:
        return bool(self.sha256 or self.validator)

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def begin(self, validator: str | None) -> None:
        """Emptied first, so that a kill never leaves old bytes with a new validator."""
        self.path.write_bytes(b"")
        self.validator = None if self.sha256 else validator
        if self._record:
            write_record(self._record, {"identity": self._identity, "validator": self.validator})

    def put_aside(self) -> None:
        """Keep what a later run can use, and drop what no run has come back for."""
        if not self._record:
            return
        if not (self.path.exists() and self.size >= WORTH_KEEPING and self._can_be_checked):
            self.path.unlink(missing_ok=True)
        for record in self.path.parent.glob("*.json"):
            content = record.with_suffix("")
            if not content.exists() or time.time() - content.stat().st_mtime > _KEPT_SECONDS:
                content.unlink(missing_ok=True)
                record.unlink()
        with contextlib.suppress(OSError):
            self.path.parent.rmdir()
            self.path.parent.parent.rmdir()
