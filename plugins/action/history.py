# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._base.records import FORMAT, Json
from ..plugin_utils._history import listing
from ..plugin_utils._history.survey import read_survey
from ..plugin_utils._run.action import RailyardAction


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        settings = self.located(self.settings())
        survey = read_survey(self, settings, args)
        stacks = listing.describe_stacks(survey)
        self.write_output(settings, "generations", {"format": FORMAT, "host": self.host, "stacks": stacks})
        self.say_once("generations", listing.render(survey, args.get("stack", settings.stack)))
        become = self.becomes(settings, survey["is_root"])
        work = {"prefix": settings.prefix, "system_changes": settings.system_changes, "become": become}
        return {"changed": False, "stacks": stacks, "found": survey["found"], "work": work}
