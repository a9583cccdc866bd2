"""Each node type, with no variables, on each platform. The tables are written from the vendors' documents."""

from typing import NamedTuple

import pytest
from support.planning import Planner, files_of
from support.trees import NODES

UBUNTU, DEBIAN, EL = ("ubuntu:22.04", "ubuntu:24.04"), ("debian:12", "debian:13"), ("rhel:9.6", "rocky:9.6")
AMAZON = "amzn:2023"
SYSTEMS = [*UBUNTU, *DEBIAN, *EL, AMAZON]
# NVIDIA's and AMD's name for each.
DISTRO = dict(zip(SYSTEMS, ["ubuntu2204", "ubuntu2404", "debian12", "debian13", "rhel9", "rhel9", "amzn2023"]))
SUITE = dict(zip([*UBUNTU, *DEBIAN], ["jammy", "noble", "jammy", "noble"]))
DOCA = dict(zip([*UBUNTU, *EL], ["ubuntu22.04", "ubuntu24.04", "rhel9", "rhel9"]))
EFA = dict(
    zip(SYSTEMS, ["UBUNTU2204", "UBUNTU2404", "DEBIAN12", "DEBIAN13", "ROCKYLINUX9", "ROCKYLINUX9", "ALINUX2023"])
)
CUDA_KEY = {
    **dict.fromkeys([*UBUNTU, "debian:12"], ("3bf863cc.pub", "EB693B3035CD5710E231E123A4B469963BF863CC")),
    "debian:13": ("8793F200.pub", "02182E60104FCDC26EAE1B8597A5D4CB8793F200"),
    **dict.fromkeys([*EL, AMAZON], ("D42D0685.pub", "610C7B14E068A878070DA4E99CD0A493D42D0685")),
}


class Nvidia(NamedTuple):
    nic: str
    fabric: str
    branch: str = "620"
    cuda: str = "13.5"
    arm: bool = False


NVIDIA = {
    "p4d.24xlarge": Nvidia("efa", "fabric_manager"),
    "p5.48xlarge": Nvidia("efa", "fabric_manager"),
    "p5en.48xlarge": Nvidia("efa", "fabric_manager"),
    "p6-b200.48xlarge": Nvidia("efa", "fabric_manager nvlsm"),
    "g6e.48xlarge": Nvidia("efa", ""),
    "hgx-a100": Nvidia("connectx", "fabric_manager"),
    "hgx-h100": Nvidia("connectx", "fabric_manager"),
    "hgx-b200": Nvidia("connectx", "fabric_manager nvlsm"),
    "gh200": Nvidia("connectx", "", arm=True),
    "gb200": Nvidia("connectx", "imex", arm=True),
    "v100": Nvidia("", "", "580", "12.9"),
}
# The NICs, and the target of ROCm's packages.
AMD = {
    "mi300x": ("connectx", "gfx942"),
    "mi300x-bnxt": ("thor", "gfx942"),
    "mi355x": ("pollara", "gfx950"),
    "radeon-680m": ("", "gfx1030"),
}
# Branch 620 has open modules only. Volta takes the proprietary ones of 580, whose names on Ubuntu hold the branch.
DRIVER_PACKAGES = {
    ("620", UBUNTU): {"nvidia-dkms-open", "libnvidia-compute"},
    ("620", DEBIAN): {"nvidia-kernel-open-dkms", "nvidia-driver-cuda"},
    ("620", (*EL, AMAZON)): {"kmod-nvidia-open-dkms", "nvidia-driver-cuda"},
    ("580", UBUNTU): {"nvidia-dkms-580", "libnvidia-compute-580"},
    ("580", DEBIAN): {"nvidia-kernel-dkms", "nvidia-driver-cuda"},
    ("580", (*EL, AMAZON)): {"kmod-nvidia-latest-dkms", "nvidia-driver-cuda"},
}
REFUSED = {
    ("gh200", "debian:12"): "its vendor ships none for debian 12 on aarch64",
    ("gb200", "debian:12"): "its vendor ships none for debian 12 on aarch64",
    ("v100", "debian:13"): "(Rule driver_dropped_volta.)",
    **{(node, AMAZON): "its vendor ships none for amzn 2023 on x86_64" for node in AMD},
}


