"""The state of RDMA ports, and of the verbs devices in front of them."""

from __future__ import annotations

import re

from .._base.records import Json
from .._probe.pci import DEVICES
from .._probe.rdma import RDMA_CLASS, roce_v2_gids
from .._probe.reader import Reader

_GID_ENTRIES = 16


def probe_ports(reader: Reader, hardware: Json, quick: bool) -> list[Json]:
    ports = []
    for device in hardware["rdma_devices"]:
        firmware = reader.value(f"{RDMA_CLASS}/{device['name']}/fw_ver")
        for index, port in enumerate(device["ports"]):
            path = f"{RDMA_CLASS}/{device['name']}/ports/{port['port']}"
            rate = re.match(r"\d+(\.\d+)?", reader.value(f"{path}/rate"))
            found = {
                **port,
                "device": device["name"],
                "pci": device["pci"],
                "firmware": firmware,
                "state": reader.value(f"{path}/state").rpartition(": ")[2],
                "physical": reader.value(f"{path}/phys_state").rpartition(": ")[2],
                "rate": float(rate[0]) if rate else 0,
            }
            if port["link_layer"] == "Ethernet" and device["interfaces"][index:] and not quick:
                interface = device["interfaces"][index]
                mtu = reader.value(f"{DEVICES}/{device['pci']}/net/{interface}/mtu")
                found.update(interface=interface, mtu=int(mtu) if mtu.isdecimal() else None, gid=_gid(reader, path))
            ports.append(found)
    return ports


def _gid(reader: Reader, port: str) -> int | None:
    """The index of the RoCE v2 GID that can be routed, IPv4 before IPv6. -1 if there is none."""
    if not reader.value(f"{port}/gids/0"):
        return None
    gids = roce_v2_gids(reader, port, range(_GID_ENTRIES))
    return next((index for index, gid in gids.items() if not gid.startswith("fe80")), -1)


def verbs_nodes(reader: Reader) -> dict[str, str]:
    """The device node of each RDMA device, whether or not it is in /dev."""
    paths = reader.glob("/sys/class/infiniband_verbs/uverbs*/ibdev")
    return {reader.value(path): f"/dev/infiniband/{path.split('/')[-2]}" for path in paths}
