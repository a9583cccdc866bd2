"""Changes packages so that a failure leaves them as they were, and the ledger says which are Railyard's."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from .._base.errors import RailyardError
from .._base.records import Json
from .._probe.packages import is_installed
from .kernel_modules import explain
from .manager import Manager, Transaction, is_kernel
from .receipts import Ledger
from .view import unlocked


class PackageChanges:
    def __init__(self, manager: Manager, ledger: Ledger) -> None:
        self._manager, self._ledger = manager, ledger
        self.added: list[str] = []  # by the last change

    @contextlib.contextmanager
    def applied(self, names: Iterable[str], transaction: Transaction, receipts: Json) -> Iterator[None]:
        """Carry out the transaction of these sets. If that or the block fails, undo both."""
        manager, ledger = self._manager, self._ledger
        touched = transaction.touched
        before, beginning = manager.installed(), set(names) - ledger.begun
        held_before = {name: receipts.get(name, {}).get("held", {}) for name in transaction.holds}
        ledger.begun |= beginning
        ledger.installed |= {name for name in transaction.install if not is_installed(before, name)}
        ledger.save()
        after_ours = None
        try:
            for name, exact in transaction.holds.items():
                manager.hold(name, exact, held_before[name])
            manager.apply(transaction)
            after_ours = manager.installed()
            yield
        except RailyardError as error:
            message = explain(error)
            for name, exact in transaction.holds.items():
                manager.hold(name, held_before[name], exact)
            try:
                with unlocked():
                    manager.undo(before, touched | self._changed_since(after_ours))
            except RailyardError as second:
                raise RailyardError(f"{message}\nThe earlier packages could not be put back. {second}") from error
            ledger.begun -= beginning
            raise RailyardError(f"{message}\nThe packages of this step are as they were before.") from error
        finally:
            now = manager.installed().keys()
            self.added = sorted((touched | self._changed_since(after_ours)) & now - before.keys())
            ledger.installed = {*ledger.installed, *self.added} & {*now, *manager.unfinished()}
            ledger.save()

    def _changed_since(self, earlier: dict[str, Json] | None) -> set[str]:
        """What a vendor's installer did, which no transaction shows."""
        now = self._manager.installed()
        return set() if earlier is None else {name for name in {*now, *earlier} if now.get(name) != earlier.get(name)}

    def removable(self, candidates: set[str]) -> list[str]:
        """Those that are ours and that nothing else needs. A kernel that came along may be the one that runs."""
        leaving = {name for name in candidates & self._ledger.installed if not is_kernel(name)}
        leaving &= self._manager.installed().keys()
        while leaving and (needed := self._manager.needed_by_others(leaving)):
            leaving -= needed
        return sorted(leaving)

    def remove(self, candidates: set[str]) -> list[str]:
        """Returns ours that stay."""
        ours = candidates & self._ledger.installed & self._manager.installed().keys()
        leaving = set(self.removable(ours))
        if leaving:
            self._manager.remove(sorted(leaving))
        self._ledger.installed -= leaving
        self._ledger.save()
        return sorted(ours - leaving)
