# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import json
from dataclasses import replace

from ansible.utils.display import Display

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.records import Json
from ..module_utils._checks.checks import run_checks
from ..module_utils._checks.summary import summarise
from ..plugin_utils._lock.offline import refuse_if_incomplete
from ..plugin_utils._planner import spelling, table
from ..plugin_utils._planner.settings import Settings
from ..plugin_utils._run import play_run
from ..plugin_utils._run.action import RailyardAction, plain
from ..plugin_utils._run.payloads import modules_for, pack_ahead
from ..plugin_utils._run.shared_plans import Outcome, plan_once

OPTIONS = {
    "roles": {"type": "list", "elements": "str", "default": []},
    "purpose": {"type": "str", "choices": ["show", "apply", "resolve", "confirm"], "default": "show"},
    "first": {"type": "dict"},
    "newer": {"type": "bool", "default": False},
    "live": {"type": "bool", "default": False},
}


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        args = plain(self.validate_argument_spec(OPTIONS)[1])
        settings, purpose = self.settings(), args["purpose"]
        roles = [spelling.choice("roles", name, settings.catalog.recipes) for name in args["roles"]]
        first = args["first"] or {}
        if settings.sysroot and purpose != "show":
            raise RailyardError("railyard_sysroot is for planning only. Remove it to change a node.")
        settings = self.located(settings, first.get("prefix")).continuing(first)
        settings = settings.moving() if args["newer"] else settings
        # A user's own tasks take every source from the plan.
        settings = replace(settings, defers_sources=purpose != "show")
        # An image's builder is thrown away, and the image itself is checked.
        is_judged = purpose in ("apply", "confirm") and not settings.for_image
        evidence = self.probe(settings, health=is_judged)
        plan = self._plan(evidence, settings, roles, first.get("origins"), args["live"])
        if plan.work["reboot"] and not self.may_reboot(evidence):
            plan = self._plan(evidence, replace(settings, reboot=False), roles, first.get("origins"), args["live"])
        text = table.render(plan.document)
        if purpose in ("show", "apply"):
            self.write_output(settings, "plan", plan.document)
            is_converged = purpose == "apply" and not plan.work["pending"]
            self.say_once("plan", table.render_converged(plan.document) if is_converged else text)
            if settings.offline and plan.from_mirror and not settings.sysroot:
                refuse_if_incomplete(self, settings.offline, plan.from_mirror)
        elif purpose == "resolve":
            self._fill_in(settings, plan.document)
        elif plan.work["pending"]:
            raise RailyardError(f"{self.host} still differs from its plan after it was applied:\n{text}")
        differs = bool(self._task.check_mode) and purpose == "apply" and plan.work["pending"]
        work = plan.live_work or plan.work
        if purpose == "apply" and work["pending"] and not self._task.check_mode:
            pack_ahead(self, modules_for(work))
        return {
            "changed": differs,
            **({"diff": {"prepared": text}} if differs else {}),
            "plan": plan.document,
            "work": {**work, "become": self.becomes(settings, evidence["user"]["uid"] == 0)},
            "findings": run_checks(evidence, settings.waive, plan.document["target"]),
            "node": summarise(evidence) if is_judged else {},
        }

    def _plan(self, evidence: Json, settings: Settings, roles: list[str], origins: Json | None, live: bool) -> Outcome:
        plan = plan_once(play_run.shared_directory("plans"), self.host, evidence, settings, roles, origins, live)
        Display().vvv("took the plan of an identical node" if plan.is_reused else "made a plan", self.host)
        return plan

    def _fill_in(self, settings: Settings, resolved: Json) -> None:
        """The file keeps the actions of the run, and gains what only the downloads could tell."""
        document = json.loads(self.output_path(settings, "plan").read_bytes())
        planned = {component["name"]: component for component in document["components"]}
        document["components"] = [
            {**planned.get(component["name"], component), **{k: component[k] for k in ("version", "path", "commit")}}
            for component in resolved["components"]
        ]
        self.write_output(settings, "plan", document)
