# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.records import Json
from ..plugin_utils._run.action import RailyardAction
from ..plugin_utils._run.package_jobs import follow_package_job


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        settings = self.settings()
        if settings.offline and args.get("state") == "resolved":
            raise RailyardError("Only the repositories know their packages' versions. Remove railyard_offline.")
        keep = {"keep": settings.target == "host"} if settings.target else {}
        args = {"start_services": settings.target != "machine_image", **keep, **args}
        result = follow_package_job(self, settings, "system", args)
        if result.get("notes") and args.get("state") != "resolved":
            self.say_once("warning", f"Warning: {' '.join(result['notes'])}")
        return result
