"""Which GPUs and RDMA devices the container gets, and through which device nodes."""

from __future__ import annotations

import posixpath
import re
import shlex
from dataclasses import dataclass, field

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from .._planner.refusal import Problems

_KFD, _GDRCOPY, _CONNECTION_MANAGER = "/dev/kfd", "/dev/gdrdrv", "/dev/infiniband/rdma_cm"
_RUN_SITE = "Run site.yml, and reboot if it says so."


@dataclass
class Devices:
    gpus: list[Json] = field(default_factory=list)
    rdma: list[Json] = field(default_factory=list)  # name, pci, abi, and a kind where it is known
    nodes: list[str] = field(default_factory=list)
    cdi: list[str] = field(default_factory=list)


def choose_devices(host: str, wishes: Json, hardware: Json, survey: Json, warnings: list[str]) -> Devices:
    problems = Problems()
    allowed = _allowed_nodes(wishes["device_file"], survey)
    devices = Devices(_choose_gpus(host, wishes, hardware["gpus"], survey, allowed))
    has_all_gpus = len(devices.gpus) == len(hardware["gpus"])
    for vendor, add in (("amd", _add_amd), ("nvidia", _add_nvidia)):
        if gpus := [gpu for gpu in devices.gpus if gpu["vendor"] == vendor]:
            with problems.collected():
                add(host, devices, gpus, survey, allowed, has_all_gpus)
    nics = wishes["nics"] or ("all" if has_all_gpus or not devices.gpus else "nearest")
    with problems.collected():
        _add_rdma(host, devices, nics, hardware, survey, warnings)
    for path in wishes["devices"]:
        if not (found := _below(path, survey)):
            problems.add(f"{host} has no device {path}. Take it out of railyard_workload_devices.")
        devices.nodes += found
    problems.raise_any()
    devices.nodes = sorted(set(devices.nodes))
    is_limited = not has_all_gpus or nics != "all" or allowed is not None
    if wishes["privileged"] and is_limited:
        warnings.append("railyard_workload_privileged opens every device to the container, whichever were chosen.")
    return devices


def _below(path: str, survey: Json) -> list[str]:
    return [node for node in survey["nodes"] if path in (node, posixpath.dirname(node))]


def _allowed_nodes(path: str | None, survey: Json) -> list[str] | None:
    """A scheduler writes the file, as options for `docker run`. None where there is no file."""
    if survey["device_file"] is None:
        return None
    try:
        text = " ".join(shlex.split(survey["device_file"], comments=True))
    except ValueError:
        text = "?"
    flag = r"--device[= ](/dev/[\w./-]+)(?::\S+)?"
    if re.sub(flag, "", text).strip():
        raise RailyardError(f"{path} must hold only options like --device /dev/dri/renderD128. Correct it.")
    named = [posixpath.normpath(node) for node in re.findall(flag, text)]
    if absent := [node for node in named if not _below(node, survey)]:
        raise RailyardError(f"{path} names {', '.join(absent)}, which is no GPU's device on the node. Correct it.")
    return [node for path in named for node in _below(path, survey)]


def _choose_gpus(host: str, wishes: Json, present: list[Json], survey: Json, allowed: list[str] | None) -> list[Json]:
    if wishes["gpus"] == "none":
        return []
    if not present:
        raise RailyardError(f"{host} has no GPU. To start the container without one, set railyard_workload_gpus: none.")
    usable = [
        gpu
        for gpu in present
        if allowed is None or gpu["vendor"] != "amd" or set(allowed) & set(survey["render_nodes"].get(gpu["pci"], []))
    ]
    if not usable:
        raise RailyardError(f"{wishes['device_file']} allots none of the GPUs of {host}. Correct or remove the file.")
    if wishes["gpus"] == "all":
        return usable
    by_name = {name: gpu for number, gpu in enumerate(present) for name in (number, gpu["pci"]) if gpu in usable}
    if unknown := [str(name) for name in wishes["gpus"] if name not in by_name]:
        listed = ", ".join(f"{present.index(gpu)} ({gpu['pci']})" for gpu in usable)
        limit = f"{wishes['device_file']} allots" if usable != present else f"{host} has"
        raise RailyardError(f"railyard_workload_gpus has {', '.join(unknown)}, and {limit} only these GPUs: {listed}.")
    return [gpu for gpu in usable if any(by_name[name] is gpu for name in wishes["gpus"])]