def driven(nodes):
    return [(node, system) for node in nodes for system in SYSTEMS if (node, system) not in REFUSED]


def first_plan(node, system):
    """The components and sets of a fresh node's plan, which is then shown to converge."""
    planner = Planner(node, system, packages={})
    plan = planner.plan()
    assert all(component["reason"] for component in plan.document["components"])
    assert not planner.converge().plan().work["pending"]
    sets = {one["spec"]["name"]: one["spec"] for one in plan.work["system"]["sets"]}
    return {component["name"]: component for component in plan.document["components"]}, sets


def urls(spec):
    return [repository["url"] for repository in spec["repositories"]]


def check_rdma(components, sets, nic, system, arm=False):
    owner = "efa" if nic == "efa" else "doca" if nic == "connectx" and system in DOCA else None
    assert components.keys() & {"efa", "doca"} == {owner} - {None}
    assert components.get("rdma", {}).get("origin") == ("vendor" if owner else "distro" if nic else None)
    assert ("ainic" in components) == (nic == "pollara" and system in UBUNTU)
    assert {"ucx", "libfabric"} <= components.keys()
    if owner == "efa":
        assert (sets["efa"]["installer"]["system"], sets["efa"]["modules"]) == (EFA[system], ["efa"])
    if owner == "doca":
        directory = f"{DOCA[system]}/{'arm64-sbsa' if arm else 'x86_64'}"
        assert urls(sets["doca"]) == [f"https://linux.mellanox.com/public/repo/doca/3.5.0/{directory}"]
        assert sets["doca"]["matched"] == ["doca-ofed"]
    if "ainic" in components:
        assert urls(sets["ainic"]) == ["https://repo.radeon.com/amdainic/pensando/ubuntu/1.125.0-a-187"]
        assert {"ionic-dkms", "pds-dkms", "libionic1"} <= set(sets["ainic"]["wanted"])


def test_the_tables_have_every_node_type():
    assert {*NVIDIA, *AMD, "cpu"} == set(NODES)


@pytest.mark.parametrize(("node", "system"), driven(NVIDIA))
def test_an_nvidia_node(node, system):
    expected = NVIDIA[node]
    components, sets = first_plan(node, system)
    check_rdma(components, sets, expected.nic, system, expected.arm)
    assert components.keys() >= {"cuda", "nccl", "nvshmem", "gdrcopy", "dcgm", "container_toolkit"}
    assert not components.keys() & {"amdgpu", "rocm", "rccl"}

    driver = sets["nvidia_driver"]
    (packages,) = (p for (branch, where), p in DRIVER_PACKAGES.items() if branch == expected.branch and system in where)
    assert (driver["version"], set(driver["matched"])) == (expected.branch, {*packages, "nvidia-persistenced"})
    arch = "x86_64" if not expected.arm else "aarch64" if system == AMAZON else "sbsa"
    url = f"https://developer.download.nvidia.com/compute/cuda/repos/{DISTRO[system]}/{arch}"
    key, fingerprint = CUDA_KEY[system]
    (repository,) = driver["repositories"]
    assert [repository[k] for k in ("url", "key_url", "fingerprints")] == [url, f"{url}/{key}", [fingerprint]]
    assert ("/etc/systemd/system/railyard-peermem.service" in files_of(driver)) == ("doca" in components)

    assert components.keys() & {"fabric_manager", "nvlsm", "imex"} == set(expected.fabric.split())
    for name, package in (("fabric_manager", "nvidia-fabricmanager"), ("imex", "nvidia-imex")):
        if name in components:
            assert (sets[name]["matched"][0], sets[name]["version"]) == (package, expected.branch)
    assert sets["cuda"]["matched"] == [f"cuda-toolkit-{expected.cuda.replace('.', '-')}"]
    assert urls(sets["cuda"]) == [url]


