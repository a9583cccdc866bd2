"""Notes that an upgrade has begun to change a stack, and that the node has not passed its checks since."""

from __future__ import annotations

from pathlib import Path

from .._base.layout import Layout
from .._base.records import Json, read_record, write_record


def trial_path(layout: Layout, stack: str) -> Path:
    return layout.prefix / "receipts" / f"upgrade-{stack}.json"


def read_trial(layout: Layout, stack: str) -> Json | None:
    path = trial_path(layout, stack)
    # A damaged note no longer says where to go back to, but the node is still unproven.
    return read_record(path, "earlier", "disruptive") or (
        {"earlier": None, "disruptive": True} if path.exists() else None
    )


def begin_trial(layout: Layout, stack: str, disruptive: bool) -> Json:
    """`earlier` is the generation to go back to: the current one, unless an interrupted upgrade made that."""
    current = read_record(layout.stack(stack) / "current" / "generation.json", "number") or {}
    unfinished = read_trial(layout, stack) or {}
    is_unproven = unfinished.get("earlier") and unfinished["earlier"] == current.get("previous")
    trial = {
        "earlier": unfinished["earlier"] if is_unproven else current.get("number"),
        "disruptive": disruptive or unfinished.get("disruptive", False),
    }
    write_record(trial_path(layout, stack), trial)
    return trial
