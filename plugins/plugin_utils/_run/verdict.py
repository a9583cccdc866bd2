"""Saves and shows a host's findings."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._base.records import FORMAT, Json
from ...module_utils._checks.formats import counts
from .._planner.settings import Settings
from .action import RailyardAction


def give_verdict(
    action: RailyardAction, settings: Settings, findings: list[Json], node: Json | None, closing: Sequence[str] = ()
) -> Json:
    """The task's result. `failures` holds a line for each failed check."""
    document = {"format": FORMAT, "host": action.host, "findings": findings, **({"node": node} if node else {})}
    path = action.write_output(settings, "verify", document)

    def lines(status: str) -> list[str]:
        return [f"{f['check']}: {f['found']} {f['fix']}".strip() for f in findings if f["status"] == status]

    warnings = (f"Warning: {line}" for line in lines("warn"))
    action.say_once("findings", "\n  ".join([f"checks: {counts(findings)}", *warnings, *closing]))
    return {"changed": False, "path": str(path), "failures": lines("fail")}
