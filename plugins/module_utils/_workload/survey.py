"""What a container could be given on this node: its engine, device nodes, groups and CDI devices. Reads only."""

from __future__ import annotations

import contextlib
import grp
import json
import os
import posixpath
import re
import stat
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import telling_lines
from .._base.records import Json
from .._probe.reader import Reader
from .engine import ENGINES, Engine, find_program

_NODES = ("/dev/kfd", "/dev/gdrdrv", "/dev/dri/*", "/dev/infiniband/*")
_CDI_DIRECTORIES = ("/etc/cdi", "/var/run/cdi")
# NVIDIA's file needs podman 4.1, and Ubuntu 22.04 has 3.4.
_BEFORE_CDI = re.compile(r"version ([0-3]|4\.0)\.")


def require_writable(prefix: Path) -> None:
    """The jobs keep their state and their logs there."""
    if not os.access(next(filter(os.path.exists, [prefix, *prefix.parents])), os.W_OK):
        raise RailyardError(f"Cannot write to {prefix}. Set railyard_prefix to a directory of yours, like ~/railyard.")


def survey_engine(wanted: str | None) -> Json:
    name = wanted or next(filter(find_program, ENGINES), None)
    if not name:
        raise RailyardError(
            "The node has neither podman nor Docker. Install one, or run site.yml with "
            "railyard_container_toolkit_engine: podman."
        )
    engine = Engine(name)
    said = engine.run("--version")
    # The package podman-docker installs podman under Docker's name.
    if engine.is_podman or said.startswith("podman"):
        return {"name": "podman", "rootless": os.geteuid() != 0, "reads_cdi": not _BEFORE_CDI.search(said)}
    done = engine.attempt(["info", "--format={{json .}}"])
    info = json.loads(done.stdout) if done.stdout.startswith("{") else {}
    if done.returncode or info.get("ServerErrors"):
        said = telling_lines("\n".join(info.get("ServerErrors") or [done.stderr]))
        raise RailyardError(f"Docker does not answer:\n{said}\nStart it, or set railyard_workload_engine: podman.")
    is_rootless = "name=rootless" in (info.get("SecurityOptions") or [])
    return {"name": "docker", "rootless": is_rootless, "reads_cdi": bool(info.get("CDISpecDirs"))}


def survey_devices(reader: Reader, device_file: str | None) -> Json:
    allotted = reader.text(device_file) if device_file else None
    if allotted is None and device_file and reader.exists(device_file):
        raise RailyardError(f"{device_file} says which GPUs may be used, and cannot be read. Correct or remove it.")
    return {
        "device_file": allotted,
        "render_nodes": _render_nodes(reader),
        "nvidia_uuids": {
            path.split("/")[-2].lower(): match[1]
            for path in reader.glob("/proc/driver/nvidia/gpus/*/information")
            if (match := re.search(r"(?m)^GPU UUID:\s*(GPU-[0-9a-f-]+)$", reader.text(path) or ""))
        },
        "cdi_devices": _cdi_devices(reader),
        "verbs": _verbs_devices(reader),
    }


def survey_files(reader: Reader, devices: list[str], paths: list[str], groups: list[str]) -> Json:
    """`devices` and `paths` are those that the variables name. A directory of devices stands for what is in it."""
    named = [below for path in devices for below in [path, *(f"{path}/{name}" for name in reader.names(path) or [])]]
    nodes, numbers = {}, {}
    for path in [*(path for pattern in _NODES for path in reader.glob(pattern)), *named]:
        with contextlib.suppress(OSError):
            status = os.stat(path)
            if stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode):
                nodes[path] = {"group": status.st_gid, "number": status.st_rdev}
    for name in groups:
        with contextlib.suppress(KeyError):
            numbers[name] = grp.getgrnam(name).gr_gid
    return {"nodes": nodes, "paths": [path for path in paths if os.path.exists(path)], "groups": numbers}


def _render_nodes(reader: Reader) -> dict[str, list[str]]:
    """By PCI address. The further partitions of an Instinct GPU are not below it in sysfs, and only KFD places them."""
    found: dict[str, set[str]] = {}
    for path in reader.glob("/sys/bus/pci/devices/*/drm/renderD*"):
        found.setdefault(path.split("/")[-3], set()).add(f"/dev/dri/{posixpath.basename(path)}")
    for path in reader.glob("/sys/class/kfd/kfd/topology/nodes/*/properties"):
        fields = {name: int(value) for name, value in re.findall(r"(?m)^(\w+) (\d+)$", reader.text(path) or "")}
        if minor := fields.get("drm_render_minor"):
            node, place = f"/dev/dri/renderD{minor}", fields.get("location_id", 0)
            # A partition's number stands where the function's would.
            address = f"{fields.get('domain', 0):04x}:{place >> 8 & 0xFF:02x}:{place >> 3 & 0x1F:02x}.0"
            if not any(node in nodes for nodes in found.values()):
                found.setdefault(address, set()).add(node)
    return {address: sorted(nodes) for address, nodes in found.items()}


def _cdi_devices(reader: Reader) -> list[str]:
    """NVIDIA's, from JSON or YAML. The node may have no YAML parser, and only devices have a `name`."""
    files = [path for at in _CDI_DIRECTORIES for path in reader.glob(f"{at}/*") if path.endswith((".json", ".yaml"))]
    texts = [reader.text(path) or "" for path in files]
    ours = [text for text in texts if re.search(r"""\bkind"?:\s*["']?nvidia\.com/gpu\b""", text)]
    return sorted({name for text in ours for name in re.findall(r"""\bname"?:\s*["']?([\w:.-]+)""", text)})


def _verbs_devices(reader: Reader) -> list[Json]:
    datagram_nodes = {path: reader.value(f"{path}/ibdev") for path in reader.glob("/sys/class/infiniband_mad/umad*")}
    devices = []
    for path in reader.glob("/sys/class/infiniband_verbs/uverbs*"):
        name = reader.value(f"{path}/ibdev")
        function = f"/sys/class/infiniband/{name}/device"
        nodes = [path, *(other for other, owner in datagram_nodes.items() if owner == name)]
        devices.append(
            {
                "name": name,
                "pci": posixpath.basename(reader.link(function) or ""),
                "abi": reader.value(f"{path}/abi_version"),
                "nodes": [f"/dev/infiniband/{posixpath.basename(node)}" for node in nodes],
            }
        )
    return sorted(devices, key=lambda device: (device["pci"], device["name"]))
