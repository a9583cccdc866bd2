"""Asks a node for its generations."""

from __future__ import annotations

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from .._planner.settings import Settings
from .._run.action import ModuleFailure, RailyardAction, plain

_NOTHING = {"found": False, "stacks": {}, "sets": {}}


def read_survey(action: RailyardAction, settings: Settings, args: Json) -> Json:
    if settings.sysroot:
        raise RailyardError("railyard_sysroot is for plan and verify. Remove it to work with a node's generations.")
    defaults = {"prefix": settings.prefix, "stack": settings.stack, "deep": settings.verify_deep}
    try:
        return dict(plain(action.call("history", {**defaults, **args})["survey"]))
    except ModuleFailure as failure:
        if failure.result.get("rc") != 127 or action.shell("command -v python3 || true").strip():
            raise
    # Railyard installs Python first, and removes it last.
    return {**_NOTHING, "is_root": action.shell("id -u").split()[-1:] == ["0"]}
