"""A prefix below a test's directory, with small entries and real generations. Nothing outside it is written."""

from __future__ import annotations

from pathlib import Path

from ansible_collections.railyard.gpu.plugins.module_utils._base.job import Job
from ansible_collections.railyard.gpu.plugins.module_utils._base.layout import Layout
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import write_record
from ansible_collections.railyard.gpu.plugins.module_utils._history import collection, processes, survey
from ansible_collections.railyard.gpu.plugins.module_utils._store import generations, history
from ansible_collections.railyard.gpu.plugins.module_utils._store.manifest import seal

from .trees import write_files


def _started_by_the_tests(layout):
    """Any login shell that starts on this machine meanwhile would keep a generation."""
    children = " ".join(path.read_text() for path in Path("/proc/self/task").glob("*/children")).split()
    return [process for process in processes.running(layout) if str(process.pid) in children]


class Prefix:
    """An entry is named like low-1. It has a program that prints that name, a download and a log."""

    def __init__(self, directory, monkeypatch, name="prefix"):
        self.layout = Layout(str(directory / name))
        self.job = Job(self.layout.logs)
        self.loader_updates = 0
        monkeypatch.setattr(generations, "PROFILE_FILE", directory / "etc/profile.d/railyard.sh")
        monkeypatch.setattr(generations, "LOADER_FILE", directory / "etc/ld.so.conf.d/railyard.conf")
        monkeypatch.setattr(generations, "update_loader", self._count_update)
        for module in (collection, survey):
            monkeypatch.setattr(module, "running", _started_by_the_tests)

    def _count_update(self, job):
        self.loader_updates += 1

    def stage(self, entry, needs=()):
        layout, name = self.layout, entry.partition("-")[0]
        if not (layout.store / entry).exists():
            home = write_files(layout.store / entry, {f"bin/{name}": f"#!/bin/sh\necho {entry}\n", "lib/data": entry})
            (home / "bin" / name).chmod(0o755)
            # With a key, the names have the forms that a real prefix has.
            download = f"{entry}cdef" if entry.count("-") > 1 else entry
            write_record(layout.source_record(download), {"id": download, "files": []})
            write_files(layout.logs, {f"{entry}.log": ""})
            inputs = {"needs": {other.partition("-")[0]: other for other in needs}}
            receipt = {
                "source": {"id": download},
                "inputs": inputs,
                "needs": list(inputs["needs"]),
                "files": seal(home),
            }
            write_record(layout.store_receipts / f"{entry}.json", receipt)

    def content(self, *entries, node_wide=False):
        def part(entry):
            name, version = entry.split("-")[:2]
            where = {"entry": entry, "home": str(self.layout.store / entry)}
            return {"name": name, "version": version, "origin": "source", "proofs": [], **where}

        return {"components": [part(entry) for entry in entries], "node_wide": node_wide}

    def activate(self, *entries, stack="default", node_wide=False):
        for entry in entries:
            self.stage(entry)
        generations.activate(self.job, self.layout, stack, self.content(*entries, node_wide=node_wide))

    def current(self, stack="default"):
        return history.current_number(self.layout, stack)
