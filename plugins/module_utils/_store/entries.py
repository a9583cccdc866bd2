"""Puts entries into the store. An entry counts only once its receipt is written, after its proofs held."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import Job
from .._base.layout import Layout
from .._base.records import Json, read_record, sync_to_disk, write_record
from .._build.builders import build
from .._build.descriptions import describe_libraries
from .._build.prebuilt import use_system_copies
from .._build.workspace import Workspace
from .._cache import archives
from .._probe.files import file_drift
from .._probe.reader import TreeReader
from .manifest import seal
from .proofs import prove

_RECEIPT_FIELDS = ("name", "version", "origin", "inputs", "source", "extras", "features", "needs")


class _UnfitError(archives.UnusableError):
    """It came whole, and does not work on this node."""


def is_intact(layout: Layout, entry_id: str) -> bool:
    receipt = read_record(_receipt_path(layout, entry_id), "files")
    return receipt is not None and not file_drift(TreeReader(), str(layout.store / entry_id), receipt["files"], True)


def install_entry(job: Job, layout: Layout, entry: Json) -> None:
    job.begin(f"{entry['name']} {entry['version']}", entry["id"])
    workspace = Workspace(job, layout, entry)
    try:
        if entry.get("archive_sha256"):
            _receive(job, layout, entry, workspace)
            return
        build(workspace)
        if not workspace.staged.is_dir():
            raise RailyardError(f"{job.subject}: the build installed nothing below {workspace.prefix}.")
        use_system_copies(workspace)
        describe_libraries(workspace)
        _publish(job, layout, entry, workspace)
    finally:
        shutil.rmtree(workspace.root, ignore_errors=True)


def install_entries(job: Job, layout: Layout, entries: list[Json]) -> Json:
    """A build from the cache that is of no use is left out, with what needs it. The controller finds another."""
    rejected: Json = {}
    left_out: list[str] = []
    for entry in entries:
        if any(part["entry"] in left_out for part in entry["dependencies"]):
            left_out.append(entry["id"])
            continue
        try:
            install_entry(job, layout, entry)
        except archives.UnusableError as error:
            rejected[entry["id"]] = {"reason": str(error), "is_whole": isinstance(error, _UnfitError)}
            left_out.append(entry["id"])
    return {"rejected": rejected, "left_out": left_out}


def export_entry(job: Job, layout: Layout, entry_id: str) -> Json:
    """Pack an entry for the other nodes that plan the same key."""
    layout.work.mkdir(exist_ok=True)
    job.begin(entry_id, "export")
    return archives.pack(job, layout.store / entry_id, layout.work / f"{entry_id}.tar.gz")


def _receive(job: Job, layout: Layout, entry: Json, workspace: Workspace) -> None:
    archives.receive(job, entry, workspace.root, workspace.staged)
    try:
        _publish(job, layout, entry, workspace)
    except RailyardError as error:
        # The rest is advice for a build.
        failures = [line for line in str(error).splitlines() if line.startswith("  ")] or [f"  {error}"]
        raise _UnfitError("\n".join(["it fails its proofs", *failures])) from error


def _publish(job: Job, layout: Layout, entry: Json, workspace: Workspace) -> None:
    """Proofs run at the final path, which the binaries name. A damaged entry comes back if its repair fails."""
    job.step("recording its files")
    files = seal(workspace.staged)
    final, replaced = workspace.prefix, workspace.root / "replaced"
    final.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(final):
        final.rename(replaced)
    try:
        workspace.staged.rename(final)
        prove(job, entry["part"], entry["dependencies"], workspace.root)
        sync_to_disk(final / name for name in files)
        receipt = {key: entry[key] for key in _RECEIPT_FIELDS if key in entry}
        write_record(_receipt_path(layout, entry["id"]), {**receipt, "files": files})
    except Exception:
        shutil.rmtree(final, ignore_errors=True)
        if os.path.lexists(replaced):
            replaced.rename(final)
        raise


def _receipt_path(layout: Layout, entry_id: str) -> Path:
    return layout.store_receipts / f"{entry_id}.json"
