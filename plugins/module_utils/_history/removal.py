"""Removes the files of a stack, or all of Railyard's. Each is known by its name or its content: others stay."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from pathlib import Path

from .._base.job import SYSTEM_PATH, CommandError, Job
from .._base.layout import DEFAULT_STACK, Layout
from .._base.records import read_record, write_atomically, write_record
from .._machine.program import PROGRAM
from .._machine.units import boot_units
from .._store import generations
from .._store.history import stack_names
from .._store.modulefile import FAMILY
from .._store.trials import trial_path
from .._system.sets import manager_of
from .collection import Collector, delete, stored_downloads, stored_entries

_HEADER = "# Written by Railyard.\n"
_UNITS = Path("/etc/systemd/system")
# Below the prefix, beside stacks, entries, downloads and logs.
_OURS = (
    *("bin/railyard-check", "bin/cuda-compat", "image.json", "module-signing.der"),
    *("receipts/store/*.json", "receipts/system/*.json", "receipts/packages.json", "receipts/checker.json"),
    *("receipts/retired.json", "receipts/side-effects.json", "receipts/upgrade-*.json", "downloads/.partial"),
    *("receipts/system/spare/*.json", "receipts/spare/packages.json"),
)
_DIRECTORIES = (
    *("bin", "store", "downloads", "repositories", "packages", "logs", "stacks"),
    *("receipts/store", "receipts/system/spare", "receipts/system", "receipts/spare", "receipts"),
    *(f"modulefiles/{FAMILY}", "modulefiles"),
)


def outside_files(layout: Layout, stack: str | None = None) -> list[Path]:
    """Those of one stack, or of all. The default stack's may be another prefix's."""
    found = []
    if stack in (None, DEFAULT_STACK):
        profile, loader = (_text(path) for path in (generations.PROFILE_FILE, generations.LOADER_FILE))
        is_ours = profile.startswith(_HEADER) and f" {layout.stack(DEFAULT_STACK)}/env.sh " in profile
        has_ours = loader.startswith(_HEADER) and (f"\n{layout.stack(DEFAULT_STACK)}/" in loader or is_ours)
        found += [generations.LOADER_FILE] * (has_ours or loader == _unloading(layout))
        found += [generations.PROFILE_FILE] * is_ours
    if not set(stack_names(layout)) - {stack} or stack is None:
        found += [path for path in generations.module_path_file(layout) if _text(path).startswith(_HEADER)]
    units = [_UNITS / name for name in boot_units(layout)]
    if stack is None and any(f" {layout.prefix}\n" in _text(unit) for unit in units):
        # The unit that names the prefix goes last.
        found += [path for path in [PROGRAM, *units] if path.exists()]
    return found


def _unloading(layout: Layout) -> str:
    return f"{_HEADER}# The libraries of {layout.prefix} are leaving the loader's cache.\n"


def _remove_outside(job: Job, layout: Layout, stack: str | None) -> None:
    paths = outside_files(layout, stack)
    if paths:
        job.begin("removing", "remove")
    for path in paths:
        if path == generations.LOADER_FILE:
            write_atomically(path, _unloading(layout))
            generations.update_loader(job)
        elif path.parent == _UNITS:
            with contextlib.suppress(CommandError):
                job.run("disabling", ["systemctl", "disable", path.name], {"PATH": SYSTEM_PATH})
        delete(*_with_drafts(path))
        if path == PROGRAM:
            _remove_if_empty(path.parent)


def _stack_files(layout: Layout, stack: str) -> list[Path]:
    """All but its generations. `current` comes first, so that nobody enters a stack that is going."""
    root, modules = layout.stack(stack), layout.modulefiles / FAMILY / stack
    paths = [root / name for name in ("current", "env.sh", "run", "rollback.json")]
    paths += [modules / ".version", layout.logs / f"stack-{stack}.log", trial_path(layout, stack)]
    paths += [path for path in modules.glob("*") if re.fullmatch(r"\d+|\.\d+\.\d+", path.name)]
    alias = layout.modulefiles / ".modulerc"
    paths += [alias] * (alias.is_symlink() and root in Path(os.readlink(alias)).parents)
    return [found for path in paths for found in _with_drafts(path)]


def stack_differences(layout: Layout, stack: str, system_changes: bool) -> list[str]:
    paths = [*(outside_files(layout, stack) if system_changes else []), *_stack_files(layout, stack)]
    return [f"remove {path}" for path in paths] + Collector(layout).of_stack(stack).lines


def remove_stack(job: Job, layout: Layout, stack: str, system_changes: bool) -> None:
    if system_changes:
        _remove_outside(job, layout, stack)
    delete(*_stack_files(layout, stack))
    collector = Collector(layout)
    collector.remove(collector.of_stack(stack))
    receipt = read_record(layout.checker_receipt, "stacks")
    if receipt and receipt["stacks"].pop(stack, None) is not None:
        write_record(layout.checker_receipt, receipt)
    _remove_if_empty(layout.stack(stack) / "generations", layout.stack(stack), layout.modulefiles / FAMILY / stack)


def _stacks(layout: Layout) -> list[str]:
    """With those of which a killed run left only a part."""
    return sorted(
        {path.name for path in [*layout.stacks.glob("*"), *layout.modulefiles.glob(f"{FAMILY}/*")] if path.is_dir()}
    )


def _prefix_files(layout: Layout) -> list[Path]:
    paths = [path for stack in _stacks(layout) for path in _stack_files(layout, stack)]
    paths += [path for path in layout.stacks.glob("*/generations/*") if path.name.isdecimal()]
    entries = stored_entries(layout)
    # Without its receipt an entry counts as missing, however much of it is left.
    paths += [path for pattern in _OURS for path in layout.prefix.glob(pattern)]
    paths += [path for pattern in _OURS for path in layout.prefix.glob(re.sub(r"([^/]+)$", r".\1.[0-9]*", pattern))]
    paths += [layout.store / name for name in entries] + [layout.downloads / name for name in stored_downloads(layout)]
    paths += [path for path in layout.logs.glob("*.log") if _is_our_log(path)]
    return list(dict.fromkeys(paths))


def _is_our_log(path: Path) -> bool:
    """It is empty, or starts with a command."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(2) in (b"", b"$ ")


