# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._base.records import Json
from ..plugin_utils._history.bootstrap_record import noting_packages
from ..plugin_utils._run.action import RailyardAction
from ..plugin_utils._run.bootstrap import install_python

OPTIONS = {"command": {"type": "str", "required": True}, "locked": {"type": "dict", "default": {}}}


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        self.validate_argument_spec(OPTIONS)
        if not self._task.check_mode:
            with noting_packages(self):
                install_python(self, args["command"], args.get("locked", {}))
        return {"changed": True}
