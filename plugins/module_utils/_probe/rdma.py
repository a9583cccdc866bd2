"""RDMA devices and their interfaces, once a driver has made them. Link state is left out, because it changes."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable

from .._base.records import Json
from .pci import ADDRESS, DEVICES
from .reader import Reader

RDMA_CLASS = "/sys/class/infiniband"


def rdma_devices(reader: Reader) -> list[Json]:
    """Those of physical functions. Virtual functions, subfunctions and software devices come and go with workloads."""
    devices = []
    for name in reader.names(RDMA_CLASS) or []:
        address = posixpath.basename(reader.link(f"{RDMA_CLASS}/{name}/device") or "")
        # An smi device is a second, management-only face of a NIC.
        if not ADDRESS.fullmatch(address) or reader.link(f"{DEVICES}/{address}/physfn") or name.startswith("smi"):
            continue
        numbers = sorted(int(port) for port in reader.names(f"{RDMA_CLASS}/{name}/ports") or [] if port.isdecimal())
        ports = [{"port": n, "link_layer": reader.value(f"{RDMA_CLASS}/{name}/ports/{n}/link_layer")} for n in numbers]
        interfaces = reader.names(f"{DEVICES}/{address}/net") or []
        devices.append({"name": name, "pci": address, "ports": ports, "interfaces": interfaces})
    return sorted(devices, key=lambda device: (device["pci"], device["name"]))


def roce_v2_gids(reader: Reader, port: str, indexes: Iterable[int]) -> dict[int, str]:
    """A port's GIDs by index, the best first: IPv4, then IPv6 that can be routed, then link-local."""
    gids = {index: reader.value(f"{port}/gids/{index}") for index in sorted(indexes)}
    usable = [
        (index, gid)
        for index, gid in gids.items()
        if gid.strip("0:") and "v2" in reader.value(f"{port}/gid_attrs/types/{index}")
    ]
    return dict(sorted(usable, key=lambda entry: (not entry[1].startswith("0000:"), entry[1].startswith("fe80"))))


def default_interface(reader: Reader) -> str | None:
    """The interface of the IPv4 default route with the lowest metric."""
    rows = (line.split() for line in (reader.text("/proc/net/route") or "").splitlines())
    routes = [(int(r[6]), r[0]) for r in rows if len(r) > 7 and r[1] == r[7] == "00000000" and r[6].isdecimal()]
    return min(routes)[1] if routes else None
