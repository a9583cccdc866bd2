"""Says what a lock has to do with a package manager's failure."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator

from .._base.errors import RailyardError
from .._base.job import CommandError
from .._base.records import Json
from . import view
from .locked import has_version, mentioned
from .manager import Manager


@contextlib.contextmanager
def explained(manager: Manager, locked: Json, ours: Collection[str]) -> Iterator[None]:
    try:
        yield
    except RailyardError as error:
        failure = error if isinstance(error, CommandError) else error.__cause__
        output = failure.output if locked and isinstance(failure, CommandError) else ""
        if any(words in output for words in manager.unresolvable) and (reasons := _why(manager, locked, ours, output)):
            raise RailyardError(f"{reasons}\n{error}") from error
        raise


def _why(manager: Manager, locked: Json, ours: Collection[str], output: str) -> str:
    installed = manager.installed()
    wanted = {n: locked[n]["version"] for n in mentioned(locked, output)}
    wanted = {name: version for name, version in wanted.items() if not has_version(installed, name, version)}
    offered = manager.locate(wanted)
    if gone := ", ".join(f"{name} {version}" for name, version in wanted.items() if name not in offered):
        if view.is_local():
            return f"The node has no file of {gone}. Lock again, and run the playbook mirror."
        return (
            f"The lock has {gone}, which the repositories no longer offer.\n"
            "Lock again with railyard_update, or install from a mirror of this lock with railyard_offline."
        )
    foreign = sorted(wanted.keys() & installed.keys() - set(ours))
    if other := [f"{name} is {installed[name]['version']} and not {wanted[name]}" for name in foreign]:
        return (
            f"The node differs from the lock: {', '.join(other)}. Railyard downgrades only its own packages.\n"
            "Lock again with railyard_update, or put the locked versions back yourself."
        )
    return ""
