"""The variables of the playbook upgrade."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from .._planner import spelling
from .._planner.options import Reader, option_reader

_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
# Slurm would take brackets and commas for a list of nodes.
_NODE_NAME = r"[A-Za-z0-9][\w.-]*"


@dataclass(frozen=True)
class Wishes:
    # All hosts must agree on these.
    batch: str = "10%"
    canary: list[str] = field(default_factory=list)
    # These are each node's own.
    scheduler: str | None = None
    drain_timeout: int = 3600
    upgrade_test: list[str] = field(default_factory=list)
    scheduler_node: str | None = None
    scheduler_host: str | None = None
    scheduler_path: str | None = None
    slurm_conf: str | None = None
    kubeconfig: str | None = None
    kube_context: str | None = None
    evict: list[str] | None = None

    @property
    def drains(self) -> bool:
        return self.scheduler not in (None, "none")

    def client_host(self, host: str) -> str:
        """Every Slurm node has scontrol, and few Kubernetes nodes have an administrator's kubectl."""
        return self.scheduler_host or ("localhost" if self.scheduler == "kubernetes" else host)

    def node_name(self, host: str) -> str:
        if self.scheduler_node:
            return self.scheduler_node
        is_address = re.fullmatch(r"[\d.]+", host)
        if not re.fullmatch(_NODE_NAME, host, re.ASCII) or (is_address and self.scheduler == "slurm"):
            raise RailyardError(
                f"{host} is no name of a node. Set railyard_scheduler_node to its name in the scheduler."
            )
        return host.partition(".")[0] if self.scheduler == "slurm" else host.lower()

    def drain_options(self, host: str) -> Json:
        options = {
            "scheduler": self.scheduler,
            "node": self.node_name(host),
            "path": self.scheduler_path,
            "slurm_conf": self.slurm_conf,
            "kubeconfig": self.kubeconfig,
            "context": self.kube_context,
            "evict": self.evict,
        }
        return {name: value for name, value in options.items() if value is not None}


def batch_size(batch: str, hosts: int) -> int:
    return max(1, hosts * int(batch[:-1]) // 100) if batch.endswith("%") else int(batch)


def in_words(seconds: int) -> str:
    names = {"d": "day", "h": "hour", "m": "minute", "s": "second"}
    unit = next((unit for unit, length in _SECONDS.items() if seconds and not seconds % length), "s")
    count = seconds // _SECONDS[unit]
    return f"{count} {names[unit]}{'s' * (count != 1)}"


def _batch(name: str, value: Any) -> str:
    match = re.fullmatch(r"0*([1-9]\d*) ?(%?)", spelling.text(name, value), re.ASCII)
    if not match or (match[2] and int(match[1]) > 100):
        raise RailyardError(f"{name} is '{value}'. Set it to a number of nodes, like 8, or a percentage, like 10%.")
    return match[1] + match[2]


def _duration(name: str, value: Any) -> int:
    written = spelling.text(name, value).lower().replace(" ", "")
    if not re.fullmatch(r"\d+|(\d+[dhms])+", written, re.ASCII):
        raise RailyardError(f"{name} is '{value}'. Set it to a number of seconds, or write it like 90m, 2h30m or 1d.")
    return sum(int(count) * _SECONDS[unit or "s"] for count, unit in re.findall(r"(\d+)([dhms]?)", written))


def _node_name(name: str, value: Any) -> str:
    node = spelling.text(name, value)
    if not re.fullmatch(_NODE_NAME, node, re.ASCII) or node.upper() == "ALL":
        raise RailyardError(f"{name} is '{node}'. Set it to the name of one node, in letters, digits and ._- only.")
    return node


def _path(name: str, value: Any) -> str:
    path = spelling.text(name, value)
    if not path.startswith(("/", "~")):
        raise RailyardError(f"{name} is '{path}'. Set it to an absolute path on the host where the client runs.")
    return path


def _kinds(name: str, value: Any) -> list[str]:
    kinds = [spelling.label(name, word) for word in spelling.words(name, value) if word.lower() != "none"]
    # A Deployment's pods belong to its ReplicaSet, and a CronJob's to a Job.
    return [{"deployment": "ReplicaSet", "cronjob": "Job"}.get(kind.lower(), kind) for kind in kinds]


ROLLOUT: dict[str, Reader] = {
    "batch": _batch,
    "canary": spelling.words,
    "scheduler": partial(spelling.choice, choices=("slurm", "kubernetes", "none")),
    "drain_timeout": _duration,
    "upgrade_test": option_reader({"kind": "command", "choices": None}),
    "scheduler_node": _node_name,
    "scheduler_host": spelling.text,
    "scheduler_path": _path,
    "slurm_conf": _path,
    "kubeconfig": _path,
    "kube_context": spelling.text,
    "evict": _kinds,
}
