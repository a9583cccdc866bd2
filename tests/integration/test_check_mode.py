"""The ways to look at a node without changing it."""

import socket

from support.playbooks import run_on, run_playbook
from support.registry import registry
from support.trees import make_tree

WATCHED = "/opt /etc /var/lib/dpkg /var/lib/apt"
MODULES = """
- hosts: all
  gather_facts: false
  tasks:
    - {railyard.gpu.probe: , register: probe}
    - {railyard.gpu.plan: , register: plan}
    - {railyard.gpu.lease: , register: lease}
    - {railyard.gpu.download: {sources: "{{ plan.work.sources.early }}"}, register: download}
    - {railyard.gpu.system: {sets: [{receipt: editor, spec: {wanted: [ed]}}], state: staged}, register: staged}
    - {railyard.gpu.system: {sets: [{receipt: editor, spec: {wanted: [ed]}}]}, register: packages}
    - {railyard.gpu.system: {dropped: [meson@default]}, register: pruned}
    - {railyard.gpu.store_entry: {entries: "{{ plan.work.entries }}"}, register: entry}
    - {railyard.gpu.build: {entries: "{{ plan.work.entries }}", phase: start}, register: build}
    - {railyard.gpu.generation: {content: "{{ plan.work.content }}"}, register: generation}
    - {railyard.gpu.lease: {state: released}, register: released}
    - {railyard.gpu.verdict: {findings: []}, register: verdict}
    - ansible.builtin.assert:
        that:
          - "[probe, plan, lease, released, verdict] | select('changed') | list == []"
          - "[download, staged, packages, pruned, entry, build, generation] | reject('changed') | list == []"
"""


def test_check_and_diff_on_a_bare_a_finished_and_a_drifted_node(node, stack, tmp_path):
    variables = stack("low", "meson", components={"meson": {"origins": {"distro": {"packages": ["meson"]}}}})
    bare = run_on(node, variables, "--check", "--diff")
    assert (bare.changed("node"), bare.actions("node")["low"], node.changes()) == (1, "build", [])

    run_on(node, variables, "--diff")
    assert run_on(node, variables, "--check", "--diff").changed("node") == 0

    program = node.says("realpath $(command -v low)")
    node.sh(f"rm -r {program} /opt/railyard/downloads /etc/profile.d/railyard.sh")
    before = node.stamps(WATCHED)
    drifted = run_on(node, variables, "--check", "--diff")
    assert drifted.changed("node") == 1
    assert f"Drift in low: {program} is missing" in drifted.text

    (tmp_path / "modules.yml").write_text(MODULES)
    each = run_on(node, variables, "--check", "--diff", playbook=tmp_path / "modules.yml")
    for line in (
        "download low 1.0",
        "download ed",
        "install ed",
        "take away meson@default",
        "/opt/railyard/store/low-",
    ):
        assert f"\n+{line}" in each.output
    assert "+/etc/profile.d/railyard.sh is missing" in each.output
    assert node.stamps(WATCHED) == before


def test_a_sysroot_is_planned_without_its_host(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = {"ansible_host": "127.0.0.1", "ansible_port": closed.getsockname()[1]}
        hosts = {"saved": {**down, "railyard_sysroot": str(make_tree(tmp_path, "p5.48xlarge"))}, "live": down}
        result = run_playbook("playbooks/plan.yml", hosts)
    assert [gpu["model"] for gpu in result.plan("saved")["hardware"]["gpus"]] == ["H100"] * 8
    assert "fatal: [saved]" not in result.output
    assert "UNREACHABLE" in result.failure("live")


def test_a_sysroot_pulls_no_image(tmp_path):
    with registry() as served:
        donor = f"{served.address}/team/donor:1"
        saved = {"railyard_sysroot": str(make_tree(tmp_path, "hgx-h100")), "railyard_profile": "none"}
        variables = {"railyard_ucx_enabled": True, "railyard_ucx_source": f"docker://{donor}#/opt/ucx"}
        variables["railyard_ucx_version"] = "1.20.0"
        # With these, a pull would get through to this registry.
        variables |= {"railyard_image_name": f"{served.address}/team/stack:1", "railyard_image_tls_verify": False}
        result = run_playbook("playbooks/plan.yml", {"saved": saved}, variables)
        assert f"Run 'buildah pull {donor}' first" in result.failure("saved")
        assert served.requests == []
