"""What jobs are given: device nodes, and the limits of the daemons that start them."""

from __future__ import annotations

import re

from .._base.records import Json
from .._probe.reader import Reader
from .tools import Tools

_NODES = (
    "/dev/nvidiactl",
    "/dev/nvidia[0-9]*",
    "/dev/nvidia-uvm",
    "/dev/gdrdrv",
    "/dev/kfd",
    "/dev/dri/renderD*",
    "/dev/infiniband/uverbs*",
    "/dev/infiniband/rdma_cm",
)
# The kernel keeps 15 characters of a name.
_DAEMONS = r"^(?:slurmd|pbs_mom|containerd|dockerd|crio|nv-fabricmanage|nvidia-imex)$"


def device_nodes(reader: Reader) -> dict[str, Json]:
    return {path: found for pattern in _NODES for path in reader.glob(pattern) if (found := reader.access(path))}


def job_user(reader: Reader, tools: Tools, name: str | None) -> Json | None:
    """The named user, else this process's unless it is root. With no `uid`, the name is unknown to the node."""
    if name:
        done = tools.run(tools.find("id"), "--", name)
        numbers = [int(number) for number in re.findall(r"[=,](\d+)", done["output"])] if done else []
        return done and {"name": name, "uid": None if done["status"] else numbers[0], "groups": numbers[1:]}
    ids = dict(
        line.split(":")
        for line in reader.extract("/proc/self/status", r"^(?:[UG]id:(?:\t\d+){4}|Groups:[\d\t ]*)$") or []
    )
    uid, gid = (ids.get(key, "0 0").split()[1] for key in ("Uid", "Gid"))
    groups = [int(number) for number in [gid, *ids.get("Groups", "").split()]]
    return {"name": None, "uid": int(uid), "groups": groups} if int(uid) else None


def group_names(reader: Reader, nodes: dict[str, Json]) -> dict[str, str]:
    gids = "|".join(sorted({str(node["gid"]) for node in nodes.values()}))
    lines = reader.extract("/etc/group", rf"^[^:\n]+:[x*!]?:(?:{gids}):") if gids else None
    return {line.split(":")[2]: line.split(":")[0] for line in lines or []}


def daemons(reader: Reader) -> list[Json]:
    """Each with its soft limit on locked memory: a number of bytes, "unlimited", or None if it cannot be read."""
    found = []
    for pid in filter(str.isdecimal, reader.names("/proc") or []):
        for name in reader.extract(f"/proc/{pid}/comm", _DAEMONS) or []:
            limit = reader.extract(f"/proc/{pid}/limits", r"^Max locked memory +\w+")
            found.append({"name": name, "pid": int(pid), "memlock": limit[0].split()[-1] if limit else None})
    return found
