"""The counts behind docs/performance.md. test_cache.py counts compilations."""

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
