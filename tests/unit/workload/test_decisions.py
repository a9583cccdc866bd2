"""Devices, groups, mounts and variables."""

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._probe.reader import TreeReader
from ansible_collections.railyard.gpu.plugins.module_utils._workload.survey import survey_devices
from support.driven import GROUPS, nvidia_uuid
from support.planning import Planner, settings
from support.trees import write_files

DISAGG = {"profile": "rocm_disagg"}


def names(decided):
    return [device["name"] for device in decided.rdma_devices]


@pytest.mark.parametrize(("node", "family"), [("mi300x", "mi30x"), ("mi355x", "mi35x")])
def test_the_family_comes_from_the_gpus_and_not_from_a_name(host, node, family):
    search = host(node).decide(**DISAGG).search
    assert search["exact"] == search["pattern"] == f"{{version}}-rocm700-{family}-{{date}}"
    assert (search["version"], search["days"]) == ("v0.5.5", 7)
    assert search["fallback"] == f"v0.5.8.post1-rocm700-{family}-20260211"


def test_a_gpu_of_no_family_is_not_guessed_at(host):
    with pytest.raises(RailyardError, match=r"H100 GPUs.\nSet railyard_workload_family"):
        host("hgx-h100").decide(**DISAGG)


@pytest.mark.parametrize("asked", [{"rocm_version": "7.2.4"}, {"rocm": 720}, {"rocm": "rocm720"}, {"rocm": 7.2}])
def test_rocm_7_2_has_its_own_tags(host, asked):
    search = host("mi355x").decide(**DISAGG, **asked).search
    assert search["pattern"] == "{version}-rocm720-mi35x-{date}"
    assert search["fallback"] == "v0.5.8.post1-rocm720-mi35x-20260211-preview"


def test_a_base_tag_holds_for_its_family_and_a_tag_ends_the_search(host):
    bases = {"mi30x": "v0.4-special", "MI35x": "{version}-other"}
    assert host("mi300x").decide(**DISAGG, base_tags=bases).search["exact"] == "v0.4-special-{date}"
    assert host("mi355x").decide(**DISAGG, base_tags=bases).search["exact"] == "{version}-other-{date}"
    assert host("mi355x").decide(**DISAGG, image="rocm/sgl-dev:v1").search is None


def test_rocm_disagg_has_no_private_registry_and_no_privileges_of_its_own(host):
    decided = host("mi355x").decide(**DISAGG)
    assert str(decided.wishes["image"]) == "docker.io/rocm/sgl-dev" and decided.wishes["mirror"] is None
    assert (decided.wishes["tries"], decided.wishes["retry_wait"]) == (6, 30)
    assert "--privileged" not in decided.options and decided.given("ulimit") == ["memlock=-1:-1"]
    assert "--privileged" in host("mi355x").decide(**DISAGG, privileged=True).options
    kinds = {node.rstrip("0123456789") for node in decided.given("device")}
    assert kinds == {"/dev/kfd", "/dev/dri/renderD", "/dev/infiniband/uverbs", "/dev/infiniband/rdma_cm"}
    assert len(decided.given("device")) == 18


def test_groups_are_the_numbers_of_the_host(host):
    decided = host("mi355x", groups={"video": 39}).decide(**DISAGG)
    assert decided.given("group-add") == ["39", str(GROUPS["render"]), str(GROUPS["rdma"])]
    rootless = host("mi355x", engine={"name": "podman", "rootless": True}).decide(**DISAGG)
    assert rootless.given("group-add") == ["keep-groups"]


def test_the_token_goes_only_where_it_is_asked_for_and_into_no_option(host):
    decided = host("mi355x").decide(**DISAGG, huggingface_token="hf_secret", environment={"HF_TOKEN": "other"})
    assert decided.secrets == {"HF_TOKEN": "hf_secret"} and "HF_TOKEN" not in str(decided.options)
    assert host("mi355x").decide(huggingface_token="hf_secret").secrets == {}


