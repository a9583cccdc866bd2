"""Fills a container that is about to become one layer: a component's packages and files, and its store entry."""

from __future__ import annotations

import glob
import os
from pathlib import Path

from .._base.job import Job
from .._base.layout import Layout
from .._base.records import Json, read_record, write_record
from .._base.trees import SEALED_TIME
from .._probe.packages import is_installed
from .._store.manifest import walk
from .._system import repositories
from .._system.changes import PackageChanges
from .._system.manager import Manager
from .._system.receipts import Ledger, receipt_path
from .._system.resolution import matches
from .._system.sets import SystemSets, manager_of
from .._system.trust import Fetcher
from .leftovers import forget_repositories, settle_receipts, sweep
from .places import CACHE, STORE_RECEIPTS
from .runtime import prune_packages, strip_files


def add_layer(job: Job, layout: Layout, layer: Json, rules: Json, supply: Json) -> list[str]:
    """`supply` has the system module's options on where packages come from. Returns those whose files are lacking."""
    # Python's packages then compile to files that do not depend on times, and useradd writes no date of today's.
    os.environ["SOURCE_DATE_EPOCH"] = str(SEALED_TIME)
    layout.work.mkdir(parents=True, exist_ok=True)
    if not layout.downloads.is_symlink():
        layout.downloads.symlink_to(CACHE / "downloads")
    manager = manager_of(job)
    before = manager.installed()
    if (layer["sets"] or layer["tools"]) and (lacking := _install(job, manager, layout, layer, supply)):
        return lacking
    job.begin(layer["name"], f"layer-{layer['name']}")
    if rules["runtime"] and manager.installed() != before:
        _keep_what_runs(manager, layout, layer, before, rules)
    if layer["entry"]:
        _copy_entry(job, layout, layer, rules)
    return []


def close_layer(job: Job, layout: Layout, rules: Json, since: float) -> None:
    manager = manager_of(job)
    installed = set(manager.installed())
    kept = {path for name in installed if matches(name, rules["keep"]) for path in manager.files(name)}
    sweep(layout, rules["leftovers"], lambda path: path in kept or matches(path, rules["keep"]), since)
    settle_receipts(layout, installed, since, rules["sealed"])


def _install(job: Job, manager: Manager, layout: Layout, layer: Json, supply: Json) -> list[str]:
    work = {key: layer[key] for key in ("sets", "tools", "prerequisites", "take_over")}
    params = {**work, **supply, "prefix": str(layout.prefix), "dropped": [], "start_services": False, "keep": False}
    wanted = [*layer["tools"], *(name for one in layer["sets"] for name in one["spec"].get("wanted", []))]
    # On a host the earlier components' repositories would be there, and a package may have to come from them.
    has_all = all(is_installed(manager.installed(), name) for name in wanted)
    earlier = [] if has_all or supply["offline"] else layer["earlier_repositories"]
    if earlier:
        job.begin("packages", "packages-stage")
        with repositories.configured(manager, layout, Fetcher(job, supply["secret_urls"]), earlier, []):
            pass
    if lacking := SystemSets(params, job).stage().get("lacking"):
        return list(lacking)
    SystemSets(params, job).apply()
    forget_repositories(layout, earlier)
    return []


def _keep_what_runs(manager: Manager, layout: Layout, layer: Json, before: Json, rules: Json) -> None:
    asked = {*layer["prerequisites"], *layer["linked"]}
    for one in layer["sets"]:
        receipt = read_record(receipt_path(layout, one["receipt"])) or {}
        asked.update(receipt["packages"], receipt["held"])
    added = manager.installed().keys() - before.keys()
    prune_packages(manager, PackageChanges(manager, Ledger(layout)), added, asked, rules)
    ours = [name for name, package in manager.installed().items() if package != before.get(name)]
    files = (Path(path) for name in ours if not matches(name, rules["keep"]) for path in manager.files(name) if path)
    strip_files(files, _devel_files(layer, rules), rules["keep"])


def _copy_entry(job: Job, layout: Layout, layer: Json, rules: Json) -> None:
    entry, home = layer["entry"], layout.store / layer["entry"]
    layout.store.mkdir(exist_ok=True)
    job.run("copying", ["cp", "--archive", "--reflink=auto", CACHE / "store" / entry, home])
    if rules["runtime"]:
        strip_files(walk(home), [*_devel_files(layer, rules), f"{glob.escape(str(home))}/include/*"], rules["keep"])
    receipt = read_record(CACHE / STORE_RECEIPTS / f"{entry}.json") or {}
    files = {name: file for name, file in receipt["files"].items() if os.path.lexists(home / name)}
    write_record(layout.store_receipts / f"{entry}.json", {**receipt, "files": files})


def _devel_files(layer: Json, rules: Json) -> list[str]:
    return [*rules["devel_files"], *layer["devel_files"]]