@pytest.mark.parametrize(("node", "system"), driven(AMD))
def test_an_amd_node(node, system):
    nic, target = AMD[node]
    components, sets = first_plan(node, system)
    check_rdma(components, sets, nic, system)
    assert "rccl" in components
    assert not components.keys() & {"nvidia_driver", "cuda", "nccl", "nvshmem", "fabric_manager"}

    if node == "radeon-680m":
        assert (components["amdgpu"]["origin"], "kernel" in components) == ("distro", False)
    else:
        (repository,) = sets["amdgpu"]["repositories"]
        assert (
            repository["url"]
            == f"https://repo.radeon.com/amdgpu/31.60/{'el/9.6/main/x86_64' if system in EL else 'ubuntu'}"
        )
        assert (repository["suite"], sets["amdgpu"]["matched"]) == (SUITE.get(system), ["amdgpu-dkms"])
    directory = f"{DISTRO[system]}{'/x86_64' if system in EL else ''}"
    assert urls(sets["rocm"]) == [f"https://stable.repo.amd.com/rocm/core/packages/{directory}"]
    assert sets["rocm"]["matched"] == [f"amdrocm-core-sdk10.1-{target}"]
    assert components["rocm"]["path"] == "/opt/rocm/core-10.1"


@pytest.mark.parametrize(
    ("node", "system"),
    list(REFUSED),
)
def test_a_platform_that_cannot_drive_a_node_is_refused(node, system):
    assert REFUSED[node, system] in Planner(node, system, packages={}).refusal()


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_server_without_a_gpu_is_refused(system):
    assert "has no GPU" in Planner("cpu", system).refusal()


def test_amd_ships_nothing_for_arm():
    refusal = Planner("mi355x", arch="aarch64").refusal()
    assert refusal.startswith(
        "amdgpu cannot have the origin vendor on node07: its vendor ships none for ubuntu 24.04 on aarch64"
    )


def test_efa_with_an_arm_cpu():
    sets = Planner("p6-b200.48xlarge", arch="aarch64").sets()
    assert urls(sets["nvidia_driver"])[0].endswith("/ubuntu2404/sbsa")
    assert ("efa" in sets, "libnvsdm" in sets["fabric_manager"]["matched"]) == (True, False)


def test_debian_13_drives_a_v100_with_its_own_driver():
    planner, variables = Planner("v100", "debian:13", packages={}), {"nvidia_driver_origin": "distro"}
    assert "nvidia-kernel-dkms" in planner.sets(**variables)["nvidia_driver"]["matched"]
    assert planner.converge(**variables).components()["cuda"]["version"].startswith("12.")


@pytest.mark.parametrize(
    ("system", "branch", "driver", "manager"),
    [
        ("ubuntu:24.04", "570", "nvidia-dkms-570-open", "nvidia-fabricmanager-570"),
        ("ubuntu:24.04", "580", "nvidia-dkms-580-open", "nvidia-fabricmanager"),
        ("ubuntu:24.04", "595", "nvidia-dkms-open", "nvidia-fabricmanager"),
        ("rocky:9.6", "570", "kmod-nvidia-open-dkms", "nvidia-fabric-manager"),
    ],
)
def test_fabric_manager_loses_its_suffix_one_branch_before_the_driver(system, branch, driver, manager):
    sets = Planner("hgx-h100", system).sets(["nvidia_driver"], nvidia_driver_version=branch)
    assert driver in sets["nvidia_driver"]["matched"]
    assert manager in sets["fabric_manager"]["matched"]


def test_a_legacy_rocm_gets_its_own_repository_and_a_driver_that_fits():
    sets = Planner("mi300x").sets(rocm_version="6.4.0")
    assert (urls(sets["rocm@default"]), sets["rocm@default"]["matched"]) == (
        ["https://repo.radeon.com/rocm/apt/6.4"],
        ["rocm-hip-sdk6.4.0"],
    )
    assert urls(sets["amdgpu"]) == ["https://repo.radeon.com/amdgpu/30.30.4/ubuntu"]
    assert Planner("mi300x").components(amdgpu_version="6.4.4")["rocm"]["version"] == "7.2.4"