def all_differences(layout: Layout, system_changes: bool) -> list[str]:
    paths = [*(outside_files(layout) if system_changes else []), *_prefix_files(layout)]
    return [f"remove {path}" for path in [*paths, *filter(Path.exists, [layout.bootstrap_record])]]


def remove_all(job: Job, layout: Layout, system_changes: bool) -> list[str]:
    """The system sets must have gone. Returns what stays, and why."""
    notes = []
    if system_changes:
        _remove_outside(job, layout, None)
        notes += _prepare_last_step(job, layout)
    else:
        notes += [f"{path} stays, because railyard_system_changes is false." for path in outside_files(layout)]
    delete(*_prefix_files(layout))
    for stack in _stacks(layout):
        _remove_if_empty(layout.stack(stack) / "generations", layout.stack(stack), layout.modulefiles / FAMILY / stack)
    _remove_if_empty(*(layout.prefix / name for name in _DIRECTORIES))
    if foreign := _left_in(layout, layout.prefix):
        more = f" and {len(foreign) - 10} more" if len(foreign) > 10 else ""
        notes.append(f"These stay, because they are not Railyard's: {', '.join(foreign[:10])}{more}.")
    return notes


def _prepare_last_step(job: Job, layout: Layout) -> list[str]:
    """No module can remove the Python that it runs on, so that is left to a script."""
    record = read_record(layout.bootstrap_record, "installed")
    if not record:
        delete(layout.bootstrap_record, layout.last_step)
        return []
    manager = manager_of(job)
    job.begin("removing", "remove")
    ours = set(record["installed"]) & manager.installed().keys()
    leaving = set(ours)
    while leaving and (needed := manager.needed_by_others(leaving)):
        leaving -= needed
    command = ["dpkg", "--purge"] if manager.family == "deb" else ["rpm", "--erase"]
    lines = [f"export PATH={SYSTEM_PATH} LC_ALL=C DEBIAN_FRONTEND=noninteractive", "set -e"]
    lines += [shlex.join([*command, *sorted(leaving)])] * bool(leaving)
    lines.append(shlex.join(["rm", "-f", str(layout.bootstrap_record), str(layout.last_step)]))
    lines.append(shlex.join(["rmdir", "--ignore-fail-on-non-empty", str(layout.last_step.parent), str(layout.prefix)]))
    write_atomically(layout.last_step, _HEADER + "".join(f"{line}\n" for line in lines))
    staying = sorted(ours - leaving)
    return [f"These came with Python, and stay because other packages need them: {' '.join(staying)}."] * bool(staying)


def _left_in(layout: Layout, directory: Path) -> list[str]:
    """What the lease and the last step remove is left out."""
    later = (layout.work, layout.lease, layout.bootstrap_record, layout.last_step)
    ours = {layout.prefix / name for name in _DIRECTORIES}
    paths = (path for path in sorted(directory.iterdir()) if path not in later)
    return [
        name for path in paths for name in (_left_in(layout, path) if path in ours and path.is_dir() else [str(path)])
    ]


def _with_drafts(path: Path) -> list[Path]:
    """Those that exist. A killed run may have left a draft beside a file."""
    return [*path.parent.glob(f".{path.name}.[0-9]*"), *([path] if os.path.lexists(path) else [])]


def _remove_if_empty(*directories: Path) -> None:
    for directory in directories:
        with contextlib.suppress(OSError):
            directory.rmdir()


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""
