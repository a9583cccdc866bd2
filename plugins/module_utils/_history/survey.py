"""What a rollback or a removal must know of a node. Reads only."""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path

from .._base.job import Job
from .._base.layout import Layout
from .._base.records import Json
from .._probe.files import read_records
from .._probe.reader import TreeReader
from .._store.history import current_number, numbers, read_generation, recorded_system, stack_names
from .._system.receipts import Ledger
from .._system.sets import manager_of
from .collection import Collector, made
from .processes import Process, others, running, why_unseen
from .removal import outside_files
from .switch import damage, last_rollback, missing_homes, way_back
from .system_record import applied_sets


def survey(layout: Layout, stack: str, deep: bool) -> Json:
    """Only the generations of `stack` are checked for damage."""
    ledger = Ledger(layout)
    drift: dict[str, list[str]] = {}
    stacks = {
        name: {
            "current": current_number(layout, name),
            "way": way_back(layout, name),
            "last_rollback": last_rollback(layout, name),
            "generations": [
                _describe(layout.generation(name, n), damage(layout, name, n, deep, drift) if name == stack else [])
                for n in numbers(layout, name)
            ],
        }
        for name in stack_names(layout)
    }
    return {
        "found": layout.prefix.exists() or bool(outside_files(layout)),
        "is_root": os.geteuid() == 0,
        "stacks": stacks,
        "sets": applied_sets(layout),
        "begun": sorted(ledger.begun),
        "installed": sorted(ledger.installed),
        "needs": {
            entry: sorted({*receipt.get("needs", []), *receipt.get("inputs", {}).get("needs", {})})
            for entry, receipt in read_records(TreeReader(), layout.store_receipts).items()
        },
    }


def _describe(generation: Path, damaged: list[str]) -> Json:
    content = (read_generation(generation) or {}).get("content")
    return {
        "number": int(generation.name),
        "made": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(made(generation))),
        "content": content,
        "damage": damaged,
        "sets": recorded_system(generation),
        "missing_homes": missing_homes(content) if content else {},
    }


def survey_users(layout: Layout, stack: str | None) -> Json:
    """The processes that would lose files with a stack, or with all of the prefix."""
    processes = others(running(layout))
    if stack:
        garbage = Collector(layout).of_stack(stack)
        leaving = {*garbage.generations, *garbage.entries}
    else:
        leaving = {place for process in processes for place in process.used}
    homes = [layout.stack(stack)] if stack else [layout.stacks, layout.store]
    homes += [layout.store / place for place in leaving if isinstance(place, str)]
    return {
        "holding": [str(process) for process in processes if process.held & leaving],
        "naming": [str(process) for process in processes if process.used & leaving and not process.held & leaving],
        "unseen": why_unseen(layout, processes),
        "python": sys.executable if any(home in Path(sys.executable).parents for home in homes) else None,
        "packages": _mapped_packages(layout, processes),
    }


def _mapped_packages(layout: Layout, processes: list[Process]) -> dict[str, list[str]]:
    """The processes that have files of each package that Railyard installed."""
    ours = Ledger(layout).installed
    if not ours:
        return {}
    manager = manager_of(Job(layout.logs))
    paths = {path for process in processes for path in process.files if path.startswith(("/usr/", "/opt/", "/lib"))}
    found = {}
    for name in sorted(ours & set(manager.owners(sorted(paths)))):
        files = set(map(os.path.realpath, manager.files(name)))
        found[name] = [str(process) for process in processes if process.files & files]
    return found
