"""Hardware that an inventory describes: node types in railyard_hardware, and PCI IDs in railyard_devices."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from ...module_utils._probe.node_types import NODE_TYPES
from ...module_utils._probe.pci_ids import KNOWN_DEVICES, NIC_DRIVERS
from .._catalog.recipe import validated
from . import spelling

_MODELS = {device["model"]: device["arch"] for device in KNOWN_DEVICES.values() if "model" in device}
_NIC_KINDS = list(NIC_DRIVERS.values())
_DESCRIPTION: Json = {
    "gpu": {},
    "arch": {},
    "nic": {},
    **{name: {"type": "int", "default": 1} for name in ("gpus", "nics")},
    **{name: {"type": "int", "default": 0} for name in ("nvswitches", "nvlink_managers")},
}


def read_hardware(name: str, value: Any) -> list[Json]:
    """One inventory for each node type or description, in the form that the probe gives."""
    value = spelling.structure(value)
    items = value if isinstance(value, list) else [value] if isinstance(value, Mapping) else spelling.words(name, value)
    return [
        _inventory(
            name, dict(item if isinstance(item, Mapping) else NODE_TYPES[spelling.choice(name, item, NODE_TYPES)])
        )
        for item in items
    ]


def _inventory(name: str, description: Json) -> Json:
    node = validated(_DESCRIPTION, description, name)
    if "gpus" in map(str.lower, description) and node["gpus"] and not (node["gpu"] or node["arch"]):
        raise RailyardError(f"{name} counts GPUs and does not say which. Add a `gpu`, such as H100.")
    if any(isinstance(count, int) and count < 0 for count in node.values()):
        raise RailyardError(f"{name} has a negative count. Correct it.")
    gpus: list[Json] = []
    nics: list[Json] = []
    if node["arch"] or node["gpu"]:
        model = node["gpu"] if node["arch"] else spelling.choice(f"{name}.gpu (with no arch)", node["gpu"], _MODELS)
        arch = spelling.gpu_target(f"{name}.arch", node["arch"] or _MODELS[model])
        vendor = "amd" if arch.startswith("gfx") else "nvidia"
        gpus = [{"pci": None, "vendor": vendor, "model": model or arch, "arch": arch, "nics": []}] * node["gpus"]
    if node["nic"]:
        nics = [{"pci": None, "kind": spelling.choice(f"{name}.nic", node["nic"], _NIC_KINDS)}] * node["nics"]
    return {"gpus": gpus, "nics": nics, **{key: [None] * node[key] for key in ("nvswitches", "nvlink_managers")}}


def read_devices(name: str, value: Any) -> Json:
    devices = {}
    for written, entry in spelling.mapping(name, value).items():
        pci_id, where = written.strip().lower().replace("0x", ""), f"{name}.{written}"
        device = validated({"model": {}, "arch": {}, "kind": {}}, entry, where)
        if not re.fullmatch(r"[0-9a-f]{4}:[0-9a-f]{4}", pci_id) or bool(device["arch"]) == bool(device["kind"]):
            raise RailyardError(
                f'{where} is not valid. Write "10de:2330": {{model: H100, arch: sm_90}} for a GPU, '
                'or "15b3:1021": {kind: mlx5} for a NIC.'
            )
        if device["kind"]:
            devices[pci_id] = {"kind": spelling.choice(f"{where}.kind", device["kind"], [*_NIC_KINDS, "ignore"])}
        else:
            devices[pci_id] = {"model": device["model"] or pci_id, "arch": spelling.gpu_target(where, device["arch"])}
    return devices