def test_variables_add_to_the_mounts_and_the_environment_of_the_profile(host):
    surveyed = host("mi355x", paths=["/sys/class/net", "/my models, 2"])
    mounts = ["/my models, 2:/models:ro", {"src": "/absent", "optional": True}]
    decided = surveyed.decide(**DISAGG, mounts=mounts, environment={"HF_HOME": None, "A": "b"}, shm_size="32g")
    assert decided.given("volume") == ["/my models, 2:/models:ro", "/sys/class/net:/sys/class/net:ro"]
    assert {"A=b", "HF_HUB_ETAG_TIMEOUT=300"} <= set(decided.given("env")) and "HF_HOME" not in str(decided.options)
    assert (decided.given("ipc"), decided.given("shm-size")) == (["private"], [str(32 << 30)])


def test_a_profile_of_ones_own_builds_on_a_shipped_workload(host):
    own = {"mine": {"extends": "rocm_disagg", "workload": [{"name": "a"}, {"when": {"nic": "bnxt"}, "name": "b"}]}}
    assert host("mi355x").decide(profile="mine", profiles=own).wishes["name"] == "a"
    decided = host("mi300x-bnxt").decide(profile="mine", profiles=own)
    assert (decided.wishes["name"], decided.wishes["family"]) == ("b", "mi30x")


@pytest.mark.parametrize("gpus", [[0, 1], "0,1", "0-1", ["0000:05:00.0", "15:00.0"], "[1, 0, '00000000:05:00.0']"])
def test_some_gpus_come_with_their_nearest_nics(host, gpus):
    decided = host("mi355x").decide(gpus=gpus)
    assert [node for node in decided.given("device") if "dri" in node] == ["/dev/dri/renderD176", "/dev/dri/renderD184"]
    assert names(decided) == ["ionic_0", "ionic_1"]


def test_nics_can_be_chosen_apart_from_the_gpus(host):
    assert len(names(host("mi355x").decide(gpus=[0], nics="all"))) == 8
    assert names(host("mi355x").decide(nics=["ionic_3"])) == ["ionic_3"]
    assert host("mi355x").decide(gpus="none", nics="none").given("device") == []
    assert names(host("p5.48xlarge").decide(gpus=[1])) == ["efa_4", "efa_5", "efa_6", "efa_7"]


def test_the_functions_that_manage_nvlink_stay_with_the_host(host):
    b200 = host("hgx-b200")
    assert len(b200.survey["verbs"]) == 12
    assert sum("uverbs" in node for node in b200.decide().given("device")) == 8


def test_nvidia_gpus_are_named_by_uuid(host):
    assert [one for one in host("hgx-h100").decide().given("device") if "=" in one] == ["nvidia.com/gpu=all"]
    assert host("hgx-h100").decide(gpus=[3]).given("device")[:2] == [f"nvidia.com/gpu={nvidia_uuid(3)}", "/dev/gdrdrv"]


def test_the_survey_finds_partitions_and_reads_cdi_as_yaml(tmp_path):
    node = "drm_render_minor {}\nlocation_id {}\ndomain 0\n"
    files = {f"sys/class/kfd/kfd/topology/nodes/{n}/properties": node.format(128 + n, 0x500 + n) for n in range(3)}
    files["sys/class/kfd/kfd/topology/nodes/9/properties"] = node.format(0, 0)
    files["var/run/cdi/nvidia.yaml"] = (
        'kind: nvidia.com/gpu\ndevices:\n    - name: "0"\n    - name: all\n      hookName: x\n'
    )
    files["etc/cdi/amd.json"] = '{"kind": "amd.com/gpu", "devices": [{"name": "7"}]}'
    found = survey_devices(TreeReader(str(write_files(tmp_path, files))), None)
    assert found["render_nodes"] == {"0000:05:00.0": [f"/dev/dri/renderD{minor}" for minor in (128, 129, 130)]}
    assert found["cdi_devices"] == ["0", "all"]


