# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._base.records import Json
from ..plugin_utils._run.action import RailyardAction


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        settings = self.settings()
        defaults = {"stack": settings.stack, "system_changes": settings.system_changes, "deep": settings.verify_deep}
        return self.follow("rollback", {**defaults, **args})