def test_rocm_6_is_warned_of_where_apt_rejects_its_signature():
    def warns(system, version):
        plan = Planner("mi300x", system).plan(rocm_version=version)
        return "rocm_signature_too_old" in str(plan.document["warnings"])

    assert [warns("debian:13", "6.4"), warns("debian:13", "7.2"), warns("debian:12", "6.4")] == [True, False, False]


@pytest.mark.parametrize(
    ("node", "variables", "rule"),
    [
        ("hgx-b200", {"nvidia_driver_version": "565"}, "driver_too_old_for_gpu"),
        ("v100", {"nvidia_driver_version": "595"}, "driver_dropped_volta"),
        ("v100", {"nvidia_driver_modules": "open"}, "driver_proprietary_modules_only"),
        ("gh200", {"nvidia_driver_modules": "proprietary"}, "driver_open_modules_only"),
        (
            "hgx-h100",
            {"nvidia_driver_modules": "proprietary", "nvidia_driver_version": "620"},
            "driver_proprietary_modules_ended",
        ),
        ("hgx-h100", {"nvidia_driver_version": "570", "cuda_version": "13.0"}, "cuda_driver_too_old"),
        ("p5.48xlarge", {"nvidia_driver_gpudirect": "peermem"}, "peermem_without_doca"),
        ("mi355x", {"rocm_version": "6.4"}, "rocm_too_old_for_gpu"),
        ("mi355x", {"amdgpu_version": "6.4.4"}, "amdgpu_too_old_for_gpu"),
        ("mi300x", {"amdgpu_version": "31.50", "rocm_version": "6.4"}, "rocm_outside_driver_window"),
        ("mi300x", {"amdgpu_version": "6.4.4", "rocm_version": "10.0"}, "rocm_outside_driver_window"),
        ("mi355x", {"doca_enabled": True, "ainic_enabled": True}, "ainic_with_another_rdma_core"),
        ("p5.48xlarge", {"doca_enabled": True}, "doca_with_efa"),
        ("hgx-h100", {"doca_enabled": True, "efa_enabled": True}, "doca_with_efa"),
        ("p6-b200.48xlarge", {"efa_version": "1.41"}, "efa_too_old_for_gpu"),
    ],
)
def test_an_impossible_request_is_refused_with_its_rule(node, variables, rule):
    assert f"(Rule {rule}.)" in Planner(node).refusal(**variables)


@pytest.mark.parametrize(
    ("node", "system", "variables", "reason"),
    [
        ("hgx-h100", "debian:13", {"nvidia_driver_version": "580"}, "The catalog has no NVIDIA driver 580"),
        ("hgx-h100", "debian:13", {"doca_enabled": True}, "its vendor ships none for debian 13"),
        ("hgx-h100", "debian:13", {"nvidia_driver_origin": "distro"}, "Debian has none"),
        ("p5.48xlarge", "debian:13", {"efa_version": "1.43"}, "(Rule efa_too_old_for_debian_13.)"),
        ("hgx-h100", "ubuntu:24.04", {"doca_enabled": True, "rdma_origin": "distro"}, "DOCA or EFA is enabled"),
        ("hgx-h100", "ubuntu:24.04", {"target": "container", "nvidia_driver_enabled": True}, "the driver of its host"),
        ("mi300x", "ubuntu:24.04", {"target": "container", "amdgpu_enabled": True}, "a container that of its host"),
    ],
)
def test_what_a_platform_or_a_target_lacks_is_refused(node, system, variables, reason):
    assert reason in Planner(node, system).refusal(**variables)


def test_rocm_has_packages_only_for_amds_gpus():
    sets = Planner("cpu").sets(["rocm"], hardware=["mi300x", "hgx-h100", "mi355x"])
    assert sets["rocm@default"]["matched"] == ["amdrocm-core-sdk10.1-gfx942", "amdrocm-core-sdk10.1-gfx950"]
