# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
import uuid
from functools import partial

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.layout import DEFAULT_PREFIX
from ..module_utils._base.records import Json, fingerprint
from ..plugin_utils._cache import transfer
from ..plugin_utils._cache.build_hosts import BuildHosts
from ..plugin_utils._cache.cache import BuildCache, Copy
from ..plugin_utils._cache.claims import Claims
from ..plugin_utils._cache.watch import Watch
from ..plugin_utils._run import play_run
from ..plugin_utils._run.action import PROGRESS_SECONDS, ModuleFailure, RailyardAction, plain
from ..plugin_utils._run.build_board import BuildBoard
from ..plugin_utils._run.downloads import download

OPTIONS = {
    "prefix": {"type": "path", "default": DEFAULT_PREFIX},
    "entries": {"type": "list", "elements": "dict", "required": True},
    "phase": {"type": "str", "choices": ["start", "finish"], "required": True},
}
_LONGEST_WAIT = 600


class _BuilderLostError(Exception):
    """Not a lost connection to `follow`, which would try again."""


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        args = plain(self.validate_argument_spec(OPTIONS)[1])
        self.prefix, self.phase, self.entries = args["prefix"], args["phase"], args["entries"]
        self.watch = Watch(self._hang_up, self._give_up)
        if self._task.check_mode:
            return {**self.follow("store_entry", {"prefix": self.prefix, "entries": self.entries}), "remaining": []}
        settings, keys = self.settings(), [entry["id"] for entry in self.entries]
        self.network, self.cache = settings.network, BuildCache(settings, say=self.say)
        self.board = BuildBoard(play_run.shared_directory("builds"), self.host, keys)
        self.build_hosts = BuildHosts(settings.cache.get("build_host", []), self.host, self.task_vars, self.board)
        is_active = self.task_vars["ansible_play_hosts"].__contains__
        self.claims = Claims(play_run.identity(), play_run.shared_directory("claims"), is_active)
        before = list(self.board.remaining)
        try:
            with self.claims.kept_alive():
                self._start() if self.phase == "start" else self._finish()
        except BaseException as error:
            self.claims.release(self.host)
            self.board.close(failed=True)
            if isinstance(error, _BuilderLostError):
                self._connection._shell.tmpdir = None
                raise AnsibleConnectionFailure(str(error)) from None
            raise
        self.board.close() if self.phase == "finish" and not self.board.remaining else self.board.save()
        lines = "".join(f"{self.prefix}/store/{key}\n" for key in before if key not in self.board.remaining)
        return {"changed": bool(lines), "diff": {"before": "", "after": lines}, "remaining": self.board.remaining}

    def _start(self) -> None:
        """Install all that needs no compiler, and start at most one build."""
        board, awaited_before = self.board, self.board.awaited
        board.save()
        while self._install_what_is_ready() or not self._elect():
            continue
        board.stalled = board.stalled + 1 if board.awaited and board.awaited == awaited_before else 0
        if board.building:
            entry = board.building["entry"]
            excuses = f", because {self.build_hosts.excuses()}" if self.build_hosts.excludes_this_host else ""
            self.say(f"building {entry['id']}{excuses}")
            self._follow_build(board.building, entry.get("downloads", []), wait=0)

    def _install_what_is_ready(self) -> bool:
        """Returns whether a copy was rejected, so that another may be tried."""
        ready, absent = [], set(self.board.remaining)
        copies: dict[str, Copy] = {}
        for entry in self.entries:
            key = entry["id"]
            if key not in absent or key in self.board.alone or _needs_any(entry, absent):
                continue
            if entry["origin"] == "source" and (copy := self.cache.find(key)):
                copies[key] = copy
            if entry["origin"] != "source" or key in copies:
                ready.append(entry)
                absent.remove(key)
        if not ready:
            return False
        result = transfer.install(self, self.prefix, ready, copies, self.network)
        for entry in ready:
            key = entry["id"]
            if key in copies and key in result["rejected"]:
                self._reject(copies[key], result["rejected"][key])
            elif key not in result["left_out"]:
                self.board.remaining.remove(key)
                if key in copies:
                    self.cache.note_use(copies[key], entry)
                    self._say_received(copies[key])
        return bool(copies.keys() & result["rejected"].keys())

    def _say_received(self, copy: Copy) -> None:
        if not self.cache.is_of_this_run(copy) and self._is_first_to_say(copy.identity):
            self.say(f"{copy.record['id']} comes from the build cache {copy.place.name}")

    def _reject(self, copy: Copy, rejection: Json) -> None:
        if rejection["is_whole"] and self.cache.is_of_this_run(copy):
            # It passed these proofs on its builder just now, so a further shared build would do no better.
            self.board.alone.append(copy.record["id"])
            self.say(f"another node's build of {copy.record['id']} is not used here: {rejection['reason']}")
        else:
            self.cache.reject(copy, rejection["reason"])

    def _elect(self) -> bool:
        """Claim the first key that nobody else sees to. Returns False if that was published meanwhile."""
        board = self.board
        board.awaited = {}
        for entry in self.entries:
            key = entry["id"]
            if key not in board.remaining or _needs_any(entry, set(board.remaining)):
                continue
            if failure := board.settled_failure(key):
                raise RailyardError(f"{key} was not tried here, because it failed on two other nodes.\n{failure}")
            if key not in board.alone:
                if obstacle := self.build_hosts.responsible_for(key) or self._claim(key):
                    board.awaited[key] = obstacle
                    continue
                if self.cache.find(key):
                    self.claims.release(self.host)
                    return False
            board.building, board.awaited = {"entry": entry, "job": uuid.uuid4().hex}, {}
            break
        return True

    def _claim(self, key: str) -> str | None:
        """The token of the claim that is in the way."""
        claim = self.cache.in_home(partial(self.claims.take, entry_id=key, host=self.host))
        if not claim:
            return None
        if claim.record["run"] != play_run.identity()["run"] and self._is_first_to_say(claim.token):
            self.say(f"{key} is being built for another run, of {claim.record['owner']}")
        return claim.token

    def _finish(self) -> None:
        board = self.board
        if board.building:
            entry, later_batches = board.building["entry"], self._hosts("hosts") != self._hosts("batch")
            self._follow_build(board.building, [])
            is_wanted = self.cache.outlasts_the_run or later_batches or self._others_wait()
            if is_wanted and entry["id"] not in board.alone:
                transfer.collect(self, self.prefix, entry, self.cache)
            self.claims.release(self.host)
            board.remaining.remove(entry["id"])
            board.building = None
        elif board.stalled:
            self._wait()
        board.rounds += 1

    def _wait(self) -> None:
        """The end of a round waits for the play's own builders. This is for those of other controllers.

        It ends in any case, because their builder may wait for a fork, as this run's may wait for this one.
        """
        started = shown = time.monotonic()
        patience = min(_LONGEST_WAIT, PROGRESS_SECONDS * 2 ** (self.board.stalled - 1))
        while time.monotonic() - started < patience:
            if any(self._obstacle(key) != obstacle for key, obstacle in self.board.awaited.items()):
                return
            if time.monotonic() - shown >= PROGRESS_SECONDS:
                self.say(f"waiting for {', '.join(self.board.awaited)}")
                shown = time.monotonic()
            time.sleep(1)

    def _obstacle(self, key: str) -> str | None:
        claim = self.cache.in_home(partial(self.claims.holder, entry_id=key))
        return self.build_hosts.responsible_for(key) or (claim.token if claim else None)

    def _follow_build(self, building: Json, sources: list[Json], **wait: int) -> None:
        try:
            if sources:
                download(self, {"prefix": self.prefix, "sources": sources})
            self.follow("store_entry", {"prefix": self.prefix, "entries": [building["entry"]], **wait}, building["job"])
        except ModuleFailure as failure:
            self.board.report_failure(building["entry"]["id"], str(failure))
            raise

    def call(self, module: str, args: Json) -> Json:
        call = partial(super().call, module, args)
        is_watched = not self._task.check_mode and self.board.building and args.get("wait") is not None
        return self.watch.ask(call, args["wait"]) if is_watched else call()

    def _hang_up(self) -> None:
        self._connection._shell.tmpdir = None
        self._connection.reset()

    def _give_up(self) -> None:
        """Alone, a builder has as long to come back as any node. Other controllers may take its key at once."""
        self.claims.release(self.host)
        # While a round starts, not all hosts have said what they want.
        if self.board.building and (self._others_wait() or (self.phase == "start" and self._hosts("batch"))):
            key = self.board.building["entry"]["id"]
            raise _BuilderLostError(f"{self.host} stopped answering while it built {key}. Another node builds that.")

    def _others_wait(self) -> bool:
        building = self.board.building
        return bool(building and self.board.is_wanted(building["entry"]["id"], self._hosts("batch")))

    def _is_first_to_say(self, topic: str) -> bool:
        return play_run.claim(play_run.shared_directory("said") / fingerprint(topic), self.host) == self.host

    def _hosts(self, scope: str) -> list[str]:
        """The others that have not failed."""
        return [host for host in self.task_vars[f"ansible_play_{scope}"] if host != self.host]


def _needs_any(entry: Json, keys: set[str]) -> bool:
    return any(part["entry"] in keys for part in entry["dependencies"])
