"""A plan that nodes share is the one that each would have got alone."""

import copy
import json
import multiprocessing
from dataclasses import replace

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.plugin_utils._catalog.catalog import load_catalog
from ansible_collections.railyard.gpu.plugins.plugin_utils._lock.lock_file import render
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.locked import kind_of
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.plan import make_plan
from ansible_collections.railyard.gpu.plugins.plugin_utils._rollout.live import live_work
from ansible_collections.railyard.gpu.plugins.plugin_utils._run import shared_plans
from ansible_collections.railyard.gpu.plugins.plugin_utils._run.shared_plans import plan_once
from support.planned_fleet import NODE_KINDS, evidence_of_kind, individual
from support.planning import Planner, settings

SOURCE = {"source": "https://example.test/tool-1.0.tar.gz", "sha256": "a" * 64, "builder": "make"}


def tool(**recipe):
    return {"profile": "none", "components": {"tool": {**SOURCE, **recipe}}}


@pytest.fixture
def made(monkeypatch):
    """The hosts for which the planner has run."""
    hosts = []
    monkeypatch.setattr(shared_plans, "make_plan", lambda host, *rest: hosts.append(host) or make_plan(host, *rest))
    return hosts


@pytest.fixture
def compared(tmp_path):
    """Plans both ways, and returns the outcome or the refusal, which must be the same."""

    def outcome(planning, *arguments):
        try:
            plan = planning(*arguments)
        except RailyardError as error:
            return str(error)
        return json.loads(json.dumps({"document": plan.document, "work": plan.work}))

    def plan(*arguments):
        shared = outcome(plan_once, tmp_path, *arguments)
        assert shared == outcome(make_plan, *arguments)
        return shared

    return plan


@pytest.fixture(scope="module")
def new():
    return evidence_of_kind(*NODE_KINDS[0])


@pytest.fixture(scope="module")
def converged():
    return Planner(packages={}).converge().evidence


def test_each_kind_of_node_is_planned_once(compared, made, converged):
    kinds = [*(evidence_of_kind(*kind) for kind in NODE_KINDS), converged]
    for number in range(12):
        plan = compared(f"node{number}", individual(kinds[number % 4], number), settings(sysroot="/"))
        assert (plan["document"]["host"], plan["work"]["pending"]) == (f"node{number}", number % 4 != 3)
    assert len(made) == 4


def _plan_in_fork(directory, number, evidence):
    return plan_once(directory, f"node{number}", individual(evidence, number), settings()).is_reused


def test_forks_that_start_together_make_one_plan(tmp_path, new):
    with multiprocessing.get_context("fork").Pool(8) as forks:
        assert forks.starmap(_plan_in_fork, [(tmp_path, number, new) for number in range(8)]).count(False) == 1


def _first_entry(evidence):
    return next(iter(evidence["state"]["entries"].values()))


DIFFERENCES = {
    "a damaged entry": lambda e: _first_entry(e)["drift"].append("a file is missing"),
    "a lost package": lambda e: e["packages"].pop("dkms"),
    "another kernel": lambda e: e["kernel"].update(release="6.8.0-60-generic"),
    "another CPU": lambda e: e["machine"].update(arch="aarch64"),
    "a lost GPU": lambda e: e["hardware"]["gpus"].pop(),
    "no checker": lambda e: e["state"].update(checker=None),
    "a reboot that is due": lambda e: e["state"]["system"]["nvidia_driver"]["reboot"].append("nouveau is loaded"),
}


@pytest.mark.parametrize("difference", DIFFERENCES)
def test_a_node_that_differs_gets_its_own_plan(compared, converged, difference):
    other = copy.deepcopy(converged)
    DIFFERENCES[difference](other)
    usual, own = (compared("node", individual(one, 0), settings(sysroot="/")) for one in (converged, other))
    assert usual != own


def test_a_reboot_is_due_only_on_the_node_that_has_not_had_it(compared, converged):
    waiting = copy.deepcopy(individual(converged, 1))
    DIFFERENCES["a reboot that is due"](waiting)
    rebooted = {**waiting, "kernel": {**waiting["kernel"], "boot_id": "the next"}}
    plans = [compared("node", one, settings(sysroot="/", reboot=True)) for one in (waiting, rebooted)]
    assert [plan["work"]["reboot"] for plan in plans] == [["nouveau is loaded"], []]


