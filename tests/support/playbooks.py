"""Runs the real ansible-playbook against test nodes, and serves files to them."""

from __future__ import annotations

import atexit
import base64
import contextlib
import functools
import http.server
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass(repr=False)
class Result:
    rc: int
    output: str
    trace: str
    output_dir: Path

    def __repr__(self):
        return f"<ansible-playbook exited with {self.rc}>"

    @property
    def text(self):
        """The output on one line, because Ansible wraps long messages."""
        return " ".join(self.output.split())

    def changed(self, host):
        recap = re.findall(rf"(?m)^{re.escape(host)}\s+: ok=\d+\s+changed=(\d+)", self.output)
        assert recap, f"the recap does not name {host}"
        return int(recap[-1])

    def failure(self, host):
        """What the host's first failed task said, on one line."""
        found = re.search(rf"(?m)^fatal: \[{re.escape(host)}\].*\n(?: .*\n|\n)*", self.output)
        assert found, f"{host} did not fail"
        return " ".join(found[0].split())

    def actions(self, host):
        return {component["name"]: component["action"] for component in self.plan(host)["components"]}

    def plan(self, host):
        return json.loads((self.output_dir / f"{host}.plan.json").read_text())

    def findings(self, host):
        return json.loads((self.output_dir / f"{host}.verify.json").read_text())["findings"]

    @property
    def module_calls(self):
        """The modules that were executed, in order, over all hosts."""
        return re.findall(r"(?m)Using module file \S*/(\w+)\.py$", self.trace)

    @property
    def ssh_commands(self):
        """Every command sent over SSH: one for each module, and those of `raw` tasks and Python's discovery."""
        return re.findall(r"(?m)SSH: EXEC ssh (.*)$", self.trace)


class Run:
    """A playbook that is still running. As a context manager, it does not outlive a failed test."""

    def __init__(self, command, cwd, env, scratch):
        self._scratch = scratch
        with open(scratch / "output.log", "w") as log:
            self._process = subprocess.Popen(
                command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )

    @property
    def process_id(self):
        return self._process.pid

    @property
    def output(self):
        return (self._scratch / "output.log").read_text(errors="replace")

    def wait_for(self, text, timeout=300):
        deadline = time.monotonic() + timeout
        while True:
            over = self._process.poll() is not None or time.monotonic() > deadline
            if text in " ".join(self.output.split()):
                return
            assert not over, f"the playbook never said {text!r}:\n{self.output}"
            time.sleep(0.1)

    def kill(self, number=signal.SIGKILL):
        """Signal the controller and its workers, as a terminal would."""
        if self._process.poll() is None:
            os.killpg(self._process.pid, number)

    def finish(self, timeout=1200):
        try:
            rc = self._process.wait(timeout)
        finally:
            self.kill()
            print(self.output)  # pytest shows this when the test fails
        trace = self._scratch / "trace.log"
        return Result(rc, self.output, trace.read_text() if trace.exists() else "", self._scratch / "output")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._process.wait()


def start_playbook(playbook, hosts, variables=None, *args, cwd=REPOSITORY, env=None, ansible_bin=None):
    """`hosts` become the group gpu_nodes. Its `variables` are a dictionary, or YAML as a person would type it."""
    scratch = Path(tempfile.mkdtemp(prefix="railyard-run-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    typed = textwrap.dedent(variables) if isinstance(variables, str) else json.dumps(variables or {})
    (scratch / "inventory.yml").write_text(
        f"all:\n  vars: {json.dumps({'railyard_output_dir': str(scratch / 'output')})}\n"
        f"gpu_nodes:\n  hosts: {json.dumps(hosts)}\n  vars:\n{textwrap.indent(typed, '    ')}\n"
    )
    program = Path(ansible_bin or Path(sys.executable).parent)
    environment = {
        # Molecule's settings, or a developer's, would hide those of the directory that the test runs in.
        **{name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")},
        "ANSIBLE_INJECT_FACT_VARS": "false",
        "ANSIBLE_NOCOLOR": "true",
        # The detail goes to a log, so that the output stays what a user sees.
        "ANSIBLE_LOG_PATH": str(scratch / "trace.log"),
        "ANSIBLE_LOG_VERBOSITY": "3",
        "PYTHONUNBUFFERED": "1",
        # Each run has a build cache of its own, unless the test names one.
        "XDG_CACHE_HOME": str(scratch / "cache"),
        **{name: str(value) for name, value in (env or {}).items()},
    }
    command = [program / "ansible-playbook" if program.is_dir() else program, "-i", scratch / "inventory.yml"]
    return Run([*command, playbook, *args], cwd, environment, scratch)


def run_playbook(playbook, hosts, variables=None, *args, **options):
    return start_playbook(playbook, hosts, variables, *args, **options).finish()


def run_on(node, variables, *args, playbook="site.yml", user="root", succeeds=True, **options):
    """Run on one node, whose name in the inventory is `node`, and check the outcome."""
    result = run_playbook(playbook, {"node": node.inventory_vars(user)}, variables, *args, **options)
    assert (result.rc == 0) == succeeds, f"the playbook exited with {result.rc}"
    assert "Traceback" not in result.output
    return result


class Served(NamedTuple):
    url: str
    requests: list[str]


@contextlib.contextmanager
def serve(directory, login=None):
    """Serve a directory on the loopback interface, which the nodes share. A `login` is `user:password`."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            requests.append(self.path)
            if login and self.headers["Authorization"] != f"Basic {base64.b64encode(login.encode()).decode()}":
                # git sends its password only in answer to this header.
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="tests"')
                return self.end_headers()
            return super().send_head()

        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=str(directory))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Served(f"http://127.0.0.1:{server.server_port}", requests)
        finally:
            server.shutdown()
