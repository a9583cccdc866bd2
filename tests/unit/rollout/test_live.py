"""What is done while a node runs jobs, and what needs a drain."""

import pytest
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.plan import make_plan
from ansible_collections.railyard.gpu.plugins.plugin_utils._rollout.live import live_work
from support.planning import Planner, settings

NEW_UCX = {"ucx_build_args": "--enable-logging"}
BUILDS = ["ucx", "openmpi", "nccl_tests"]


@pytest.fixture
def node():
    return Planner("hgx-h100", packages={}).converge(nvidia_driver_version="580")


def entries(work):
    return [entry["name"] for entry in work["entries"]]


def sets(system):
    return [one["receipt"] for one in system["sets"]]


def test_store_entries_alone_need_no_drain(node):
    assert not live_work(node.plan())["pending"]
    work = live_work(node.plan(**NEW_UCX))
    assert (work["disruption"], entries(work), work["activate"]) == ([], BUILDS, True)


def test_libraries_are_built_ahead_of_a_new_driver(node):
    work = live_work(node.plan(nvidia_driver_version="595", **NEW_UCX))
    assert work["disruption"][0] == "nvidia_driver goes from 580.178.04 to 595"
    assert (entries(work), work["system"]["pending"], work["activate"]) == (BUILDS, False, False)
    assert work["downloads_ahead"] and "nvidia_driver" in sets(work["whole_system"])


def test_what_is_built_against_a_package_that_changes_waits_and_its_source_does_not(node):
    node.evidence["state"]["sources"].clear()
    plan = node.plan(nvidia_driver_version="620", cuda_version="13.5")
    work = live_work(plan)
    assert "cuda goes from 13.0.1 to 13.5" in work["disruption"]
    fetched = [source["id"] for group in work["sources"].values() for source in group]
    (ucx,) = (step for step in plan.steps if step.choice.name == "ucx")
    assert ucx.builds and "ucx" not in entries(work) and fetched.count(ucx.source["id"]) == 1


def test_missing_tools_and_libraries_are_added_beside_the_jobs(node):
    receipt = node.evidence["state"]["system"]["openmpi+support@default"]
    for package in ("make", receipt["spec"]["wanted"][0]):
        del node.evidence["packages"][package]
    receipt["drift"] = ["a package was removed"]
    assert live_work(node.plan(**NEW_UCX))["disruption"] == []
    system = live_work(node.plan(nvidia_driver_version="595", **NEW_UCX))["system"]
    assert (sets(system), system["pending"]) == (["openmpi+support@default"], True)
    assert "make" in system["missing"]


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"dcgm_enabled": False}, "the packages of dcgm are removed"),
        ({"nvidia_driver_ibgda": True}, "the settings of nvidia_driver change"),
        ({"nccl_origin": "vendor"}, "nccl is installed"),
    ],
)
def test_reasons_to_drain(node, variables, reason):
    work = live_work(node.plan(**variables))
    assert reason in work["disruption"]
    assert (work["system"]["sets"], work["system"]["dropped"]) == ([], [])


def test_a_repair_needs_a_drain_and_recording_a_security_update_does_not(node):
    receipt = node.evidence["state"]["system"]["nvidia_driver"]
    receipt["moved"] = ["dkms went from 3.0 to 3.1"]
    work = live_work(node.plan())
    assert (work["system"]["pending"], work["disruption"]) == (True, [])
    receipt["drift"] = ["a file is missing"]
    assert live_work(node.plan())["disruption"] == ["nvidia_driver is repaired"]


def test_a_reboot_waits_for_the_drain(node):
    node.evidence["state"]["system"]["tuning"]["reboot"] = ["nouveau is loaded"]
    assert not live_work(node.plan())["pending"]
    work = live_work(node.plan(reboot=True))
    assert (work["disruption"], work["reboot"]) == (["a reboot is due (nouveau is loaded)"], [])


def test_nothing_is_installed_ahead_of_an_interrupted_driver_change(node):
    del node.evidence["packages"]["make"]
    node.evidence["state"]["ledger"] = {"begun": ["nvidia_driver"]}
    work = live_work(node.plan(nvidia_driver_version="595", **NEW_UCX))
    assert (work["system"]["pending"], work["downloads_ahead"], entries(work)) == (False, False, [])


def test_only_a_series_that_moves_is_made_exact(node):
    def series(**variables):
        return live_work(make_plan("node07", node.evidence, settings(sysroot="/", **variables).moving()))["series"]

    assert {"nvidia_driver", "dcgm"} <= set(series())
    assert series(update="dcgm") == ["dcgm"]
    assert live_work(node.plan(nvidia_driver_version="595"))["series"] == []
