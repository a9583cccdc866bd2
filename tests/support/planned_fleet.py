"""The evidence of many nodes, made from the stand-in hardware trees."""

import uuid

from .planning import Planner

NODE_KINDS = [("p5.48xlarge", "ubuntu:24.04"), ("hgx-h100", "rocky:9.6"), ("mi300x", "ubuntu:24.04")]


def evidence_of_kind(node_type, system):
    """A new server, with as many packages as a cloud image has."""
    packages = {f"package{number:03}": "1.0-1" for number in range(700)}
    return {**Planner(node_type, system, packages).evidence, "python": {"version": "3.12", "pip": False}}


def individual(evidence, number, free_mb=500_000):
    """With all that differs between identical nodes."""
    boot, state = str(uuid.UUID(int=number + 1)), evidence["state"]
    space = {"device": 2049 + number % 3, "free_mb": free_mb + number * 37 % 1000}
    system = {
        name: {**receipt, "boot_id": boot if receipt["boot_id"] == evidence["kernel"]["boot_id"] else f"before {boot}"}
        for name, receipt in state["system"].items()
    }
    return {
        **evidence,
        "kernel": {**evidence["kernel"], "boot_id": boot},
        "space": {"prefix": space, "system": space},
        "state": {**state, "system": system},
        "health": {"daemons": [{"name": "sshd", "pid": 1000 + number}], "ports": [{"guid": f"{number:016x}"}]},
    }
