# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._base.records import Json
from ..plugin_utils._run.action import RailyardAction
from ..plugin_utils._run.downloads import download


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        return download(self, args)
