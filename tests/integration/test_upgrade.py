"""The playbook upgrade, against a real Slurm and a real Kubernetes API server.

`low` is a store entry, whose flags change what it prints. `knob` is a file in /etc, so a change to it needs a drain.
"""

import json
import time

import pytest
import standins
from support.playbooks import run_playbook, start_playbook
from support.schedulers import Kubernetes, Slurm, eventually
from support.servers import Server
from support.vendors import Mirror

UPGRADE = "playbooks/upgrade.yml"
OLD, NEW = "low plain old", "low new new"
IN_SERVICE = ("idle", "returned by Railyard")
NEVER_DRAINED = ("idle", "none")
# A test fails a node, or holds it in its acceptance test, through these files.
ACCEPTANCE = ["sh", "-c", "touch /tmp/tested; while [ -e /tmp/hold ]; do sleep 0.1; done; ! low | grep -sf /tmp/bad"]


class Fleet:
    def __init__(self, nodes, stack, directory):
        self.nodes, self._stack, self._inventory = nodes, stack, directory / "head.json"
        self.hosts = {name: node.inventory_vars("admin") for name, node in nodes.items()}
        self._scheduler, self._arguments = {}, []
        self._cache = str(directory / "cache")

    def variables(self, word="plain", knob="old", module_options=(), **settings):
        system = {"files": [{"path": "/etc/knob", "content": f"{knob}\n"}], "module_options": module_options}
        components = {"knob": {"node_wide": True, "origins": {"distro": {"packages": ["make"], "system": system}}}}
        flags = {"low_build_args": f"WORD={word}"} if word != "plain" else {}
        given = self._stack("low", "knob", components=components, cache=self._cache, **flags, **settings)
        return {**self._scheduler, "railyard_upgrade_test": ACCEPTANCE, **given}

    def provision(self):
        assert run_playbook("site.yml", self.hosts, self.variables()).rc == 0
        return self

    def under(self, scheduler):
        self._inventory.write_text(json.dumps(scheduler.inventory()))
        self._scheduler, self._arguments = scheduler.variables, ["-i", str(self._inventory)]
        return scheduler

    def start(self, *arguments, word="new", knob="new", **settings):
        return start_playbook(UPGRADE, self.hosts, self.variables(word, knob, **settings), *self._arguments, *arguments)

    def upgrade(self, *arguments, **settings):
        result = self.start(*arguments, **settings).finish()
        assert "Traceback" not in result.output
        return result

    def states(self):
        return [node.says("low; cat /etc/knob") for node in self.nodes.values()]

    def stamps(self):
        return [node.stamps("/opt/railyard /etc/knob") for node in self.nodes.values()]


def outcomes(result, key="outcome"):
    return [json.loads(path.read_text())[key] for path in sorted(result.output_dir.glob("*.upgrade.json"))]


@pytest.fixture
def fleet(start_node, stack, tmp_path):
    return Fleet({name: start_node() for name in "abc"}, stack, tmp_path).provision()


@pytest.fixture
def slurm(fleet):
    with Slurm(fleet.nodes) as started:
        yield fleet.under(started)


@pytest.fixture
def kubernetes(fleet):
    with Kubernetes(fleet.nodes) as started:
        yield fleet.under(started)


def reasons(slurm):
    return [slurm.state(name) for name in slurm.names]


def test_upgrade_moves_to_the_newest_release_and_site_does_not(node, stack):
    variables, hosts = stack("low"), {"a": node.inventory_vars()}
    assert run_playbook("site.yml", hosts, variables).rc == 0
    releases = variables["railyard_components"]["low"]["origins"]["source"]["releases"]
    releases.insert(0, {**releases[0], "version": "2.0"})
    assert run_playbook("playbooks/plan.yml", hosts, variables).actions("a") == {"low": "keep"}

    result = run_playbook(UPGRADE, hosts, variables)
    assert (result.rc, outcomes(result)) == (0, ["upgraded"])
    assert "The rollout is complete. a: upgraded: low 2.0." in result.text
    assert "/low-2.0-" in node.says("realpath $(command -v low)")


