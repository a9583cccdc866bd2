"""Switches a stack to a generation that it had before. Nothing is downloaded or built."""

from __future__ import annotations

import os
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import Job
from .._base.layout import Layout
from .._base.records import Json, read_record, write_record
from .._probe.files import file_drift
from .._probe.reader import TreeReader
from .._store.generations import make_current, system_files
from .._store.history import current_number, numbers, read_generation

_DAMAGE_SHOWN = 5


def way_back(layout: Layout, stack: str) -> list[int]:
    """The generations that were current before this one, latest first. The last may have been collected."""
    way: list[int] = []
    number = current_number(layout, stack)
    whole = {n: record for n in numbers(layout, stack) if (record := read_generation(layout.generation(stack, n)))}
    while number:
        record = whole.get(number, {})
        number = record.get("previous", max((other for other in whole if other < number), default=None))
        # A generation that only repaired another is no step.
        if number and (number not in whole or whole[number]["content"] != record.get("content")):
            way.append(number)
        if number not in whole:
            break
    return way


def last_rollback(layout: Layout, stack: str) -> Json | None:
    """Where a rollback was going `to`, and the `way` back before it. It counts until a new generation is current."""
    record = read_record(_note(layout, stack), "to", "way", "newest")
    return record if record and (current_number(layout, stack) or 0) <= record["newest"] else None


def note_rollback(layout: Layout, stack: str, number: int, way: list[int] | None = None) -> None:
    """Written before any change, so that a second run aims at the same generation and not at the one before it."""
    earlier = last_rollback(layout, stack)
    way = earlier["way"] if earlier else way or way_back(layout, stack)
    if not earlier or earlier["to"] != number:
        newest = max([*numbers(layout, stack), earlier["newest"] if earlier else 0])
        write_record(_note(layout, stack), {"to": number, "way": way, "newest": newest})


def damage(layout: Layout, stack: str, number: int, deep: bool, drift: dict[str, list[str]]) -> list[str]:
    """How a generation and its store entries differ from their records. `drift` remembers that of each entry."""
    generation = layout.generation(stack, number)
    record = read_generation(generation)
    if not record:
        return [f"{generation / 'generation.json'} is missing or damaged"]
    own = {name: file for name, file in record["files"].items() if generation in Path(name).parents}
    entries = [part["entry"] for part in record["content"]["components"] if part["entry"]]
    drift.update({entry: _entry_drift(layout, entry, deep) for entry in entries if entry not in drift})
    return file_drift(TreeReader(), "", own, deep) + [line for entry in entries for line in drift[entry]]


def _entry_drift(layout: Layout, entry: str, deep: bool) -> list[str]:
    receipt = read_record(layout.store_receipts / f"{entry}.json", "files")
    if not receipt:
        return [f"the receipt of {entry} is missing or damaged"]
    return file_drift(TreeReader(), str(layout.store / entry), receipt["files"], deep)


def missing_homes(content: Json) -> dict[str, str]:
    """Of the components that live outside the store."""
    return {
        part["name"]: f"{part['home']}, the home of {part['name']} {part['version']}, is missing"
        for part in content["components"]
        if not part["entry"] and not os.path.isdir(part["home"])
    }


def refusal(stack: str, number: int, found: list[str]) -> str:
    more = [f"and {len(found) - _DAMAGE_SHOWN} more"] if len(found) > _DAMAGE_SHOWN else []
    return (
        f"Generation {number} of the stack {stack} is not whole, so the stack was not switched to it:\n"
        + "".join(f"  {line}\n" for line in [*found[:_DAMAGE_SHOWN], *more])
        + "Set railyard_generation to another, or run site with the variables that made it."
    )


def switch_differences(layout: Layout, stack: str, number: int, system_changes: bool) -> list[str]:
    if current_number(layout, stack) != number:
        return [f"switch {stack} to generation {number}"]
    generation = layout.generation(stack, number)
    record = read_generation(generation)
    files = system_files(layout, generation, record["content"]) if record and system_changes else {}
    return [f"write {path}" for path, text in files.items() if TreeReader().text(path) != text]


def switch(job: Job, layout: Layout, stack: str, number: int, system_changes: bool, deep: bool = False) -> None:
    generation = layout.generation(stack, number)
    content = _whole_content(layout, stack, number, deep)
    if missing := missing_homes(content):
        raise RailyardError(refusal(stack, number, list(missing.values())))
    note_rollback(layout, stack, number)
    if switch_differences(layout, stack, number, system_changes):
        job.begin(f"stack {stack}", f"stack-{stack}")
        make_current(job, generation, system_files(layout, generation, content) if system_changes else {})


def _whole_content(layout: Layout, stack: str, number: int, deep: bool) -> Json:
    if number not in numbers(layout, stack):
        listed = ", ".join(map(str, numbers(layout, stack))) or "none"
        raise RailyardError(f"The stack {stack} has no generation {number}. It has: {listed}.")
    record, found = read_generation(layout.generation(stack, number)), damage(layout, stack, number, deep, {})
    if found or not record:
        raise RailyardError(refusal(stack, number, found))
    return dict(record["content"])


def _note(layout: Layout, stack: str) -> Path:
    return layout.stack(stack) / "rollback.json"
