"""The RDMA ports that are to be measured, and the address at which other nodes reach this one."""

from __future__ import annotations

import contextlib
import fcntl
import posixpath
import socket
import struct

from .._base.errors import RailyardError
from .._base.records import Json
from .._fabric.rails import find_rails
from .._probe.pci import ADDRESS, DEVICES
from .._probe.rdma import RDMA_CLASS, roce_v2_gids
from .._probe.reader import Reader

_LOCAL_INTERFACES = ("lo", "docker", "virbr", "podman", "cni", "br-")
_SIOCGIFADDR = 0x8915


def rail_ports(reader: Reader, hardware: Json, named: list[str]) -> list[Json]:
    """Those that are named, else the rails, else every device: virtual functions and software devices are no rails."""
    present = reader.names(RDMA_CLASS) or []
    rails = find_rails(hardware)
    chosen = named or ([device["name"] for device in rails.devices] if rails else present)
    ports = []
    for word in chosen:
        name, _, wanted = word.partition(":")
        numbers = reader.names(f"{RDMA_CLASS}/{name}/ports") or []
        if named and (name not in present or (wanted and wanted not in numbers)):
            raise RailyardError(
                f"railyard_benchmark_rails has {word}, and the RDMA devices are: {', '.join(present) or 'none'}."
            )
        ports += [_port(reader, name, int(number), len(numbers)) for number in numbers if wanted in ("", number)]
    if named:
        return ports
    managers = hardware["nvlink_managers"]
    ports = [port for port in ports if port["pci"] not in managers and not port["device"].startswith("smi")]
    return sorted(ports, key=lambda port: (port["pci"] or "", port["device"], port["port"]))


def _port(reader: Reader, device: str, number: int, siblings: int) -> Json:
    path = f"{RDMA_CLASS}/{device}/ports/{number}"
    address = posixpath.basename(reader.link(f"{RDMA_CLASS}/{device}/device") or "")
    pci = address if ADDRESS.fullmatch(address) else None
    ids = [reader.value(f"{DEVICES}/{pci}/{name}").removeprefix("0x") for name in ("vendor", "device")] if pci else []
    layer = reader.value(f"{path}/link_layer")
    return {
        "name": device if siblings == 1 else f"{device}:{number}",
        "device": device,
        "port": number,
        "pci": pci,
        "model": ":".join(ids) or "software",
        "link_layer": layer,
        "is_iwarp": "RNIC" in reader.value(f"{RDMA_CLASS}/{device}/node_type"),
        "state": reader.value(f"{path}/state").rpartition(" ")[2],
        "gid": _roce_gid(reader, path) if layer == "Ethernet" else None,
        "cpus": _numbers(reader.value(f"{DEVICES}/{pci}/local_cpulist")) if pci else [],
    }


def _roce_gid(reader: Reader, port: str) -> int | None:
    return next(iter(roce_v2_gids(reader, port, map(int, reader.names(f"{port}/gids") or []))), None)


def _numbers(ranges: str) -> list[int]:
    bounds = [part.split("-") for part in ranges.split(",") if part]
    return [number for ends in bounds for number in range(int(ends[0]), int(ends[-1]) + 1)]


def interface_addresses() -> dict[str, str | None]:
    """Each interface, with its first IPv4 address."""
    addresses: dict[str, str | None] = {}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        for _, name in socket.if_nameindex():
            addresses[name] = None
            with contextlib.suppress(OSError):
                reply = fcntl.ioctl(handle, _SIOCGIFADDR, struct.pack("256s", name.encode()))
                addresses[name] = socket.inet_ntoa(reply[20:24])
    return addresses


def front_end(addresses: dict[str, str | None], hardware: Json, given: str | None) -> Json:
    """The default route's interface, else one that is no rail's: a rail may reach only the same rail of others."""
    if given:
        with contextlib.suppress(OSError):
            resolved = socket.gethostbyname(given)
            owners = [name for name, address in addresses.items() if address == resolved and name != "lo"]
            return {"address": given, "interface": owners[0] if owners else None}
        return {"address": given, "interface": None}
    of_rails = {name for device in hardware["rdma_devices"] for name in device["interfaces"]}
    usable = [
        name
        for name, address in addresses.items()
        if address and (name == hardware["default_interface"] or not name.startswith(_LOCAL_INTERFACES))
    ]
    best = min(usable, key=lambda name: (name != hardware["default_interface"], name in of_rails), default=None)
    return {"address": addresses[best] if best else None, "interface": best}
