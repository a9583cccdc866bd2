"""What a lock's packages mean for a plan's system sets."""

import pytest
from ansible_collections.railyard.gpu.plugins.plugin_utils._lock.lock_file import Lock
from ansible_collections.railyard.gpu.plugins.plugin_utils._lock.section import section_of
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.locked import kind_of
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.system_work import packages_needed, resolution_work
from support.planning import Planner

VERBS = "libibverbs-dev"
VARIABLES = {"profile": "none", "rdma_enabled": True, "rdma_origin": "distro", "ucx_enabled": True}
VARIABLES |= {"ucx_origin": "source", "hardware": "cpu"}


@pytest.fixture
def node():
    node = Planner("hgx-h100", packages={}).converge(**VARIABLES)
    for receipt in node.evidence["state"]["system"].values():
        receipt["held"] = {}
    return node


@pytest.fixture
def lock(node, tmp_path):
    def write(**other_versions):
        versions = {name: package["version"] for name, package in node.evidence["packages"].items()} | other_versions
        packages = {
            name: {"version": version, "file": f"{name}.deb", "url": f"https://d.example/{name}", "sha256": "0" * 64}
            for name, version in versions.items()
        }
        plan = node.plan(**VARIABLES)
        Lock(str(tmp_path / "lock")).write({kind_of(plan.node, plan.settings): section_of(plan, packages)}, {})
        return str(tmp_path / "lock")

    return write


def test_a_first_lock_changes_nothing(node, lock):
    node.evidence["state"]["ledger"] = {"installed": list(node.evidence["packages"])}
    plan = node.plan(**VARIABLES, lock=lock())
    assert not plan.work["pending"] and packages_needed(plan) == ([], [])


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_set_is_pending_if_a_package_of_ours_is_off_the_lock(node, lock, is_ours):
    node.evidence["state"]["ledger"] = {"installed": [VERBS] * is_ours}
    plan = node.plan(**VARIABLES, lock=lock(**{VERBS: "50.0-0"}))
    (rdma,) = (component for component in plan.document["components"] if component["name"] == "rdma")
    assert ("rdma" in plan.work["system"]["off_lock"], plan.work["pending"]) == (is_ours, is_ours)
    assert (rdma["action"], "to the lock's 50.0-0" in rdma["reason"]) == ("change" if is_ours else "keep", is_ours)
    assert [file["name"] for file in packages_needed(plan)[0]] == [f"{VERBS}.deb"] * is_ours


def test_a_converged_node_resolves_what_a_clean_one_would_install(node):
    clean = Planner("hgx-h100", packages={}).plan(**VARIABLES).work["system"]
    work = resolution_work(node.plan(**VARIABLES))
    assert "gcc" in work["tools"] and (work["sets"], work["tools"]) == (clean["sets"], clean["tools"])
