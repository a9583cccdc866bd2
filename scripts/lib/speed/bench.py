"""What the rows share: nodes, timed playbooks, and the way results are printed."""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from support.nodes import Node

REPOSITORY = Path(__file__).resolve().parents[3]
IMAGE = "tools"


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float  # of ansible-playbook, its forks and their ssh clients
    output: str

    @property
    def changed(self) -> int:
        return sum(map(int, re.findall(r": ok=\d+\s+changed=(\d+)", self.output)))


@dataclass
class Bench:
    scratch: Path
    brief: bool
    missed: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        print(f"    {text}", flush=True)

    def result(self, row: str, figures: str, target: str, is_met: bool) -> None:
        verdict = "not judged" if self.brief else "met" if is_met else "MISSED"
        print(f"  {row}: {figures} ({target}: {verdict})", flush=True)
        self.missed += [row] * (verdict == "MISSED")

    def playbook(self, name: str, **play: Any) -> Path:
        path = self.scratch / f"{name}.yml"
        path.write_text(json.dumps([{"hosts": "gpu_nodes", **play}]))
        return path

    def planned(self, host: str) -> dict[str, Any]:
        return json.loads((self.scratch / "output" / f"{host}.plan.json").read_text())

    def play(
        self,
        playbook: object,
        nodes: list[Node],
        variables: dict[str, Any],
        *options: str,
        watch: Callable[[int], None] | None = None,
    ) -> Run:
        """Runs with the repository's ansible.cfg. `watch` is given the process's id again and again."""
        inventory, log = self.scratch / "inventory.json", self.scratch / "playbook.log"
        hosts = {node.name: node.inventory_vars() for node in nodes}
        places = {"railyard_output_dir": str(self.scratch / "output"), "railyard_cache": str(self.scratch / "cache")}
        inventory.write_text(json.dumps({"gpu_nodes": {"hosts": hosts, "vars": {**places, **variables}}}))
        command = [Path(sys.executable).with_name("ansible-playbook"), "-i", inventory, playbook, *options]
        with log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=REPOSITORY, env=self._environment(), **streams)
            while not (ended := os.wait4(process.pid, os.WNOHANG if watch else 0))[0]:
                watch(process.pid)
            seconds = time.perf_counter() - start
        _, process.returncode, usage = ended
        if process.returncode:
            raise RuntimeError(f"{playbook} failed:\n{log.read_text()[-6000:]}")
        return Run(seconds, usage.ru_utime + usage.ru_stime, log.read_text())

    def _environment(self) -> dict[str, str]:
        """The tests' Ansible is installed without bytecode. Compiling it at each start would flatter every ratio."""
        own = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
        return {**own, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(self.scratch / "bytecode")}


def cpu_seconds(node: Node) -> float:
    return int(subprocess.check_output(["podman", "stats", "--no-stream", "--format={{.CPUNano}}", node.name])) / 1e9


@contextlib.contextmanager
def new_nodes(count: int, tag: str | None = None) -> Iterator[list[Node]]:
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Node.start("benchmark", IMAGE, tag)) for _ in range(count)]


@contextlib.contextmanager
def image_of(node: Node) -> Iterator[str]:
    tag = f"localhost/{node.name}"
    node.sh("rm -r /run/node/sshd.pid")
    subprocess.run(["podman", "commit", "--quiet", node.name, tag], check=True, stdout=subprocess.DEVNULL)
    try:
        yield tag
    finally:
        subprocess.run(["podman", "rmi", tag], check=False, stdout=subprocess.DEVNULL)
