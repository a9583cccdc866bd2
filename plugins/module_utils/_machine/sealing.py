"""Turns a provisioned builder into what its image is taken from."""

from __future__ import annotations

import os
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import SYSTEM_PATH, Job
from .._base.layout import Layout
from .._base.records import Json, read_record, write_atomically, write_record
from .._base.spares import write_with_spare
from .._probe.reader import TreeReader
from .._probe.state import probe_generation
from .._store import lease
from .._system.repositories import repository_files
from .program import PROGRAM, SEALED
from .traces import Traces, overwrite
from .units import SHUTDOWN_UNIT, boot_units, shutdown_unit


def refuse_unless_baked(layout: Layout, stack: str) -> None:
    """The node's own word, whatever the inventory says."""
    generation = probe_generation(TreeReader(), layout, stack)
    deferred = generation["content"].get("at_boot") if generation else None
    if deferred is None or "machine" in deferred:
        raise RailyardError(
            f"The stack {stack} was not provisioned for a machine image on this machine, so nothing was cleared.\n"
            "On a builder, run railyard.gpu.bake first."
        )
    if not Path("/run/systemd/system").is_dir():
        raise RailyardError("Sealing ends at the builder's shutdown, so the builder must run systemd. Use a VM.")
    if holder := lease.holder(layout, True, None):
        raise RailyardError(lease.refusal(holder))


def seal(layout: Layout, program: Path, manifest: Json, keep: list[str]) -> None:
    """What can fail comes first: once the keys are gone, no new connection gets in."""
    job, traces = Job(layout.logs), Traces(layout, keep)
    job.begin("sealing", "seal")

    def run(*argv: str) -> None:
        job.run(argv[0], argv, {"PATH": SYSTEM_PATH})

    units = boot_units(layout)
    write_atomically(PROGRAM, program.read_bytes())
    for name, text in units.items():
        write_atomically(Path("/etc/systemd/system", name), text)
    write_atomically(Path("/run/systemd/system", SHUTDOWN_UNIT), shutdown_unit(layout))
    write_record(layout.prefix / "image.json", manifest)
    run("systemctl", "enable", *units)
    run("systemctl", "start", SHUTDOWN_UNIT)
    run("journalctl", "--relinquish-var")
    _drop_logins(layout, traces)
    traces.clear()
    write_record(SEALED, {"keep": keep})
    os.sync()


def _drop_logins(layout: Layout, traces: Traces) -> None:
    """A source goes with its password, or it would fail every update. A run that needs it adds it again."""
    paths = layout.system_receipts.glob("*.json")
    receipts = {path: record for path in paths if (record := read_record(path, "spec", "files"))}
    gone: set[str] = set()
    for receipt in receipts.values():
        for repository in receipt["spec"].get("repositories", []):
            files = [repository_files(repository["id"])[kind] for kind in ("source", "login", "repo")]
            if any(path.exists() and not path.stat().st_mode & 0o004 and not traces.is_kept(path) for path in files):
                gone.update(map(str, files))
    for path, receipt in receipts.items():
        if gone & receipt["files"].keys():
            staying = {name: file for name, file in receipt["files"].items() if name not in gone}
            write_with_spare(path, {**receipt, "files": staying})
    for name in gone:
        overwrite(Path(name))
        Path(name).unlink(missing_ok=True)
