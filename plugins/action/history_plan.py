# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.records import Json
from ..module_utils._checks.checks import run_checks
from ..module_utils._checks.reboot import reboot_due
from ..module_utils._checks.summary import summarise
from ..plugin_utils._history.outlook import outlook
from ..plugin_utils._history.removal import STACK, plan_removal, read_scope
from ..plugin_utils._history.rollback import plan_rollback
from ..plugin_utils._history.survey import read_survey
from ..plugin_utils._planner.settings import Settings
from ..plugin_utils._run import play_run
from ..plugin_utils._run.action import RailyardAction, plain
from ..plugin_utils._run.shared_plans import plan_once

OPTIONS = {
    "purpose": {"type": "str", "choices": ["rollback", "remove", "reboot", "outcome"], "required": True},
    "prefix": {"type": "str"},
    "found": {"type": "bool", "default": True},
}


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        args = plain(self.validate_argument_spec(OPTIONS)[1])
        settings = self.located(self.settings(), args["prefix"])
        if args["purpose"] == "outcome":
            return self._outcome(settings)
        if args["purpose"] == "reboot":
            return {"changed": False, "work": {"reboot": self._reboot(settings)}}
        if args["purpose"] == "rollback":
            work = plan_rollback(self.host, read_survey(self, settings, {}), settings)
        else:
            work = self._removal(settings, args["found"])
        if lines := work.pop("lines"):
            self.say_once("plan", "\n  ".join(lines))
        return {"changed": False, "work": {**work, "stack": settings.stack}}

    def _removal(self, settings: Settings, found: bool) -> Json:
        if not found:
            return {"last_step": read_scope(settings, None).is_everything, "lines": [f"{settings.prefix} is not there"]}
        words = [word.lower() for word in settings.history.get("remove", [])]
        survey = read_survey(self, settings, {"users_of": STACK if STACK in words else "everything"})
        return plan_removal(self.host, read_scope(settings, survey), survey, settings)

    def _reboot(self, settings: Settings) -> list[str]:
        if not (settings.reboot and settings.system_changes):
            return []
        evidence = self.probe(settings)
        reasons = reboot_due(evidence)
        return reasons if reasons and self.may_reboot(evidence) else []

    def _outcome(self, settings: Settings) -> Json:
        evidence = self.probe(settings, health=True)
        try:
            plan = plan_once(play_run.shared_directory("plans"), self.host, evidence, settings, [], None, False)
            lines = outlook(plan.document)
        except RailyardError as error:
            lines = ["the next site will refuse, with these variables:", *str(error).splitlines()]
        lines += [f"A reboot is due: {reason}" for reason in reboot_due(evidence)]
        self.say_once("outlook", "\n  ".join(lines))
        target = settings.target or ("container" if evidence["machine"]["container"] else "host")
        return {"changed": False, "findings": run_checks(evidence, settings.waive, target), "node": summarise(evidence)}
