# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import uuid

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.layout import DEFAULT_PREFIX
from ..module_utils._base.records import Json, file_sha256, fingerprint
from ..plugin_utils._run import play_run
from ..plugin_utils._run.action import ModuleFailure, RailyardAction, plain
from ..plugin_utils._run.build_board import BuildBoard
from ..plugin_utils._run.downloads import download

OPTIONS = {
    "prefix": {"type": "path", "default": DEFAULT_PREFIX},
    "entries": {"type": "list", "elements": "dict", "required": True},
    "phase": {"type": "str", "choices": ["start", "finish"], "required": True},
}


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        args = plain(self.validate_argument_spec(OPTIONS)[1])
        self.prefix, entries = args["prefix"], args["entries"]
        if self._task.check_mode:
            return {**self.follow("store_entry", {"prefix": self.prefix, "entries": entries}), "remaining": []}
        self.board = BuildBoard(play_run.shared_directory("builds"), self.host, fingerprint(entries))
        try:
            made = self._start(entries) if args["phase"] == "start" else self._finish()
        except RailyardError:
            self.board.close()
            raise
        remaining = [entry["id"] for entry in entries if entry["id"] not in self.board.done]
        self.board.save()
        if args["phase"] == "finish" and not remaining:
            self.board.close()
        lines = "".join(f"{self.prefix}/store/{key}\n" for key in made)
        return {"changed": bool(made), "diff": {"before": "", "after": lines}, "remaining": remaining}

    def _start(self, entries: list[Json]) -> list[str]:
        """Install all that needs no compiler, and start at most one build."""
        board, ready = self.board, []
        absent = {entry["id"] for entry in entries} - set(board.done)
        for entry in entries:
            key = entry["id"]
            if key not in absent or absent & {part["entry"] for part in entry["dependencies"]}:
                continue
            if entry["origin"] != "source" or board.archive(key).exists():
                ready.append(self._hand_over(entry) if entry["origin"] == "source" else entry)
                absent.remove(key)
            elif failure := board.settled_failure(key):
                raise RailyardError(f"{key} was not tried here, because it failed on two other nodes.\n{failure}")
            elif not board.building and (builder := board.elect(key)) == self.host:
                board.building = {"entry": entry, "job": uuid.uuid4().hex}
            elif not board.building:
                self.say(f"{key} comes from {builder}")
        if ready:
            self.follow("store_entry", {"prefix": self.prefix, "entries": ready})
            board.done += [entry["id"] for entry in ready]
        if board.building:
            if sources := board.building["entry"].get("downloads"):
                download(self, {"prefix": self.prefix, "sources": sources})
            self.say(f"building {board.building['entry']['id']}")
            self._follow_build(board.building, wait=0)
        return [entry["id"] for entry in ready]

    def _finish(self) -> list[str]:
        building, self.board.building = self.board.building, None
        if not building:
            return []
        key = building["entry"]["id"]
        self._follow_build(building)
        self.board.done.append(key)
        later_batches = len(self.task_vars["ansible_play_hosts"]) > len(self.task_vars["ansible_play_batch"])
        if later_batches or self.board.is_wanted(key):
            self._collect(key)
        return [key]

    def _follow_build(self, building: Json, **wait: int) -> None:
        try:
            self.follow("store_entry", {"prefix": self.prefix, "entries": [building["entry"]], **wait}, building["job"])
        except ModuleFailure as failure:
            self.board.report_failure(building["entry"]["id"], str(failure))
            raise

    def _collect(self, key: str) -> None:
        archive = self.follow("store_entry", {"prefix": self.prefix, "export": key})["archive"]
        draft = self.board.draft(key)
        self._connection.fetch_file(archive["path"], str(draft))
        if file_sha256(draft) == archive["sha256"]:
            draft.replace(self.board.archive(key))

    def _hand_over(self, entry: Json) -> Json:
        archive = self.board.archive(entry["id"])
        return {**entry, "archive": self.send(archive, entry["id"]), "archive_sha256": file_sha256(archive)}