@pytest.mark.slow
def test_slurm_waits_for_a_job_and_never_returns_the_drain_of_another(fleet, slurm):
    slurm.start_job("a")
    slurm.start_job("c")
    slurm.sh("scontrol update nodename=b state=drain reason='bad fan'")

    before = fleet.stamps()
    checked = fleet.upgrade("--check")
    assert "canary: a: drained, because the settings of knob change batch 1: b: drained by someone else" in checked.text
    assert "batch 2: c: drained, because" in checked.text
    assert (checked.rc, fleet.stamps(), slurm.state("a")) == (0, before, ("allocated", "none"))

    with fleet.start() as run:
        run.wait_for("a: waiting for job 1 (running)")
        assert slurm.state("a") == ("draining", "railyard: upgrading, because the settings of knob change")
        assert fleet.states() == [OLD] * 3
        assert [node.says("ls -d /opt/railyard/store/low-* | wc -l") for node in fleet.nodes.values()] == ["2"] * 3
        slurm.sh("touch /tmp/epilog-holds")
        slurm.end_job("a")
        run.wait_for("a: waiting for job 1 (completing)")
        assert fleet.states() == [OLD] * 3
        slurm.sh("rm /tmp/epilog-holds")

        run.wait_for("c: waiting for job 2 (running)")
        slurm.sh("scontrol update nodename=c state=drain reason='bad cable'")
        slurm.end_job("c")
        result = run.finish()
    assert (result.rc, fleet.states()) == (0, [NEW] * 3)
    assert reasons(slurm) == [IN_SERVICE, ("drained", "bad fan"), ("drained", "bad cable")]

    before = fleet.stamps()
    again = fleet.upgrade()
    assert (again.rc, outcomes(again), fleet.stamps()) == (0, ["up to date"] * 3, before)


@pytest.mark.slow
def test_slurm_keeps_the_deadline_and_libraries_alone_drain_nothing(fleet, slurm):
    slurm.start_job("a")
    started = time.monotonic()
    result = fleet.upgrade(drain_timeout="10s")
    assert time.monotonic() - started > 10
    assert "a: not changed. It was not empty after 10 seconds, because of job 1 (running)." in result.text
    assert (result.rc, outcomes(result), fleet.states()) == (2, ["unchanged", "not begun", "not begun"], [OLD] * 3)
    assert reasons(slurm) == [("allocated", "returned by Railyard"), NEVER_DRAINED, NEVER_DRAINED]

    slurm.sh(": >/var/log/slurmctld.log")
    result = fleet.upgrade(knob="old", batch="100%", canary="b")
    assert (result.rc, outcomes(result, "batch")) == (0, ["batch 1", "canary", "batch 1"])
    assert fleet.states() == ["low new old"] * 3
    assert "update_node" not in slurm.sh("cat /var/log/slurmctld.log")
    slurm.end_job("a")


@pytest.mark.slow
def test_slurm_keeps_a_bad_canary_drained_and_a_rerun_goes_on(fleet, slurm):
    fleet.nodes["a"].sh("echo new >/tmp/bad")
    result = fleet.upgrade()
    assert (result.rc, outcomes(result)) == (2, ["failed", "not begun", "not begun"])
    assert fleet.states() == ["low plain new", OLD, OLD]
    failed = ("drained", "railyard: upgrade failed: railyard_upgrade_test ended with status 1.")
    assert reasons(slurm) == [failed, NEVER_DRAINED, NEVER_DRAINED]
    assert "Its earlier libraries are back. It is left drained." in result.text

    # The controller dies after b was changed and before it is verified, and then b reboots for too long.
    fleet.nodes["a"].sh("rm /tmp/bad")
    fleet.nodes["b"].sh("touch /tmp/hold")
    with fleet.start():
        eventually(lambda: fleet.nodes["b"].says("ls /tmp/tested || true"), 300)
    assert (fleet.states(), slurm.state("a"), slurm.state("b")[0]) == ([NEW, NEW, OLD], IN_SERVICE, "drained")
    fleet.nodes["b"].sh("rm /tmp/hold")
    slurm.time_out("b")

    with fleet.start() as run:
        run.wait_for("b: waiting for the scheduler, because slurmd does not respond")
        slurm.boot("b")
        result = run.finish()
    assert (result.rc, outcomes(result, "batch"), fleet.states()) == (0, [None, "left unfinished", "canary"], [NEW] * 3)
    assert reasons(slurm) == [IN_SERVICE] * 3


@pytest.mark.slow
def test_a_node_that_needed_no_drain_is_drained_only_if_its_old_libraries_fail_too(fleet, slurm):
    # The generation to go back to is known also after the controller has died.
    fleet.nodes["a"].sh("touch /tmp/hold; echo new >/tmp/bad")
    with fleet.start(knob="old"):
        eventually(lambda: fleet.nodes["a"].says("ls /tmp/tested || true"), 300)
    fleet.nodes["a"].sh("rm /tmp/hold")
    result = fleet.upgrade(knob="old")
    assert "Its earlier libraries are back, and pass the checks." in result.text
    assert (result.rc, fleet.states(), reasons(slurm)) == (2, [OLD] * 3, [NEVER_DRAINED] * 3)

    fleet.nodes["b"].sh("echo low >/tmp/bad")
    fleet.nodes["a"].sh("rm /tmp/bad")
    result = fleet.upgrade(knob="old", batch=2)
    assert (result.rc, outcomes(result)) == (2, ["upgraded", "failed", "upgraded"])
    assert fleet.states() == ["low new old", OLD, "low new old"]
    assert [state for state, _ in reasons(slurm)] == ["idle", "drained", "idle"]


