# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import shlex

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.job import telling_lines
from ..module_utils._base.layout import Layout
from ..module_utils._base.records import Json
from ..plugin_utils._run.action import RailyardAction


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        settings = self.settings()
        defaults = {"prefix": settings.prefix, "stack": settings.stack, "system_changes": settings.system_changes}
        args = {**defaults, **args}
        if args.get("scope") == "python":
            return {"changed": self._remove_python(Layout(args["prefix"]))}
        result = self.follow("remove", args)
        if result.get("lines"):
            self.say_once("result", "\n  ".join(result["lines"]))
        return result

    def _remove_python(self, layout: Layout) -> bool:
        script = shlex.quote(str(layout.last_step))
        if "present" not in self.shell(f"test ! -O {script} || echo present"):
            return False
        if not self._task.check_mode:
            result = self._low_level_execute_command(f"sh {script}")
            if result["rc"]:
                output = telling_lines(f"{result['stdout']}\n{result['stderr']}")
                raise RailyardError(f"Python could not be removed from {self.host}:\n{output}\nRun again.")
        return True
