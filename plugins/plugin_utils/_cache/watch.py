"""Notices a builder's node going away, long before a job's own patience ends."""

from __future__ import annotations

import contextlib
import signal
import time
from collections.abc import Callable, Iterator

from ansible.errors import AnsibleConnectionFailure

from ...module_utils._base.records import Json
from .._run.action import ModuleFailure

# A node that refuses connections, and one that has lost its power, where SSH would wait for hours.
REFUSED_SECONDS = 30
SILENT_SECONDS = 60


class _SilenceError(BaseException):
    """No handler of Ansible's may take it for a failure of its own."""


class Watch:
    def __init__(self, hang_up: Callable[[], None], give_up: Callable[[], None]) -> None:
        self._hang_up, self._give_up = hang_up, give_up
        self._lost_since: float | None = None

    def ask(self, call: Callable[[], Json], wait: float) -> Json:
        """`call` should be answered after `wait` seconds."""
        try:
            with _deadline(wait + SILENT_SECONDS):
                answer = call()
        except _SilenceError:
            self._hang_up()
            self._give_up()
            raise AnsibleConnectionFailure("The node does not answer.") from None
        except (AnsibleConnectionFailure, ModuleFailure) as error:
            if not isinstance(error, ModuleFailure) or error.result.get("rc") == 255:
                self._lost_since = self._lost_since or time.monotonic()
                if time.monotonic() - self._lost_since > REFUSED_SECONDS:
                    self._give_up()
            raise
        self._lost_since = None
        return answer


@contextlib.contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise _SilenceError

    # The task's own `timeout` has the one timer.
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return
    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
