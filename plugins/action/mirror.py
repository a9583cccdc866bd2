# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from pathlib import Path

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.records import Json, fingerprint
from ..plugin_utils._lock.contents import contents_of
from ..plugin_utils._lock.filling import MirrorDirectory
from ..plugin_utils._run import play_run
from ..plugin_utils._run.action import RailyardAction

OPTIONS: Json = {}


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        self.validate_argument_spec(OPTIONS)
        settings = self.settings().online()
        if not settings.lock:
            raise RailyardError("Set railyard_lock to the file that the playbook lock wrote.")
        path = Path(settings.mirror_dir or Path(settings.output_dir, "mirror")).expanduser().absolute()
        claim = play_run.shared_directory("mirrors") / fingerprint([settings.lock.path, str(path)])
        items, warnings = contents_of(settings.lock, settings)
        if play_run.claim(claim, self.host) != self.host:
            return {"changed": False, "path": str(path), "added": []}
        mirror = MirrorDirectory(path, settings, self.say)
        missing = mirror.missing(items) if self._task.check_mode else mirror.fill(items)
        verb = "would be added" if self._task.check_mode else "were added"
        summary = f"{len(missing)} of the lock's {len(items)} files {verb} to {path}"
        self.say("\n  Warning: ".join([summary, *warnings]))
        names = [item.name for item in missing]
        diff = {"before": "", "after": "".join(f"{name}\n" for name in names)}
        return {"changed": bool(missing), "path": str(path), "added": names, "diff": diff}
