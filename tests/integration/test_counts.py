"""The counts behind docs/performance.md. test_cache.py counts compilations."""

import json
import subprocess
import time
from collections import Counter

import pytest
from support.playbooks import run_on, run_playbook


def plans(result):
    return result.trace.count("> made a plan"), result.trace.count("> took the plan of an identical node")


def test_the_module_calls_of_a_run_from_the_cache_and_of_a_converged_one(start_node, stack, tmp_path):
    variables = stack("high", cache=str(tmp_path / "cache"))
    run_on(start_node(), variables)
    hosts = {name: start_node().inventory_vars() for name in "ab"}

    result = run_playbook("site.yml", hosts, variables)
    assert result.rc == 0
    for_each_host = ["probe", "lease", "probe", "store_entry", "generation", "probe", "lease"]
    assert Counter(result.module_calls) == Counter(for_each_host * 2)
    assert plans(result) == (3, 3)

    result = run_playbook("site.yml", hosts, variables)
    assert (result.rc, result.changed("a"), result.changed("b")) == (0, 0, 0)
    assert (result.module_calls, plans(result)) == (["probe", "probe"], (1, 1))
    assert [result.plan(host)["host"] for host in hosts] == ["a", "b"]


@pytest.mark.slow
def test_identical_nodes_are_planned_once_and_one_with_other_variables_apart(start_node, stack):
    hosts = {name: start_node().inventory_vars() for name in "abcd"}
    hosts["d"]["railyard_side_enabled"] = True
    result = run_playbook("playbooks/plan.yml", hosts, stack("low"))
    assert plans(result) == (2, 2)
    assert [list(result.actions(host)) for host in hosts] == [["low"], ["low"], ["low"], ["low", "side"]]


@pytest.mark.slow
def test_modules_are_packed_before_their_tasks_and_leave_nothing_when_the_run_ends_first(node, stack, tmp_path):
    plan, temporary = {"railyard.gpu.plan": {"purpose": "apply"}}, tmp_path / "ansible"
    script = f"timeout 60 sh -c 'until ls {temporary}/*/ansiballz_cache/*.generation-*; do sleep 0.1; done'"
    wait = {"ansible.builtin.debug": {"msg": "{{ lookup('pipe', script) }}"}, "vars": {"script": script}}
    for tasks in ([plan, wait], [plan]):
        (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
        result = run_on(node, stack("low"), playbook=tmp_path / "play.yml", env={"ANSIBLE_LOCAL_TEMP": temporary})
        assert result.module_calls == ["probe"]
    deadline = time.monotonic() + 60
    while subprocess.run(["pgrep", "-f", str(tmp_path / "play.yml")], check=False).returncode == 0:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert list(temporary.iterdir()) == []
