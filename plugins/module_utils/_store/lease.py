"""One run at a time may change a node. The lease names its owner, and lapses unless it is renewed."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from .._base.detach import is_idle
from .._base.errors import RailyardError
from .._base.layout import Layout
from .._base.permissions import open_to_all
from .._base.records import Json, read_record, write_record
from .drafts import clear_drafts

LIFETIME = 1800
# Runs with different prefixes still share the package manager.
NODE_LEASE = Path("/run/railyard/lease.json")
NEEDS_ROOT = (
    "System changes need root. Connect as root or allow become (-K asks for its password), or set "
    "railyard_system_changes: false and a railyard_prefix that you can write to."
)


def holder(layout: Layout, node_wide: bool, run: str | None) -> Json | None:
    """The live lease of another run, if there is one."""
    return _other_lease(layout, node_wide, (run,))


def acquire(layout: Layout, claim: Json, ended: str | None = None) -> Json | None:
    """Take the lease, or return its holder. `ended` names a run that is known to be over."""
    if claim["node_wide"] and os.geteuid():
        raise RailyardError(NEEDS_ROOT)
    if claim["node_wide"] and (path := open_to_all(layout.prefix, "bin", "stacks", "store")):
        raise RailyardError(
            f"Every user can write to {path}, and root runs what is in {layout.prefix}. "
            f"Run 'chmod o-w {path}' on the node, or set another railyard_prefix."
        )
    with contextlib.ExitStack() as locks:
        for path in _paths(layout, claim["node_wide"]):
            locks.enter_context(_locked(path.parent))
        if other := _other_lease(layout, claim["node_wide"], (claim["run"], ended)):
            return other
        for path in _paths(layout, claim["node_wide"]):
            write_record(path, {**claim, "expires": int(time.time()) + LIFETIME})
    return None


def renew(layout: Layout, run: str | None) -> None:
    lease = _read(layout.lease)
    if lease and lease["run"] == run:
        other = acquire(layout, lease)
    else:
        other = holder(layout, False, run)
        if run and not other:
            raise RailyardError("This run's lease lapsed and another run has used the node since. Run again.")
    if other:
        raise RailyardError(refusal(other))


def release(layout: Layout, node_wide: bool, run: str) -> None:
    for path in _paths(layout, node_wide):
        if not _is_held_by(path, run):
            continue
        with _locked(path.parent):
            # A lapsed lease may have been taken over since.
            if not _is_held_by(path, run):
                continue
            if path == layout.lease and is_idle(layout):
                shutil.rmtree(layout.work, ignore_errors=True)
                clear_drafts(layout)
            path.unlink()
            # A run that was refused early leaves nothing behind.
            with contextlib.suppress(OSError):
                path.parent.rmdir()


def refusal(lease: Json) -> str:
    minutes = max(1, round((lease["expires"] - time.time()) / 60))
    return (
        f"Another run is changing this node: {lease['owner']}. Wait for it to finish. "
        f"If it has died, its lease lapses in {minutes} minutes."
    )


def _read(path: Path) -> Json | None:
    return read_record(path, "run", "owner", "node_wide", "expires")


def _is_held_by(path: Path, run: str) -> bool:
    return (_read(path) or {}).get("run") == run


def _other_lease(layout: Layout, node_wide: bool, runs: tuple[str | None, ...]) -> Json | None:
    leases = filter(None, map(_read, _paths(layout, node_wide)))
    return next((lease for lease in leases if lease["run"] not in runs and lease["expires"] > time.time()), None)


def _paths(layout: Layout, node_wide: bool) -> list[Path]:
    return [NODE_LEASE, layout.lease] if node_wide else [layout.lease]


@contextlib.contextmanager
def _locked(directory: Path) -> Iterator[None]:
    while (descriptor := _lock(directory)) is None:
        continue
    try:
        yield
    finally:
        os.close(descriptor)


def _lock(directory: Path) -> int | None:
    """None if a release removed the directory meanwhile: a lock on that one would keep nobody out."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if not os.access(directory, os.W_OK) and directory.exists():
            raise PermissionError
    except PermissionError as error:
        raise RailyardError(f"Cannot write to {directory}. Set railyard_prefix to a directory of yours.") from error
    try:
        descriptor = os.open(directory, os.O_RDONLY)
    except FileNotFoundError:
        return None
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    with contextlib.suppress(FileNotFoundError):
        if os.path.samestat(os.fstat(descriptor), directory.stat()):
            return descriptor
    os.close(descriptor)
    return None
