"""What the generations of a stack record, and what outlives those that were collected."""

from __future__ import annotations

import os
from pathlib import Path

from .._base.layout import Layout
from .._base.records import Json, read_record, write_record


def stack_names(layout: Layout) -> list[str]:
    return sorted(path.parent.name for path in layout.stacks.glob("*/generations"))


def numbers(layout: Layout, stack: str) -> list[int]:
    """Those that a killed run left unfinished are among them."""
    return sorted(int(path.name) for path in layout.stack(stack).glob("generations/*") if path.name.isdecimal())


def current_number(layout: Layout, stack: str) -> int | None:
    link = layout.stack(stack) / "current"
    name = os.path.basename(os.readlink(link)) if link.is_symlink() else ""
    return int(name) if name.isdecimal() else None


def next_number(layout: Layout, stack: str) -> int:
    """A job or a shell may still name one that has gone, so no number is used twice."""
    return max([*numbers(layout, stack), read_retired(layout)["highest"].get(stack, 0)]) + 1


def read_generation(generation: Path) -> Json | None:
    return read_record(generation / "generation.json", "content", "files")


def read_retired(layout: Layout) -> Json:
    """The `highest` number that each stack has had, and what only collected generations referred to."""
    return {"highest": {}, "entries": [], "downloads": [], **(read_record(layout.retired) or {})}


def record_system(generation: Path, sets: dict[str, Json]) -> None:
    """In a file of its own, which the probe need not read."""
    write_record(generation / "system.json", {"sets": sets})


def recorded_system(generation: Path) -> dict[str, Json] | None:
    """None if the release that made the generation kept no such record."""
    record = read_record(generation / "system.json", "sets")
    return dict(record["sets"]) if record else None
