# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._base.records import Json
from ..plugin_utils._run.action import RailyardAction
from ..plugin_utils._run.downloads import download


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        building = [entry for entry in args.get("entries", []) if not entry.get("archive_sha256")]
        # The plan leaves a known source to whichever node builds it.
        if sources := [source for entry in building for source in entry.get("downloads", [])]:
            download(self, {**{key: args[key] for key in args.keys() & {"prefix"}}, "sources": sources})
        return self.follow("store_entry", args)