@pytest.mark.parametrize(
    ("node", "surveyed", "variables", "said"),
    [
        ("cpu", {}, {}, "railyard_workload_gpus: none"),
        ("mi355x", {}, {"image": None}, "Set railyard_workload_image"),
        ("mi355x", {}, {"gpus": [8]}, r"has 8, and node07 has only these GPUs: 0 \(0000:05:00.0\)"),
        ("mi355x", {}, {"nics": "mlx5_0"}, "the RDMA devices of node07 are: ionic_0"),
        ("mi355x", {}, {"devices": "/dev/fuse"}, "no device /dev/fuse"),
        ("mi355x", {}, {"checkout": "/srv/x"}, "no /srv/x to mount.*railyard_workload_checkout"),
        ("mi355x", {}, {"ipc": "host", "shm_size": "1g"}, "has no effect"),
        ("mi355x", {"nodes": {}}, {}, "no /dev/kfd"),
        ("mi355x", {"verbs": []}, {}, "have no RDMA device"),
        ("mi355x", {"device_file": "--privileged"}, DISAGG, "must hold only options like --device"),
        ("mi355x", {"device_file": "\n"}, DISAGG, "allots none"),
        ("mi355x", {"device_file": "--device /dev/dri/renderD999"}, DISAGG, "names /dev/dri/renderD999"),
        (
            "mi355x",
            {"device_file": "--device /dev/dri/renderD128"},
            {**DISAGG, "gpus": [0]},
            "allots only these GPUs: 7",
        ),
        ("hgx-h100", {"cdi_devices": []}, {}, "No CDI file of node07 describes nvidia.com/gpu=all"),
        ("hgx-h100", {"engine": {"name": "docker", "reads_cdi": False}}, {}, "Docker 25 or later"),
        ("hgx-h100", {"engine": {"name": "podman", "reads_cdi": False}}, {}, "podman 4.1 or later"),
    ],
)
def test_what_the_node_cannot_give_is_refused(host, node, surveyed, variables, said):
    with pytest.raises(RailyardError, match=said):
        host(node, **surveyed).decide(**variables)


def test_one_nic_without_a_device_is_a_warning(host):
    surveyed = host("mi355x")
    del surveyed.survey["verbs"][0]
    assert "no RDMA device in /dev/infiniband: 0000:09:00.0." in surveyed.decide().warnings


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("ubuntu", "docker.io/library/ubuntu"),
        ("docker://rocm/sgl-dev:v1", "docker.io/rocm/sgl-dev:v1"),
        ("cache:5000/a/b__c:1.0", "cache:5000/a/b__c:1.0"),
        (f"localhost/app:1@sha256:{'0' * 64}", f"localhost/app@sha256:{'0' * 64}"),
    ],
)
def test_an_image_always_has_a_registry(written, read):
    assert str(settings(workload_image=written).workload["workload_image"]) == read


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("image", "Rocm/SGL", "lower case"),
        ("image", "--privileged", "no image's name"),
        ("image", "me:planted@registry.example.com/app", "is 'registry.example.com/app'"),
        ("mirror", "https://me:planted@cache:5000", "railyard_workload_logins"),
        ("mirror", "cache", "no registry"),
        ("logins", {"docker.io": "me:planted"}, "`username` and a `password`"),
        ("secrets", {"A": "planted\nB=c"}, "one line"),
        ("secrets", {"A": ["planted"]}, "one line"),
        ("secrets", "A=planted", "must be a mapping"),
        ("gpus", 2, "a count or a GPU's number"),
        ("gpus", [3180.0], "PCI addresses in quotes"),
        ("dated_tag", "{version}-nightly", "has no {date}"),
        ("dated_tag", "{verison}-{date}", "cannot be part of a tag"),
        ("mounts", ["data:/data"], "absolute path"),
        ("mounts", ["/a:/b:z"], "/source:/target"),
        ("shm_size", "much", "512m or 32g"),
        ("tries", 0, "from 1"),
        ("arguments", "sleep 1", "railyard_workload_command"),
    ],
)
def test_a_bad_value_names_its_fix_and_no_secret(name, value, said):
    with pytest.raises(RailyardError, match=f"railyard_workload_{name}") as raised:
        settings(**{f"workload_{name}": value})
    assert said in str(raised.value) and "planted" not in str(raised.value)


def test_site_takes_an_inventory_that_is_also_for_a_workload():
    assert Planner("mi355x").components(**DISAGG, replace="workload", waive="image_labels", workload_gpus=[0])
