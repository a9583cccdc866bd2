# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._base.records import Json
from ..plugin_utils._history.variables import collection_options
from ..plugin_utils._run.action import RailyardAction
from ..plugin_utils._run.programs import checker_files


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        settings = self.settings()
        options = collection_options(settings.history)
        # The one before stays in any case, so that a failed upgrade can be put back. A builder's store is a cache.
        options["keep"] = max(options["keep"], 2) if options["keep"] and not settings.for_image else 0
        checker = {"checker": {**args["checker"], "files": checker_files()}} if args.get("checker") else {}
        result = self.follow("generation", {**options, **args, **checker})
        if result.get("collection"):
            self.say_once("collection", "\n  ".join(result["collection"]))
        return result
