"""The files in captured/ are what Slurm 24.11's scontrol and Kubernetes 1.34's kubectl printed."""

import json
from pathlib import Path

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._scheduler import kubernetes, slurm
from ansible_collections.railyard.gpu.plugins.module_utils._scheduler.scheduler import Standing

CAPTURED = Path(__file__).with_name("captured")
REBOOT = "the reboot that scontrol was asked for"
OUR_TAINT = {"key": "railyard.gpu/upgrade", "effect": "NoSchedule"}
SERVICES = ["ReplicaSet", "StatefulSet"]


def kubectl(name):
    return json.loads((CAPTURED / f"kubectl-{name}.json").read_text())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("idle", Standing()),
        ("draining", Standing(ours="upgrading", busy=["jobs (the node is allocated)"])),
        ("completing", Standing(ours="upgrading", busy=["jobs (the node is completing)"])),
        ("resumed-by-hand", Standing()),
        ("down", Standing(other="bad fan State=IDLE")),
        ("reboot-issued", Standing(ours="upgrading", busy=[REBOOT], unready=f"{REBOOT} has not ended")),
        ("not-responding", Standing(ours="upgrading", unready="slurmd does not respond")),
        ("booted", Standing(ours="upgrading")),
    ],
)
def test_a_slurm_node_is_read(name, expected):
    assert slurm.standing(*slurm.parse_node((CAPTURED / f"scontrol-{name}.txt").read_text()), []) == expected


@pytest.mark.parametrize(
    ("flags", "reason", "is_ours"),
    [
        ({"DOWN", "DRAIN"}, "railyard: upgrading : Not responding : Node unexpectedly rebooted", True),
        ({"DOWN"}, "Node unexpectedly rebooted", False),
        ({"DOWN"}, "railyard: upgrading : Not responding", False),
        ({"IDLE", "DRAIN"}, "railyard: upgrading : Epilog error", False),
        ({"IDLE", "DRAIN"}, "ask about railyard: upgrading", False),
        ({"IDLE", "FAIL"}, "railyard: upgrading", False),
        ({"IDLE", "DRAIN"}, "", False),
    ],
)
def test_a_slurm_drain_is_ours_only_with_our_mark_and_no_other_complaint(flags, reason, is_ours):
    found = slurm.standing(flags, reason, [])
    assert (bool(found.ours), bool(found.other)) == (is_ours, not is_ours)


def test_a_job_holds_a_slurm_node_that_shows_as_idle():
    assert slurm.standing({"IDLE", "DRAIN"}, "railyard: x", ["job 7 (suspended)"]).busy == ["job 7 (suspended)"]


def test_what_is_no_slurm_node_is_not_taken_for_an_idle_one():
    with pytest.raises(RailyardError, match="no state"):
        slurm.parse_node("No nodes in the system\n")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("open", Standing()),
        ("left", Standing(ours="upgrade failed")),
        ("uncordoned-by-hand", Standing()),
        ("cordoned-again-by-hand", Standing(other="cordoned")),
    ],
)
def test_a_cordon_is_ours_only_if_we_set_it_last(name, expected):
    assert kubernetes.standing(kubectl(name), []) == expected


def test_no_patch_touches_the_cordon_or_the_taints_of_another():
    node = kubectl("cordoned-again-by-hand")
    theirs = node["spec"]["taints"]
    assert kubernetes.patch_for(node, "failed", cordon=True)["spec"] == {"taints": [*theirs, OUR_TAINT]}
    assert kubernetes.patch_for(node, None) == {
        "metadata": {"resourceVersion": node["metadata"]["resourceVersion"], "annotations": {kubernetes.MARK: None}},
        "spec": {"taints": theirs},
    }


def test_our_cordon_becomes_a_taint_in_one_patch_when_the_work_goes_on():
    spec = kubernetes.patch_for(kubectl("left"), "upgrading")["spec"]
    assert (spec["unschedulable"], spec["taints"][-1]) == (None, OUR_TAINT)


@pytest.mark.parametrize(("status", "is_ready"), [("True", True), ("False", False), ("Unknown", False)])
def test_a_kubelet_must_be_ready(status, is_ready):
    node = {**kubectl("open"), "status": {"conditions": [{"type": "Ready", "status": status}]}}
    assert (kubernetes.standing(node, []).unready is None) == is_ready


def test_daemons_static_and_ended_pods_stay_and_services_go_after_the_jobs():
    pods = {pod["metadata"]["name"]: pod for pod in kubectl("pods")["items"]}

    def evicted(kinds):
        return [pod["metadata"]["name"] for pod in kubernetes.to_evict(list(pods.values()), kinds)]

    busy = kubernetes.standing(kubectl("open"), list(pods.values())).busy
    assert busy == ["pod default/notebook", "pod default/training", "pod default/web"]
    assert evicted(SERVICES) == []
    assert evicted([*SERVICES, "job", "pod", "DaemonSet"]) == ["notebook", "training", "web"]
    del pods["notebook"], pods["training"]
    assert (evicted(SERVICES), evicted([])) == (["web"], [])
