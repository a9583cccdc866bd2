"""What is built, where, and what a failure or an interruption leaves."""

import json

import pytest
from support.playbooks import run_on, run_playbook, start_playbook

LEASES = "find /opt/railyard /run -name lease.json"
COUNT = "echo 'echo $1 >>/tmp/compiled' >/tmp/hook; touch /tmp/compiled"
HOLD = f"{COUNT}; touch /tmp/hold; echo 'while [ -e /tmp/hold ]; do sleep 0.1; done' >>/tmp/hook"
AWAIT_BUILD = "until [ -s /tmp/compiled ]; do sleep 0.1; done"


def test_new_flags_rebuild_a_library_and_its_dependants_only(node, stack, server):
    run_on(node, stack("high", "side"))
    assert node.says("high; side") == "high plain side plain"
    old_high = node.says("realpath $(command -v high)")
    side, downloads = node.stamps("/opt/railyard/store/side-*"), len(server.requests)

    result = run_on(node, stack("high", "side", low_build_args="WORD=new"))
    assert result.actions("node") == {"low": "rebuild", "high": "rebuild", "side": "keep"}
    assert "Changed: rebuild low 1.0, rebuild high 1.0 Next: to use it" in result.text
    assert node.says(f"high; {old_high}") == "high new high plain"
    assert (node.stamps("/opt/railyard/store/side-*"), len(server.requests)) == (side, downloads)


def test_a_build_that_fails_or_lacks_a_feature_leaves_the_stack_as_it_was(node, stack):
    run_on(node, stack("low"))
    kept = "/opt/railyard/stacks /opt/railyard/store/* /opt/railyard/receipts /etc/profile.d"
    before = node.stamps(kept)

    failure = run_on(node, stack("low", low_build_args="CFLAGS=-DBROKEN"), succeeds=False).failure("node")
    assert "error: #error the flux is reversed" in failure
    (log,) = (word for word in failure.split() if word.startswith("/opt/railyard/logs/"))
    assert "the flux is reversed" in node.says(f"cat {log}")
    assert (node.stamps(kept), node.says(LEASES)) == (before, "")

    failure = run_on(node, stack("low", low_features=["turbo"]), succeeds=False).failure("node")
    assert "turbo: nothing that" in failure
    assert "railyard_low_features" in failure
    assert (node.stamps(kept), node.says(LEASES), node.says("low")) == (before, "", "low plain")


def test_a_build_keeps_its_lease_and_survives_a_dropped_connection(node, stack):
    node.sh(HOLD)
    with start_playbook("site.yml", {"node": node.inventory_vars()}, stack("low")) as first:
        first.wait_for("Unpack, and start a build")
        node.sh(AWAIT_BUILD)
        assert "Another run is changing this node" in run_on(node, stack("side"), succeeds=False).failure("node")
        assert node.drop_connections()
        first.wait_for("the connection was lost")
        node.sh("rm /tmp/hold")
        assert first.finish().rc == 0
    assert node.says("cat /tmp/compiled; low") == "low low plain"


def test_the_lease_and_the_build_of_a_killed_controller_are_taken_over(node, stack):
    node.sh(HOLD)
    with start_playbook("site.yml", {"node": node.inventory_vars()}, stack("low")):
        node.sh(AWAIT_BUILD, timeout=120)
    assert node.says(LEASES)
    with start_playbook("site.yml", {"node": node.inventory_vars()}, stack("low")) as second:
        second.wait_for("Take the lease")
        node.sh("rm /tmp/hold")
        assert second.finish().rc == 0
    assert node.says(f"cat /tmp/compiled; low; {LEASES}") == "low low plain"


@pytest.fixture
def fleet(start_node):
    nodes = {name: start_node() for name in "abc"}
    for node in nodes.values():
        node.sh(COUNT)
    return nodes


def test_each_key_is_compiled_on_one_node_and_the_others_receive_it(fleet, stack):
    hosts = {name: node.inventory_vars("admin") for name, node in fleet.items()}
    assert run_playbook("site.yml", hosts, stack("low", "side")).rc == 0
    assert sorted(word for node in fleet.values() for word in node.says("cat /tmp/compiled").split()) == ["low", "side"]
    assert {node.says("low; side", "plain") for node in fleet.values()} == {"low plain side plain"}


def test_with_one_fork_another_node_takes_over_from_a_builder_that_fails(fleet, stack):
    fleet["a"].sh("echo 'exit 1' >>/tmp/hook")
    result = run_playbook("site.yml", {n: node.inventory_vars() for n, node in fleet.items()}, stack("low"), "-f1")
    assert "failed with status 2" in result.failure("a")
    assert [node.says("cat /tmp/compiled") for node in fleet.values()] == ["low", "low", ""]
    assert [node.says(f"low || true; {LEASES}") for node in fleet.values()] == ["", "low plain", "low plain"]


@pytest.mark.slow
def test_the_modules_build_alone_what_the_cache_knows_the_source_of(start_node, stack, tmp_path):
    variables, node = stack("low", cache=str(tmp_path / "cache")), start_node()
    run_on(start_node(), variables)
    tasks = [
        {"railyard.gpu.plan": {"purpose": "apply"}, "register": "planned"},
        {"railyard.gpu.download": {"sources": "{{ planned.work.sources.early }}"}},
        {"railyard.gpu.store_entry": {"entries": "{{ planned.work.entries }}"}},
    ]
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    run_on(node, variables, playbook=tmp_path / "play.yml")
    assert node.says("/opt/railyard/store/low-*/bin/low") == "low plain"
