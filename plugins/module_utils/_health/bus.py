"""The state of the PCI devices that matter, and of the way to them."""

from __future__ import annotations

import re
import struct

from .._base.records import Json
from .._probe.pci import DEVICES, route_to
from .._probe.reader import Reader

_EXTENDED_CAPABILITIES, _ACS = 0x100, 0x000D
_REDIRECTS = 0b1100  # P2P Request Redirect and P2P Completion Redirect


def probe_bus(reader: Reader, hardware: Json, quick: bool) -> Json:
    endpoints = [device["pci"] for device in [*hardware["gpus"], *hardware["nics"]]]
    routes = {a: route_to(reader, a) for a in [*endpoints, *hardware["nvswitches"], *hardware["nvlink_managers"]]}
    on_the_way = sorted({address for end in endpoints for address in [*routes[end][1], end]})
    bus: Json = {
        "routes": {address: {"root_bus": root, "bridges": list(above)} for address, (root, above) in routes.items()},
        "links": {address: link for address in on_the_way if (link := _link(reader, address))},
    }
    if not quick:
        has_list = reader.names("/sys/kernel/iommu_groups") is not None
        domains = {address: reader.value(f"{DEVICES}/{address}/iommu_group/type") for address in endpoints}
        bus["iommu"] = domains if has_list or any(domains.values()) else None
        bus["acs"] = {bridge: _redirects(reader, bridge) for bridge in _between_peers(hardware, routes)}
    return bus


def _link(reader: Reader, address: str) -> Json | None:
    """Speeds in GT/s, and widths. A function that has left the bus answers with all bits set: 63 or 255 lanes."""
    link: Json = {}
    for name in ("current_link_width", "max_link_width", "current_link_speed", "max_link_speed"):
        number = re.match(r"\d+(\.\d+)?", reader.value(f"{DEVICES}/{address}/{name}"))
        if not number and not link:
            return None
        link[name.replace("current_", "").replace("link_", "")] = float(number[0]) if number else 0
    return link


def _between_peers(hardware: Json, routes: dict[str, tuple[str, tuple[str, ...]]]) -> list[str]:
    """The bridges that traffic passes between a GPU and a NIC below one switch."""
    bridges: set[str] = set()
    for gpu in hardware["gpus"]:
        above_gpu = set(routes[gpu["pci"]][1])
        for above_nic in (set(routes[nic][1]) for nic in gpu["nics"]):
            if above_gpu & above_nic:
                bridges |= above_gpu ^ above_nic
    return sorted(bridges)


def _redirects(reader: Reader, address: str) -> bool | None:
    """None without root, who alone may read beyond the first 64 bytes."""
    space = reader.content(f"{DEVICES}/{address}/config") or b""
    if len(space) <= _EXTENDED_CAPABILITIES:
        return None
    offset, seen = _EXTENDED_CAPABILITIES, set()
    while _EXTENDED_CAPABILITIES <= offset <= len(space) - 8 and offset not in seen:
        seen.add(offset)
        header, _, control = struct.unpack_from("<IHH", space, offset)
        if header & 0xFFFF == _ACS:
            return bool(control & _REDIRECTS)
        offset = header >> 20 & ~3
    return False