@pytest.mark.slow
def test_nothing_begins_without_a_scheduler_and_a_lost_node_stops_the_rollout(fleet):
    before = fleet.stamps()
    result = fleet.upgrade()
    assert "Jobs on a, b, c would be disturbed (the settings of knob change), and railyard_scheduler" in result.text
    assert (result.rc, fleet.stamps()) == (2, before)

    fleet.nodes["a"].sh("touch /tmp/hold")
    with fleet.start(scheduler="none") as run:
        eventually(lambda: fleet.nodes["a"].says("ls /tmp/tested || true"), 300)
        fleet.nodes["b"].sh("kill $(cat /run/node/sshd.pid)")
        fleet.nodes["b"].drop_connections()
        fleet.nodes["a"].sh("rm /tmp/hold")
        result = run.finish()
    assert "b: not changed. The host is unreachable." in result.text
    assert (result.rc, fleet.states()) == (2, [NEW, OLD, OLD])

    result = fleet.upgrade(scheduler="none")
    assert "b could not be made ready" in result.text
    assert (result.rc, fleet.states()) == (2, [NEW, OLD, OLD])
    assert (fleet.upgrade("--limit=!b", scheduler="none").rc, fleet.states()) == (0, [NEW, OLD, NEW])


@pytest.mark.slow
def test_a_node_whose_reboot_is_not_allowed_stays_drained(fleet, slurm):
    # Every kernel has this parameter, and none has this value. It reaches only the container's modprobe.d.
    result = fleet.upgrade(target="host", module_options=["printk.time=7"])
    assert (result.rc, outcomes(result)) == (2, ["reboot due", "not begun", "not begun"])
    assert "Next: Run again with railyard_reboot: true" in result.text
    assert (fleet.states(), reasons(slurm)[1:]) == ([NEW, OLD, OLD], [NEVER_DRAINED] * 2)
    assert slurm.state("a")[1].startswith("railyard: a reboot is due: printk is loaded with time=")

    again = fleet.upgrade(target="host", module_options=["printk.time=7"])
    assert (outcomes(again), slurm.state("a")[0]) == (["reboot due", "not begun", "not begun"], "drained")


@pytest.mark.slow
def test_scontrol_runs_on_the_node_itself_by_default(stack):
    def variables(text):
        origin = {"packages": ["python3"], "system": {"files": [{"path": "/etc/knob", "content": text}]}}
        return stack("knob", components={"knob": {"node_wide": True, "origins": {"distro": origin}}}, scheduler="slurm")

    with Slurm(["a"]) as slurm:
        head = slurm.inventory()["all"]["hosts"]["head"]
        assert (
            "Slurm has no node b. Set railyard_scheduler_node"
            in run_playbook(UPGRADE, {"b": head}, variables("1")).text
        )
        assert run_playbook(UPGRADE, {"a.example.com": head}, variables("2")).rc == 0
        assert (slurm.sh("cat /etc/knob"), slurm.state("a")) == ("2", IN_SERVICE)


@pytest.mark.slow
def test_a_driver_is_drained_for_only_when_it_is_newer_and_comes_from_what_was_staged(tmp_path):
    with Mirror.start() as mirror, Server.start("upgrade") as server, Slurm(["a"]) as slurm:
        (tmp_path / "head.json").write_text(json.dumps(slurm.inventory()))
        own = {"profile": "none", "hardware": {"gpu": "H100"}, "target": "machine_image", "nvidia_driver_enabled": True}
        variables = {**mirror.variables, **slurm.variables, **{f"railyard_{name}": v for name, v in own.items()}}
        arguments = ({"a": server.inventory_vars()}, variables, "-i", str(tmp_path / "head.json"))
        assert run_playbook("site.yml", *arguments).rc == 0
        result = run_playbook(UPGRADE, *arguments)
        assert (result.rc, outcomes(result), slurm.state("a")) == (0, ["up to date"], NEVER_DRAINED)

        standins.publish_nvidia(mirror.directory, "620.80.01")
        slurm.start_job("a")
        with start_playbook(UPGRADE, *arguments) as run:
            run.wait_for("a: waiting for job 1", 600)
            assert "nvidia_driver goes from 620.70.06 to 620.80.01" in slurm.state("a")[1]
            assert server.module_version("nvidia") == "620.70.06"
            assert "stack_intact" not in server.sh("/opt/railyard/bin/railyard-check", check=False).stdout
            standins.publish_nvidia(mirror.directory, "620.90.01")
            mirror.requests.clear()
            slurm.end_job("a")
            result = run.finish()
        assert (result.rc, server.module_version("nvidia"), slurm.state("a")) == (0, "620.80.01", IN_SERVICE)
        assert [path for path in mirror.requests if path.endswith(".deb")] == []


