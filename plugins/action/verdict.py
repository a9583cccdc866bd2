# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import json

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.records import Json
from ..plugin_utils._planner import table
from ..plugin_utils._run.action import RailyardAction
from ..plugin_utils._run.verdict import give_verdict

OPTIONS = {
    "findings": {"type": "list", "elements": "dict", "required": True},
    "node": {"type": "dict"},
    "sum_up": {"type": "bool", "default": False},
}


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        sums_up = self.validate_argument_spec(OPTIONS)[1]["sum_up"]
        settings, findings, lines = self.settings(), args["findings"], []
        if sums_up and not settings.for_image:
            plan = json.loads(self.output_path(settings, "plan").read_bytes())
            is_due = any((finding["check"], finding["status"]) == ("reboot", "warn") for finding in findings)
            lines = table.closing(plan, settings.prefix, is_due)
        result = give_verdict(self, settings, findings, args.get("node"), lines)
        if failures := result.pop("failures"):
            raise RailyardError("\n".join(failures))
        return result
