"""What the forks and the plays of one rollout share. Nothing here outlives the run: a rerun asks the nodes."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from ...module_utils._base.records import fingerprint, write_atomically
from .._run import play_run
from .member import Member
from .schedule import Batch


def read_member(host: str) -> Member:
    path = _path(fingerprint(host))
    return Member(**json.loads(path.read_bytes())) if path.exists() else Member(host)


def write_member(member: Member) -> None:
    write_atomically(_path(fingerprint(member.host)), json.dumps(asdict(member)))


def read_schedule() -> tuple[list[Batch], list[str]]:
    """The batches, and why they may not begin."""
    stored = json.loads(_path("schedule").read_bytes()) if _path("schedule").exists() else {}
    return [Batch(**batch) for batch in stored.get("batches", [])], stored.get("refusals", [])


def write_schedule(batches: list[Batch], refusals: list[str]) -> None:
    write_atomically(_path("schedule"), json.dumps({"batches": list(map(asdict, batches)), "refusals": refusals}))


def _path(name: str) -> Path:
    return play_run.shared_directory("rollout") / f"{name}.json"
