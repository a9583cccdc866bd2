"""The base of the action plugins: settings, plain errors, and jobs that are followed across dropped connections."""

from __future__ import annotations

import json
import re
import shlex
import time
import uuid
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json, fingerprint, write_atomically
from ...module_utils._probe.evidence import collect_evidence
from ...module_utils._probe.kernel import boot_id
from ...module_utils._probe.reader import TreeReader
from ...module_utils._snapshot.capture import capture
from ...module_utils._snapshot.replay import open_root
from .._cache.cache import known_source
from .._catalog.catalog import preload
from .._image.cache import Cache
from .._planner import spelling
from .._planner.plan import probe_request
from .._planner.settings import Settings, read_settings
from . import play_run
from .local_files import LocalFiles
from .programs import checker_fingerprint
from .shell_reader import collect_by_shell

PROGRESS_SECONDS = 20
RECONNECT_SECONDS = 600

# Ansible imports an action once, and then forks for each host and task. Every fork would read these again.
preload()
checker_fingerprint()


class ModuleFailure(RailyardError):
    def __init__(self, result: Json) -> None:
        details = [result.get(key) for key in ("msg", "module_stderr", "module_stdout")]
        super().__init__("\n".join(str(detail) for detail in details if detail))
        self.result = result


class RailyardAction(ActionBase):
    def run(self, tmp: None = None, task_vars: Json | None = None) -> Json:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        self.host = str(self.task_vars["inventory_hostname"])
        try:
            return self.act(plain(self._task.args))
        except RailyardError as error:
            return {"failed": True, "msg": str(error)}
        except AnsibleConnectionFailure as error:
            # `rescue` does not see an unreachable host, and a rollout must answer for it.
            if not self.task_vars.get("_railyard_rollout"):
                raise
            self._connection._shell.tmpdir = None
            return {"failed": True, "msg": f"The host is unreachable. {error.message}"}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    @abstractmethod
    def act(self, args: Json) -> Json:
        """Return the task's result, or raise a RailyardError."""

    def settings(self) -> Settings:
        variables = {}
        for name in [name for name in self.task_vars if name.lower().startswith("railyard_")]:
            try:
                variables[name] = plain(self._templar.template(self.task_vars[name]))
            except AnsibleError as error:
                raise RailyardError(f"{name} cannot be evaluated: {error.message}") from error
        settings = read_settings(variables)
        settings = settings.relocking() if self.task_vars.get("_railyard_locking") else settings
        local_files = LocalFiles(play_run.shared_directory("files"), {**settings.image, "sysroot": settings.sysroot})
        settings = replace(settings, run=play_run.identity()["run"], local_file=local_files)
        settings = replace(settings, known_source=known_source(settings))
        return settings.as_image() if self.task_vars.get("_railyard_image") else settings

    def call(self, module: str, args: Json) -> Json:
        result = self._execute_module(f"railyard.gpu.{module}", args, task_vars=self.task_vars)
        if result.get("failed"):
            raise ModuleFailure(result)
        return dict(result)

    def becomes(self, settings: Settings, is_root: bool) -> bool:
        """Whether the tasks that change the node must use become."""
        return bool(self._task.become or self._connection.become or (settings.system_changes and not is_root))

    def may_reboot(self, evidence: Json) -> bool:
        # A chroot may have no /proc, and so no boot to compare.
        if is_controller := evidence["kernel"]["boot_id"] in ("", boot_id(TreeReader())):
            self.say("not rebooting, because the controller runs on this same kernel")
        return not is_controller

    def located(self, settings: Settings, known: str | None = None) -> Settings:
        """With a prefix below ~ as a full path. `known` is where an earlier task found it."""
        if not settings.prefix.startswith("~"):
            return settings
        prefix = _open_sysroot(settings)[1].get("prefix") if settings.sysroot else known or self.home(settings.prefix)
        return replace(settings, prefix=spelling.directory("railyard_prefix", prefix)) if prefix else settings

    def probe(self, settings: Settings, contents: bool = False, health: bool = False) -> Json:
        """`contents` adds what a bill of materials needs, and `health` what the checks need."""
        evidence = self._read(settings, {**probe_request(settings, health), "contents": contents}, collect_evidence)
        if not settings.for_image:
            return evidence
        # An image must not depend on the devices of the machine that builds it.
        hardware: Json = {key: [] if isinstance(value, list) else value for key, value in evidence["hardware"].items()}
        return {**evidence, "hardware": {**hardware, "default_interface": None}}

    def capture(self, settings: Settings) -> Json:
        return self._read(settings, {**probe_request(settings, True), "contents": True, "capture": True}, capture)

    def _read(self, settings: Settings, request: Json, collect: Callable[..., Json]) -> Json:
        if settings.sysroot:
            reader, manifest = _open_sysroot(settings)
            return collect(reader, request, manifest.get("python"))
        try:
            return dict(plain(self.call("probe", request)["evidence"]))
        except ModuleFailure as failure:
            if failure.result.get("rc") != 127 or self.shell("command -v python3 || true").strip():
                raise
        return collect_by_shell(self.shell, request, collect)

    def shell(self, script: str) -> str:
        return str(self._low_level_execute_command(f"sh -c {shlex.quote(script)}")["stdout"])

    def home(self, path: str) -> str:
        """The shell of the user that tasks run as knows best where ~ is."""
        user, _, rest = path.partition("/")
        return f"{self.shell(f'echo {user}').split()[-1]}/{rest}"

    def follow(self, module: str, args: Json, job: str | None = None) -> Json:
        """Ask after a job until it ends. It runs on without us, so a lost connection is only a reason to ask again."""
        run = play_run.identity()["run"] if self.lease_marker().exists() else None
        args = {"wait": PROGRESS_SECONDS, "job": job or uuid.uuid4().hex, "run": run, **args}
        if self._connection.transport == "railyard.gpu.buildah":
            return self._wait_in_container(module, args)
        answered = time.monotonic()
        while True:
            try:
                result = self.call(module, args)
            except (AnsibleConnectionFailure, ModuleFailure) as error:
                if not _is_lost_connection(error) or time.monotonic() - answered > RECONNECT_SECONDS:
                    raise
                self.say("the connection was lost; the work goes on, reconnecting")
                self._connection._shell.tmpdir = None
                time.sleep(3)
                continue
            if result["finished"] or args["wait"] != PROGRESS_SECONDS:
                return result
            answered = time.monotonic()
            self.say(result["progress"])

    def _wait_in_container(self, module: str, args: Json) -> Json:
        """A job would end with the `buildah run` that started it, so one call sees it through."""
        settings = self.settings()
        cache, prefix = Cache(settings.image), args.get("prefix", settings.prefix)
        self._connection.while_waiting = lambda: self.say(cache.progress(prefix, settings.prefix))
        try:
            return self.call(module, {**args, "wait": None})
        except ModuleFailure as failure:
            message = re.sub(
                r"(/\S+\.log) on the node", lambda log: str(cache.outside(log[1], settings.prefix)), str(failure)
            )
            raise ModuleFailure({"msg": message}) from failure

    def send(self, path: object, name: str) -> str:
        """Copy a file of the controller to the node, for as long as this action runs."""
        if self._connection._shell.tmpdir is None:
            self._make_tmp_path()
        directory = self._connection._shell.tmpdir
        remote = self._transfer_file(str(path), self._connection._shell.join_path(directory, name))
        self._fixup_perms2((directory, remote), execute=False)
        return str(remote)

    def lease_marker(self) -> Path:
        """Exists while this run holds the host's lease."""
        return play_run.shared_directory("leases") / fingerprint(self.host)

    def say(self, text: str) -> None:
        Display().display(f"{self.host}: {text}")

    def say_once(self, what: str, text: str) -> None:
        """Keep the output of a fleet short: a host whose text another has shown only names that host."""
        first = play_run.claim(play_run.shared_directory("shown") / fingerprint(text), self.host)
        self.say(text if first == self.host else f"the same {what} as {first}")

    def output_path(self, settings: Settings, kind: str) -> Path:
        return Path(settings.output_dir).expanduser() / f"{quote(self.host, safe=':@')}.{kind}.json"

    def write_output(self, settings: Settings, kind: str, document: Json) -> Path:
        path = self.output_path(settings, kind)
        try:
            write_atomically(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
        except OSError as error:
            raise RailyardError(f"Cannot write {path}: {error.strerror}. Set railyard_output_dir.") from error
        return path


def plain(value: Any) -> Any:
    """Ansible's tagged strings and lazy containers as ordinary data."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return json.loads(json.dumps(value, default=str))


def _open_sysroot(settings: Settings) -> tuple[TreeReader, Json]:
    root = Path(settings.sysroot or "").expanduser()
    if not root.is_dir():
        raise RailyardError(f"railyard_sysroot is {root}, which is no directory on the controller.")
    return open_root(str(root))


def _is_lost_connection(error: Exception) -> bool:
    return not isinstance(error, ModuleFailure) or error.result.get("rc") == 255