def test_other_variables_roles_and_origins_give_other_plans(compared, new):
    asked = [
        (settings(),),
        (settings(cuda_version="12.9"),),
        (settings(profile="container_host"),),
        (settings(profile="mine", profiles={"mine": {"components": {"cuda": {"version": "12.8"}}}}),),
        (settings(profile="mine", profiles={"mine": {"components": {"cuda": {"version": "12.9"}}}}),),
        (settings(**tool(build_packages=["bison"])),),
        (settings(**tool(build_packages=["flex"])),),
        (settings().as_image(),),
        (settings(), ["nccl"]),
        (settings(), ["nccl"], {"nccl": "source"}),
    ]
    plans = [compared("node", new, *arguments) for arguments in asked]
    assert len({json.dumps(plan["work"]) for plan in plans}) == len(asked)


@pytest.mark.parametrize("host", ['odd "name" \\ {x}', "узел"])
def test_warnings_and_refusals_name_their_own_host(compared, made, new, host):
    radeon = {"gpu": "Radeon 680M", "arch": "gfx1035"}
    for name in ("first", host):
        warnings = compared(name, new, settings(hardware=radeon))["document"]["warnings"]
        assert any(f"of {name}. HSA_OVERRIDE_GFX_VERSION" in warning for warning in warnings)
    assert len(made) == 1
    for name in ("first", host):
        assert f"GPUs of {name}." in compared(name, new, settings(gpu_targets="sm_80"))


@pytest.mark.parametrize("variables", [{}, tool(disk_mb=[1])])
def test_a_node_with_too_little_space_is_refused_after_one_that_has_enough(compared, new, variables):
    given = settings(**variables)
    plans = [compared("node", individual(new, 0, 1 << power), given) for power in range(18, 7, -1)]
    assert plans[0]["work"]["pending"]
    assert "which has 256 MB" in plans[-1]


def test_a_recipe_that_uses_the_hosts_name_is_not_shared(compared):
    variables = tool(args=["NAME={host}"])
    evidence, given = Planner(packages={}).converge(**variables).evidence, settings(sysroot="/", **variables)
    assert [compared(host, evidence, given)["work"]["pending"] for host in ("node07", "node08")] == [False, True]


def test_the_shipped_recipes_use_the_hosts_name_in_messages_only():
    assert [name for name, one in load_catalog().recipes.items() if "{host}" in repr(replace(one, conflicts=[]))] == []


def test_a_source_that_has_become_known_ends_a_plan(compared, made, new):
    known = {}
    given = replace(settings(**tool()), known_source=known.get)
    (source,) = compared("a", new, given)["work"]["absent"]
    known[source["id"]] = {"id": source["id"], "version": "1.0", "files": [{"name": "tool.tar.gz", "sha256": "a" * 64}]}
    assert [len(compared(host, new, given)["work"]["entries"]) for host in "bc"] == [1, 1]
    assert len(made) == 2


def test_a_lock_that_was_written_again_ends_a_plan(compared, tmp_path_factory, new):
    path, variables = tmp_path_factory.mktemp("lock") / "railyard.lock", {"profile": "none", "rdma_enabled": True}
    unlocked = make_plan("node", new, settings(**variables))
    plans = []
    for components in ({"rdma": {"origin": "distro"}}, {}):
        section = {"components": components, "downloads": {}, "packages": {}}
        path.write_text(render({kind_of(unlocked.node, unlocked.settings): section}, {}))
        plans.append(compared("node", new, settings(**variables, lock=str(path))))
    assert plans[0]["work"]["pending"]
    assert "the lock does not have it" in plans[1]


def test_the_work_without_a_drain_is_shared_apart_from_the_whole(tmp_path, new):
    whole, live, again = (plan_once(tmp_path, "node", new, settings(), live=live) for live in (False, True, True))
    assert (whole.live_work, again.is_reused) == (None, True)
    assert live.live_work == again.live_work == live_work(make_plan("node", new, settings()))


def test_no_credential_is_stored(compared, tmp_path, new):
    variables = {**tool(source="https://me:hunter2@example.test/tool.tar.gz"), "proxy": "http://me:hunter2@proxy.test"}
    assert compared("node", new, settings(**variables))["work"]["pending"]
    (stored,) = (path.read_text() for path in tmp_path.iterdir())
    assert "example.test/tool.tar.gz" in stored
    assert "hunter2" not in stored


def test_a_plan_that_was_cut_short_is_made_again(compared, made, tmp_path, new):
    compared("a", new, settings())
    (path,) = tmp_path.iterdir()
    path.write_text(path.read_text()[:1000])
    for host in "bc":
        compared(host, new, settings())
    assert len(made) == 2