def marks(kubernetes):
    """Of each node: whether it is cordoned, whether it has our taint, and our annotation."""

    def of(node):
        is_tainted = any(taint["key"] == "railyard.gpu/upgrade" for taint in node["spec"].get("taints", []))
        reason = node["metadata"].get("annotations", {}).get("railyard.gpu/upgrade")
        return node["spec"].get("unschedulable", False), is_tainted, reason

    return [of(kubernetes.node(name)) for name in kubernetes.names]


KUBECTL = "/opt/kubernetes/bin/kubectl"
OPEN, CORDONED = (False, False, None), (True, False, None)


@pytest.mark.slow
def test_kubernetes_waits_for_a_job_keeps_a_budget_and_never_lifts_the_cordon_of_another(fleet, kubernetes):
    for pod, owner in (("training", "Job"), ("web", "ReplicaSet"), ("agent", "DaemonSet")):
        kubernetes.start_pod(pod, "a", owner)
    kubernetes.set_budget("web", 0)
    kubernetes.start_pod("notebook", "c")
    kubernetes.kubectl("cordon b")

    result = fleet.upgrade(drain_timeout=5)
    assert "not empty after 5 seconds, because of pod default/training, pod default/web." in result.text
    assert (result.rc, fleet.states(), marks(kubernetes)) == (2, [OLD] * 3, [OPEN, CORDONED, OPEN])

    with fleet.start() as run:
        run.wait_for("a: waiting for pod default/training")
        assert marks(kubernetes)[0] == (False, True, "upgrading, because the settings of knob change")
        kubernetes.set_status("pod training", {"phase": "Succeeded"})
        run.wait_for("a: waiting for pod default/web (its disruption budget allows no eviction)")
        assert kubernetes.evicted() == []
        kubernetes.set_budget("web", 1)
        assert eventually(kubernetes.evicted) == ["web"]
        assert fleet.states() == [OLD] * 3
        kubernetes.end_pod("web")

        run.wait_for("c: waiting for pod default/notebook")
        kubernetes.kubectl("cordon c")
        kubernetes.set_status("pod notebook", {"phase": "Failed"})
        result = run.finish()
    assert (result.rc, fleet.states(), marks(kubernetes)) == (0, [NEW] * 3, [OPEN, CORDONED, CORDONED])
    assert kubernetes.evicted() == []
    assert [taint["key"] for taint in kubernetes.node("a")["spec"]["taints"]] == ["node.kubernetes.io/not-ready"]


@pytest.mark.slow
def test_kubernetes_keeps_a_bad_canary_cordoned_and_a_rerun_goes_on(fleet, kubernetes, tmp_path):
    fleet.nodes["a"].sh("echo new >/tmp/bad")
    versions = [kubernetes.node(name)["metadata"]["resourceVersion"] for name in "bc"]
    result = fleet.upgrade()
    assert (result.rc, fleet.states()) == (2, ["low plain new", OLD, OLD])
    assert marks(kubernetes)[0] == (True, False, "upgrade failed: railyard_upgrade_test ended with status 1.")
    assert [kubernetes.node(name)["metadata"]["resourceVersion"] for name in "bc"] == versions

    # By default kubectl runs on the controller. This one leads to the real one, which alone can reach the server.
    (tmp_path / "kubectl").write_text(f'#!/bin/sh\nexec podman exec -i {kubernetes.container} {KUBECTL} "$@"\n')
    (tmp_path / "kubectl").chmod(0o755)
    fleet.nodes["a"].sh("rm /tmp/bad")
    result = fleet.upgrade(batch=2, scheduler_host="", scheduler_path=str(tmp_path))
    assert (result.rc, outcomes(result, "batch")) == (0, ["canary", "batch 1", "batch 1"])
    assert (fleet.states(), marks(kubernetes)) == ([NEW] * 3, [OPEN] * 3)
