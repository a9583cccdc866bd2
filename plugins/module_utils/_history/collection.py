"""Removes old generations, and what only they referred to. What no generation has held is staged, and stays."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .._base.errors import RailyardError
from .._base.layout import DEFAULT_STACK, Layout
from .._base.records import Json, write_record
from .._probe.files import read_records
from .._probe.reader import TreeReader
from .._store.history import current_number, numbers, read_generation, read_retired, recorded_system, stack_names
from .._store.modulefile import FAMILY
from .._store.trials import read_trial
from .._system.pool import prune_kept
from .processes import Generation, Process, listed, running, why_unseen
from .switch import last_rollback, way_back
from .system_record import applied_sets

_ENTRY, _DOWNLOAD = re.compile(r"[^.].*-[0-9a-f]{12}"), re.compile(r"[^.].*-[0-9a-f]{16}")


@dataclass
class Garbage:
    generations: list[Generation] = field(default_factory=list)
    entries: set[str] = field(default_factory=set)
    downloads: set[str] = field(default_factory=set)
    waiting: set[str] = field(default_factory=set)  # entries of no generation that must stay for now
    notes: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return [
            *(f"remove generation {number} of {stack}" for stack, number in self.generations),
            *(f"remove the entry {name}" for name in sorted(self.entries)),
            *(f"remove the download {name}" for name in sorted(self.downloads)),
        ]

    @property
    def summary(self) -> list[str]:
        counts = {"generations": self.generations, "entries": self.entries, "downloads": self.downloads}
        removed = ", ".join(f"{kind}: {len(items)}" for kind, items in counts.items() if items)
        return [f"Collected {removed}."] * bool(removed) + self.notes


class Collector:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._retired = layout, read_retired(layout)
        self._members = {
            (stack, number): _entries_of(layout, layout.generation(stack, number))
            for stack in stack_names(layout)
            for number in numbers(layout, stack)
        }

    def old(self, keep: int | None, is_vouched_for: bool, staged: bool = False) -> Garbage:
        """All but `keep` generations of each stack. `is_vouched_for` means that no unseen process uses the prefix."""
        layout = self._layout
        old = [(s, number) for s in stack_names(layout) for number in self._by_worth(s)[keep:]] if keep else []
        if not (old or staged or self._retired["entries"] or self._retired["downloads"]):
            return Garbage()
        processes = running(layout)
        if not is_vouched_for and (reason := why_unseen(layout, processes)):
            fix = "If nothing that Railyard cannot see uses the old ones, set railyard_collect_unseen: true."
            return Garbage(notes=[f"No generation was collected, because {reason}. {fix}"])
        used = {process.pid: {*process.used, *self._entered(process)} for process in processes}
        users = {one: [process for process in processes if one in used[process.pid]] for one in old}
        garbage = self._without([one for one in old if not users[one]], set().union(*used.values()), staged)
        garbage.notes = [f"Generation {n} of {s} stays for {listed(users[s, n])}." for s, n in old if users[s, n]]
        return garbage

    def of_stack(self, stack: str) -> Garbage:
        """Whatever uses it. What waits from earlier collections goes on waiting for its processes."""
        leaving = [one for one in self._members if one[0] == stack]
        processes = running(self._layout)
        used = {place for process in processes for place in process.used}
        used |= set(self._retired["entries"] if why_unseen(self._layout, processes) else [])
        return self._without(leaving, used - self._held_by(leaving), False)

    def _by_worth(self, stack: str) -> list[int]:
        """The current one, those that a rollback would go to, the newest, and last the unfinished."""
        layout, last = self._layout, last_rollback(self._layout, stack)
        present, trial = numbers(layout, stack), read_trial(layout, stack)
        first = [current_number(layout, stack), last and last["to"], trial and trial["earlier"]]
        first += way_back(layout, stack)
        whole = [n for n in reversed(present) if (layout.generation(stack, n) / "generation.json").exists()]
        return [number for number in dict.fromkeys([*first, *whole, *present]) if number in present]

    def _entered(self, process: Process) -> list[Generation]:
        """/proc does not show what a shell has sourced, and some programs write over their environment."""
        if any(isinstance(place, tuple) for place in process.used) and not process.is_login_shell:
            return []
        entries, found = {place for place in process.held if isinstance(place, str)}, []
        for stack in stack_names(self._layout) if entries else [DEFAULT_STACK] * process.is_login_shell:
            fitting = [one for one, members in self._members.items() if one[0] == stack and entries <= members]
            # The start is known to a second or so.
            for time in (process.started - 2, process.started):
                found += [one for one in fitting if made(self._layout.generation(*one)) <= time][-1:]
        return found

    def _held_by(self, generations: Iterable[Generation]) -> set[str]:
        return {entry for one in generations for entry in self._members[one]}

    def _without(self, leaving: list[Generation], used: set[str | Generation], staged: bool) -> Garbage:
        layout, receipts = self._layout, read_records(TreeReader(), self._layout.store_receipts)
        staying = [one for one in self._members if one not in leaving]
        present = {*receipts, *stored_entries(layout)}
        retired = {*self._retired["entries"], *self._held_by(leaving), *(present if staged else [])}
        retired -= self._held_by(staying)
        needed = _with_needs({*(present - retired), *(entry for entry in retired if entry in used)}, receipts)
        entries = retired - needed

        def downloads(of_entries: Iterable[str], generations: list[Generation]) -> set[str]:
            records = [r for e in of_entries if e in receipts for r in _downloads_of_entry(receipts[e])]
            recorded = (recorded_system(layout.generation(*one)) or {} for one in generations)
            return {record["id"] for record in records}.union(*map(_downloads_of_sets, recorded))

        unwanted = {*self._retired["downloads"], *downloads(entries, leaving)}
        unwanted |= set(stored_downloads(layout) if staged else [])
        unwanted -= downloads(needed, staying) | _downloads_of_sets(read_records(TreeReader(), layout.system_receipts))
        return Garbage(leaving, entries, unwanted & set(stored_downloads(layout)), retired & needed)

    def remove(self, garbage: Garbage, staged: bool = False) -> None:
        """The note comes first, so that the next collection finishes one that was killed."""
        if not (garbage.lines or staged):
            return
        layout, highest = self._layout, dict(self._retired["highest"])
        for stack, number in garbage.generations:
            highest[stack] = max(number, highest.get(stack, 0))
        entries = sorted(garbage.entries | garbage.waiting)
        write_record(layout.retired, {"highest": highest, "entries": entries, "downloads": sorted(garbage.downloads)})
        if garbage.generations or staged:
            staying = (layout.generation(*one) for one in self._members if one not in garbage.generations)
            records = [applied_sets(layout), *(recorded_system(generation) or {} for generation in staying)]
            prune_kept(layout, [one["packages"] for sets in records for one in sets.values()])
        for stack, number in garbage.generations:
            generation = layout.generation(stack, number)
            delete(layout.modulefiles / FAMILY / stack / str(number), generation / "generation.json", generation)
        # A download or an entry without its record counts as missing, however much of it is left.
        for name in filter(_is_name, garbage.downloads):
            delete(layout.source_record(name), layout.downloads / name)
        for name in filter(_is_name, garbage.entries):
            delete(layout.store_receipts / f"{name}.json", layout.store / name, layout.logs / f"{name}.log")
        write_record(layout.retired, {"highest": highest, "entries": sorted(garbage.waiting), "downloads": []})


def collect_after_activation(layout: Layout, keep: int, is_vouched_for: bool) -> list[str]:
    """Returns what to tell the user. The new generation stands, whatever happens here."""
    try:
        collector = Collector(layout)
        garbage = collector.old(keep, is_vouched_for)
        collector.remove(garbage)
    except (RailyardError, OSError) as error:
        return [f"Old generations could not be collected: {error}"]
    return garbage.summary


def made(generation: Path) -> float:
    record = generation / "generation.json"
    return (record if record.exists() else generation).stat().st_mtime


def stored_entries(layout: Layout) -> list[str]:
    """With those that a killed run left without a receipt."""
    names = (path.name for path in layout.store.glob("*"))
    return [name for name in names if _ENTRY.fullmatch(name) or (layout.store_receipts / f"{name}.json").exists()]


def stored_downloads(layout: Layout) -> list[str]:
    names = (path.name for path in layout.downloads.glob("*"))
    return [name for name in names if _DOWNLOAD.fullmatch(name) or layout.source_record(name).exists()]


def delete(*paths: Path) -> None:
    """In order. A link goes, and not what it leads to."""
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif os.path.lexists(path):
            path.unlink()


def _is_name(name: str) -> bool:
    """A damaged record must not lead out of its directory."""
    return name not in ("", ".", "..") and "/" not in name


def _entries_of(layout: Layout, generation: Path) -> set[str]:
    """Its links still tell when its record is damaged, and the reverse."""
    targets = (Path(os.readlink(path)) for path in generation.glob("*") if path.is_symlink())
    record = read_generation(generation)
    recorded = {part["entry"] for part in record["content"]["components"] if part["entry"]} if record else set()
    return recorded | {target.name for target in targets if target.parent == layout.store}


def _with_needs(entries: set[str], receipts: dict[str, Json]) -> set[str]:
    """A build's run path names the entries that it was compiled against."""
    found, unread = set(entries), list(entries)
    while unread:
        needs = receipts.get(unread.pop(), {}).get("inputs", {}).get("needs", {}).values()
        unread += [entry for entry in needs if entry in receipts and entry not in found]
        found.update(unread)
    return found


def _downloads_of_entry(receipt: Json) -> list[Json]:
    return [record for record in [receipt.get("source"), *receipt.get("extras", [])] if record]


def _downloads_of_sets(sets: dict[str, Json]) -> set[str]:
    specs = [one.get("spec", {}) for one in sets.values()]
    users = (user for spec in specs for user in [spec, *spec.get("repositories", []), *spec.get("copies", [])])
    return {user["download"] for user in users if "download" in user}
