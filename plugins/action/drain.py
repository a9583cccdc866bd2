# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.records import Json, fingerprint
from ..module_utils._checks.finding import listed
from ..module_utils._scheduler.scheduler import Standing
from ..plugin_utils._rollout.variables import Wishes, in_words
from ..plugin_utils._run import play_run
from ..plugin_utils._run.action import ModuleFailure, RailyardAction

_RETURN_SECONDS = 300
_OUTAGE_SECONDS = 120
_LONGEST_PAUSE = 20
_REMINDER_SECONDS = 300


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        wishes, state = Wishes(**self.settings().rollout), args.get("state")
        if not wishes.drains:
            return {**asdict(Standing()), "changed": False}
        self.args = {**wishes.drain_options(self.host), **args}
        if state == "seen" or self._task.check_mode:
            return self.call("drain", self.args)
        if state == "closed":
            self._clock().touch()
        if state == "empty":
            return self._empty(wishes.drain_timeout)
        if state == "returned":
            return self._return()
        return self._until(time.time(), lambda _: None)

    def _clock(self) -> Path:
        """Its time is when the node was closed. A batch with fewer forks than nodes still has one deadline."""
        return play_run.shared_directory("drains") / fingerprint(self.host)

    def _empty(self, timeout: int) -> Json:
        def awaited(standing: Json) -> str | None:
            if not standing["ours"] and not standing["other"]:
                raise RailyardError("It is not drained any more: someone else has returned it to service.")
            return listed(standing["busy"]) or None

        closed = self._clock().stat().st_mtime if self._clock().exists() else time.time()
        standing = self._until(closed + timeout, awaited)
        if standing["busy"]:
            raise RailyardError(
                f"It was not empty after {in_words(timeout)}, because of {listed(standing['busy'])}.\n"
                "Run again later, raise railyard_drain_timeout, or leave the node out with --limit."
            )
        return standing

    def _return(self) -> Json:
        def awaited(standing: Json) -> str | None:
            is_settled = not standing["ours"] and (standing["other"] or not standing["unready"])
            return None if is_settled else f"the scheduler, because {standing['unready'] or 'it is still drained'}"

        standing = self._until(time.time() + _RETURN_SECONDS, awaited)
        if awaited(standing):
            raise RailyardError(f"It passed its checks, but for {in_words(_RETURN_SECONDS)} {standing['unready']}.")
        return standing

    def _until(self, deadline: float, awaited: Callable[[Json], str | None]) -> Json:
        """Repeat the step while something is awaited. A scheduler that does not answer is given a while."""
        is_changed, pause, shown, answered = False, 1.0, ("", 0.0), time.time()
        while True:
            try:
                standing = self.call("drain", self.args)
            except (ModuleFailure, AnsibleConnectionFailure) as error:
                may_pass = not isinstance(error, ModuleFailure) or error.result.get("may_pass")
                if not may_pass or time.time() > max(deadline, answered + _OUTAGE_SECONDS):
                    raise
                self._connection._shell.tmpdir = None
                what: str | None = f"an answer: {error}"
            else:
                is_changed, what, answered = is_changed or standing["changed"], awaited(standing), time.time()
                if not what or answered >= deadline:
                    return {**standing, "changed": is_changed}
            if what != shown[0] or time.time() > shown[1] + _REMINDER_SECONDS:
                self.say(f"waiting for {what}")
                shown = (str(what), time.time())
            left = deadline - time.time()
            time.sleep(min(pause, left) if left > 0 else pause)
            pause = min(pause * 1.3, _LONGEST_PAUSE)
