# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.records import Json
from ..plugin_utils._lock.changes import describe_changes
from ..plugin_utils._lock.lock_file import Lock, render
from ..plugin_utils._lock.resolver import Resolver
from ..plugin_utils._lock.survey import Survey
from ..plugin_utils._planner.plan import make_plan
from ..plugin_utils._planner.settings import Settings
from ..plugin_utils._run.action import RailyardAction

OPTIONS = {"step": {"type": "str", "choices": ["survey", "choose", "resolve", "write", "confirm"], "required": True}}


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        step = self.validate_argument_spec(OPTIONS)[1]["step"]
        settings = self.settings().relocking()
        if not settings.lock:
            raise RailyardError('Set railyard_lock to the file to write, such as "{{ inventory_dir }}/railyard.lock".')
        if settings.sysroot:
            raise RailyardError("railyard_sysroot is for planning only. Remove it: a lock is resolved on a node.")
        self.lock, self.survey = settings.lock, Survey(settings.lock, self.host)
        return {"changed": False, **getattr(self, f"_{step}")(settings)}

    def _survey(self, settings: Settings) -> Json:
        settings = self.located(settings)
        plan = make_plan(self.host, self.probe(settings), settings)
        self.survey.enter(plan, self.becomes(settings, plan.node.evidence["user"]["uid"] == 0))
        return {}

    def _choose(self, settings: Settings) -> Json:
        chosen, others = self.survey.choose(self.task_vars["ansible_play_batch"])
        if chosen == self.host:
            verb = "would resolve" if self._task.check_mode else "resolves"
            self.say(f"{verb} for {self.survey.own['kind']}")
        if chosen == self.host and others:
            self.say(f"Warning: other versions are planned for {', '.join(others)}. The lock will move them.")
        return {"resolves": chosen == self.host, "work": self.survey.own["work"]}

    def _resolve(self, settings: Settings) -> Json:
        resolver = Resolver(self, self.located(settings, self.survey.own["work"]["prefix"]))
        self.survey.deliver(*resolver.resolve())
        return {}

    def _write(self, settings: Settings) -> Json:
        if self._task.check_mode or not self.survey.is_first_to("write"):
            return {}
        before, (resolved, found) = (self.lock.sections, self.lock.images), self.survey.delivered()
        after = ({**before[0], **resolved}, {**before[1], **found})
        changed = bool(resolved) and (after != before or not Path(self.lock.path).exists())
        if changed:
            self.lock.write(*after)
        lines = describe_changes(before, after, resolved)
        self.say("\n  ".join([f"{self.lock.path} {'was written' if changed else 'stays as it is'}", *lines]))
        return {"changed": changed, "diff": {"before": render(*before), "after": render(*after)}}

    def _confirm(self, settings: Settings) -> Json:
        if self._task.check_mode and not Path(self.lock.path).exists():
            return {"changed": True}
        settings = replace(self.located(settings), lock=Lock(self.lock.path), update=[], newer=[])
        try:
            make_plan(self.host, self.probe(settings), settings)
        except RailyardError as error:
            if self._task.check_mode:
                return {"changed": True, "diff": {"prepared": str(error)}}
            raise RailyardError(
                f"{error}\n\nOne node resolves for all of its kind. If it failed, mend that and run again. "
                f"If {self.host} is meant to differ, give it another railyard_lock."
            ) from error
        return {}
