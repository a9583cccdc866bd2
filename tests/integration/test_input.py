"""Bad input stops before any change, and names the variable and the fix. Each case is a host of one play."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.nodes import Node
from support.playbooks import REPOSITORY, run_playbook
from support.trees import make_tree

REFUSALS = {
    "variable": ("railyard_ucx_verison: '1.19'", "railyard_ucx_verison is not", "Did you mean railyard_ucx_version?"),
    "profile": ("railyard_profile: stater", "railyard_profile is", "Did you mean starter?"),
    "origin": ("railyard_ucx_origin: sorce", "railyard_ucx_origin is", "Did you mean source?"),
    "unquoted": ("railyard_ucx_version: 1.20", "is the number 1.2", 'railyard_ucx_version: "1.20"'),
    "v100": (
        "{railyard_profile: auto, railyard_hardware: v100, railyard_cuda_version: '13.0'}",
        "CUDA 13.0 cannot target the 8 V100 GPUs",
        'Set railyard_cuda_version to "12.9" or lower.',
    ),
    "no_gpu": ("railyard_hardware:", "has no GPU", "Set railyard_hardware to"),
    "disk": ("railyard_prefix: /dev/shm/stack", "500 MB in /dev/shm/stack", "set railyard_prefix to a larger"),
    "checksum": (f"railyard_low_sha256: {'f' * 64}", f"{'f' * 64} was expected", "Correct railyard_low_sha256"),
}


@pytest.fixture(scope="module")
def refused(stack, server):
    with Node.start("input", "tools") as node:
        hosts = {name: {**node.inventory_vars(), **yaml.safe_load(case[0])} for name, case in REFUSALS.items()}
        variables = stack("low", mirror=server.url, low_source=f"{server.url}/low-1.0.tar.gz")
        return run_playbook("site.yml", hosts, variables), node.changes()


@pytest.mark.parametrize("case", REFUSALS)
def test_the_refusal_names_the_variable_and_the_fix(refused, case):
    result, _ = refused
    for words in REFUSALS[case][1:]:
        assert words in result.failure(case)


def test_refusals_change_nothing_and_show_no_traceback(refused):
    result, changes = refused
    assert result.rc == 2
    # Only a download shows a wrong checksum. The prefix came and went for it, which leaves its parent a new time.
    assert set(changes) <= {"C /opt"}
    assert "Traceback" not in result.output


@pytest.mark.parametrize("limit", [[], ["-l", "gpu_nodes"]], ids=["all", "limited"])
@pytest.mark.parametrize("inventory", [None, "[gpu_nodes]\n", "[others]\nlocalhost\n"], ids=["none", "empty", "other"])
def test_a_run_without_gpu_nodes_fails(inventory, limit, tmp_path):
    command = [Path(sys.executable).with_name("ansible-playbook"), "site.yml", *limit]
    if inventory:
        (tmp_path / "hosts").write_text(inventory)
        command += ["-i", tmp_path / "hosts"]
    done = subprocess.run(command, cwd=REPOSITORY, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    said = " ".join(done.stderr.split())
    assert done.returncode
    assert "Traceback" not in said
    # Ansible itself refuses a limit that matches none of the hosts it has, before it reads a playbook.
    assert "no hosts in the group gpu_nodes. Put your nodes" in said or (limit and "no hosts to target" in said)


def test_ordinary_spellings_work(tmp_path):
    typed = f"""
        railyard_sysroot: {make_tree(tmp_path, "hgx-h100")}
        railyard_ucx_version: v1.19.1
        railyard_cuda_version: 12.9
        railyard_nixl_enabled: "no"
    """
    result = run_playbook("playbooks/plan.yml", {"node": {"ansible_connection": "local"}}, typed)
    versions = {component["name"]: component["version"] for component in result.plan("node")["components"]}
    assert (versions["ucx"], versions["cuda"], versions.get("nixl")) == ("1.19.1", "12.9", None)


def test_every_way_to_write_an_inventory_gives_the_same_plan(tmp_path):
    """Each way is a host of one play."""
    sources = {
        "plain.yml": "gpu_nodes:\n  hosts:\n    yaml:\n      railyard_gpu_targets: [sm_90, sm_100]\n"
        '      railyard_ucx_version: "1.19.1"\n      railyard_nixl_enabled: false\n',
        "windows.yml": "\ufeffgpu_nodes:\r\n  hosts:\r\n    windows:\r\n      RAILYARD_GPU_TARGETS: ' 90, SM_100 '\r\n"
        "      railyard_ucx_version: V1.19.1\r\n      railyard_nixl_enabled: 'No'\r\n      railyard_cuda_version:\r\n",
        "hosts.ini": "[gpu_nodes]\r\nline railyard_gpu_targets=90,100 railyard_ucx_version=1.19.1 "
        "railyard_nixl_enabled=0\r\n[gpu_nodes:children]\r\nsome\r\n[some]\r\nsection\r\n[some:vars]\r\n"
        "railyard_gpu_targets = 9.0, 10.0\r\n"
        "railyard_ucx_version = v1.19.1\r\nrailyard_nixl_enabled = off\r\nrailyard_cuda_version =\r\n",
    }
    values = {
        "railyard_gpu_targets": ["sm_90", "sm_100"],
        "railyard_ucx_version": "1.19.1",
        "railyard_nixl_enabled": False,
    }
    sources["hosts.json"] = json.dumps({"gpu_nodes": {"hosts": {"json": values}}})
    for name, text in sources.items():
        (tmp_path / name).write_bytes(text.encode())
    common = {"railyard_sysroot": str(make_tree(tmp_path / "tree", "hgx-h100"))}
    words = "railyard_gpu_targets=sm_90,sm_100 railyard_ucx_version=1.19.1 railyard_nixl_enabled=false"
    listed = run_playbook("playbooks/plan.yml", {}, common, *(f"--inventory={tmp_path / name}" for name in sources))
    plans = [listed.plan(host) for host in ("yaml", "windows", "line", "section", "json")]
    for extra in (words, json.dumps(values)):
        plans.append(run_playbook("playbooks/plan.yml", {"node": {}}, common, "-e", extra).plan("node"))
    assert plans[0]["gpu_targets"] == ["sm_90", "sm_100"]
    assert all({**plan, "host": "yaml"} == plans[0] for plan in plans)


def test_an_ini_file_with_a_byte_order_mark_is_named(tmp_path):
    (tmp_path / "hosts.ini").write_text("\ufeff[gpu_nodes]\nnode\n")
    result = run_playbook("playbooks/plan.yml", {}, {}, f"--inventory={tmp_path / 'hosts.ini'}")
    assert result.rc and "hosts.ini starts with a byte-order mark" in result.text
