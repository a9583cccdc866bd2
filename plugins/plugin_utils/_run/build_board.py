"""What each host of a play still lacks and is building, from one round to the next."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from ...module_utils._base.records import Json, fingerprint, write_atomically

# One failure may be the node's fault. Two are the build's.
_FAILURES_THAT_SETTLE_IT = 2


class BuildBoard:
    """A host's view of the board."""

    def __init__(self, directory: Path, host: str, keys: list[str]) -> None:
        self._directory, self._host, self._keys = directory, host, keys
        own = self._read(host)
        own = own if own.get("keys") == keys else {}
        self.rounds: int = own.get("rounds", 0)
        self.remaining: list[str] = own.get("remaining", list(keys))
        self.building: Json | None = own.get("building")
        # Keys that another node's fresh build did not satisfy.
        self.alone: list[str] = own.get("alone", [])
        # What stood in the way of each key, and for how many rounds that has not changed.
        self.awaited: dict[str, str] = own.get("awaited", {})
        self.stalled: int = own.get("stalled", 0)

    @property
    def is_first_round(self) -> bool:
        return self.rounds == 0

    def save(self) -> None:
        kept = ("rounds", "remaining", "building", "alone", "awaited", "stalled")
        own = {"keys": self._keys, **{name: vars(self)[name] for name in kept}}
        write_atomically(self._path(self._host), json.dumps(own))

    def close(self, failed: bool = False) -> None:
        self._path(self._host).unlink(missing_ok=True)
        if failed:
            self._path(self._host).with_suffix(".failed").touch()

    def has_failed(self, host: str) -> bool:
        return self._path(host).with_suffix(".failed").exists()

    def remaining_of(self, host: str) -> list[str]:
        return list(self._read(host).get("remaining", []))

    def is_wanted(self, key: str, hosts: Iterable[str]) -> bool:
        return any(key in self.remaining_of(host) for host in hosts if host != self._host)

    def report_failure(self, key: str, message: str) -> None:
        path = self._directory / f"{fingerprint(key)}.failure.{fingerprint(self._host)}"
        write_atomically(path, f"{self._host}: {message}")

    def settled_failure(self, key: str) -> str | None:
        failures = sorted(self._directory.glob(f"{fingerprint(key)}.failure.*"))
        return failures[0].read_text("utf-8") if len(failures) >= _FAILURES_THAT_SETTLE_IT else None

    def _path(self, host: str) -> Path:
        return self._directory / f"host-{fingerprint(str(host))}.json"

    def _read(self, host: str) -> Json:
        try:
            return dict(json.loads(self._path(host).read_bytes()))
        except FileNotFoundError:
            return {}