def _add_amd(host: str, devices: Devices, gpus: list[Json], survey: Json, allowed: list[str] | None, _: bool) -> None:
    usable = set(survey["nodes"] if allowed is None else allowed)
    nodes = {gpu["pci"]: usable.intersection(survey["render_nodes"].get(gpu["pci"], [])) for gpu in gpus}
    lacking = [] if _KFD in survey["nodes"] else [_KFD]
    if lacking := lacking + [f"render node for the GPU {address}" for address in nodes if not nodes[address]]:
        raise RailyardError(f"{host} has no {lacking[0]}, so amdgpu does not drive its GPUs.\n{_RUN_SITE}")
    devices.nodes += [_KFD, *(node for found in nodes.values() for node in found)]


def _add_nvidia(host: str, devices: Devices, gpus: list[Json], survey: Json, _: object, has_all_gpus: bool) -> None:
    uuids = survey["nvidia_uuids"]
    if idle := [gpu["pci"] for gpu in gpus if gpu["driver"] != "nvidia"]:
        raise RailyardError(f"NVIDIA's driver does not drive the GPU {idle[0]} of {host}.\n{_RUN_SITE}")
    # CDI's numbers are NVML's, which need not follow the PCI bus.
    names = ["all"] if has_all_gpus else [uuids.get(gpu["pci"], gpu["pci"]) for gpu in gpus]
    if lacking := [name for name in names if name not in survey["cdi_devices"]]:
        raise RailyardError(
            f"No CDI file of {host} describes nvidia.com/gpu={lacking[0]}.\nRun site.yml with "
            "railyard_container_toolkit_enabled: true. If the file is out of date, restart nvidia-cdi-refresh.service."
        )
    if not survey["engine"]["reads_cdi"] and survey["engine"]["name"] == "podman":
        raise RailyardError(
            f"podman on {host} is too old for the CDI file through which NVIDIA's GPUs are given.\n"
            "Install podman 4.1 or later, or set railyard_workload_engine: docker."
        )
    if not survey["engine"]["reads_cdi"]:
        raise RailyardError(
            f"Docker on {host} does not read CDI files, through which NVIDIA's GPUs are given.\nUse Docker 25 or later "
            'with "features": {"cdi": true} in its daemon.json, or set railyard_workload_engine: podman.'
        )
    devices.cdi = [f"nvidia.com/gpu={name}" for name in names]
    devices.nodes += _below(_GDRCOPY, survey)


def _add_rdma(
    host: str, devices: Devices, wanted: str | list[str], hardware: Json, survey: Json, warnings: list[str]
) -> None:
    if wanted == "none":
        return
    kinds = {nic["pci"]: nic["kind"] for nic in hardware["nics"]}
    present = [
        {**device, "kind": kinds.get(device["pci"])}
        for device in survey["verbs"]
        if device["pci"] not in hardware["nvlink_managers"] and device["nodes"][0] in survey["nodes"]
    ]
    if isinstance(wanted, list):
        names = [device["name"] for device in present]
        if unknown := [name for name in wanted if name not in names]:
            raise RailyardError(
                f"railyard_workload_nics has {', '.join(unknown)}, and the RDMA devices of {host} are: "
                f"{', '.join(names) or 'none'}. Set it to some of them, or to all, nearest or none."
            )
        devices.rdma = [device for device in present if device["name"] in wanted]
    else:
        nics = set(kinds) if wanted == "all" else {address for gpu in devices.gpus for address in gpu["nics"]}
        devices.rdma = [device for device in present if wanted == "all" or device["pci"] in nics]
        # A bond has one device for all the functions of a card.
        cards = {device["pci"].rpartition(".")[0] for device in devices.rdma}
        idle = sorted(address for address in nics if address.rpartition(".")[0] not in cards)
        problem = f"These NICs of {host} have no RDMA device in /dev/infiniband: {', '.join(idle)}."
        if idle and not devices.rdma:
            raise RailyardError(f"{problem}\n{_RUN_SITE} To do without RDMA, set railyard_workload_nics: none.")
        warnings += [problem] if idle else []
    nodes = [node for device in devices.rdma for node in [*device["nodes"], _CONNECTION_MANAGER]]
    devices.nodes += [node for node in nodes if node in survey["nodes"]]
