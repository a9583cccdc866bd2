"""Who is upgraded when, what becomes of a node, and the variables."""

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.layout import Layout
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import write_record
from ansible_collections.railyard.gpu.plugins.module_utils._store.trials import begin_trial, read_trial, trial_path
from ansible_collections.railyard.gpu.plugins.plugin_utils._rollout.member import Member
from ansible_collections.railyard.gpu.plugins.plugin_utils._rollout.schedule import refusals, schedule
from ansible_collections.railyard.gpu.plugins.plugin_utils._rollout.summary import describe_end
from ansible_collections.railyard.gpu.plugins.plugin_utils._rollout.variables import Wishes
from support.planning import settings

DRIVER = ["nvidia_driver goes from 570 to 580"]
DONE = {"pending": False, "disruption": []}
LIBRARIES, SYSTEM = {"earlier": 1, "disruptive": False}, {"earlier": 1, "disruptive": True}


def member(host="a", **fields):
    usual = {"batch": "2", "scheduler": "slurm", "stage": "staged", "pending": True, "disruption": DRIVER}
    return Member(host, **{**usual, **fields})


def batches(hosts, shared=None, **own):
    members = [member(host, **{**(shared or {}), **own.get(host, {})}) for host in hosts]
    return ["".join(batch.hosts) for batch in schedule(members)]


def test_nodes_with_nothing_to_do_take_no_place():
    assert batches("abcdef") == ["a", "bc", "de", "f"]
    assert batches("abcdef", a=DONE, d=DONE) == ["b", "ce", "f"]
    assert batches("ab", DONE) == []


@pytest.mark.parametrize(("batch", "sizes"), [("1%", [1] * 7), ("50%", [4, 3]), ("100%", [7]), ("50", [7])])
def test_a_percentage_is_of_all_hosts(batch, sizes):
    assert list(map(len, batches("abcdefgh", {"batch": batch}))) == [1, *sizes]


def test_the_canary_tries_the_riskiest_change_on_a_sound_node():
    assert batches("abcd", a={"disruption": []}, b={"other": "fan"}, c={"failing": ["ports_up"]})[0] == "d"
    assert batches("abcd", {"canary": ["c", "d"]}) == ["cd", "ab"]
    assert batches("abcd", {"canary": ["c"]}, c=DONE) == ["a", "bd"]


def test_what_an_earlier_run_left_comes_first():
    left = {"c": {"ours": "upgrade failed"}, "d": {**DONE, "ours": "upgrading"}, "e": {**DONE, "trial": LIBRARIES}}
    assert batches("abcdef", **left, f={"trial": SYSTEM}) == ["de", "c", "fa", "b"]


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (Member("b"), "b could not be made ready"),
        (member("b", error="no space"), "b could not be made ready"),
        (member("b", batch="3"), "railyard_batch differs between a, b"),
        (member("b", place=["slurm", "n1"]), "a, b are all the scheduler's node n1"),
        (member("b", scheduler=None), "Jobs on b would be disturbed (nvidia_driver goes"),
    ],
)
def test_one_host_can_keep_the_rollout_from_beginning(other, words):
    first = member(place=["slurm", "n1"])
    assert refusals([first, member("c", scheduler=None, disruption=[]), member("d", scheduler="none")]) == []
    assert words in refusals([first, other])[0]


@pytest.mark.parametrize(
    ("fields", "outcome", "state"),
    [
        ({"stage": "verified"}, "upgraded", "seen"),
        ({"stage": "verified", "reboot_due": ["due since before"]}, "upgraded", "seen"),
        ({"stage": "changing", "reboot_due": ["x"], "trial": SYSTEM}, "reboot due", "left"),
        ({"stage": "changing", "reboot_due": ["x"], "trial": LIBRARIES, "ours": "upgrading"}, "reboot due", "left"),
        ({"stage": "staged", "error": "another run", "trial": SYSTEM, "ours": "upgrading"}, "unchanged", "seen"),
        ({"stage": "draining", "error": "deadline"}, "unchanged", "released"),
        ({"stage": "draining", "error": "another run", "second_error": "another run"}, "unchanged", "seen"),
        ({"stage": "draining", "error": "deadline", "trial": SYSTEM}, "failed", "left"),
        ({"stage": "changing", "error": "a check", "trial": LIBRARIES}, "failed", "left"),
        ({"stage": "changing", "error": "a check, which passes again"}, "failed", "seen"),
        ({"stage": "verified", "error": "slurmd does not respond"}, "failed", "left"),
    ],
)
def test_the_fate_of_a_node(fields, outcome, state):
    assert member(**fields).fate()[:2] == (outcome, state)


def test_a_reason_is_one_short_line():
    reason = member(stage="changing", trial=SYSTEM, error="make failed\n" * 99).fate()[2]
    assert reason.startswith("upgrade failed: make failed make") and len(reason) == 240


def test_the_summary_says_what_to_do_next():
    members = [
        member("a", outcome="upgraded", changes=["ucx 1.22"]),
        member("b", outcome="upgraded", changes=["ucx 1.22"]),
        member("c", outcome="reboot due", reboot_due=["nouveau is loaded"], ours="a reboot is due"),
        member("d", outcome="failed", error="No.", trial=SYSTEM, scheduler="none"),
        member("e", stage="changing"),
        member("f"),
    ]
    lines = describe_end(members, []).splitlines()
    assert lines[:6] == [
        "The rollout has stopped.",
        "  a, b: upgraded: ucx 1.22.",
        "  c: changed, and waits for a reboot: nouveau is loaded. It is left drained.",
        "  d: failed. No. NOTHING KEEPS JOBS OFF IT.",
        "  e: became unreachable during its upgrade.",
        "  f: not begun.",
    ]
    assert "railyard_reboot: true" in lines[6] and "railyard.gpu.rollback" in lines[7]


def test_a_trial_remembers_the_last_generation_that_was_not_its_own(tmp_path):
    layout = Layout(str(tmp_path))

    def begin(disruptive=False, **generation):
        write_record(layout.stack("default") / "current/generation.json", generation)
        return begin_trial(layout, "default", disruptive)

    assert read_trial(layout, "default") is None
    assert begin(number=1, disruptive=True) == SYSTEM
    assert begin(number=2, previous=1) == SYSTEM
    assert begin(number=4, previous=3)["earlier"] == 4
    trial_path(layout, "default").write_text("{")
    assert read_trial(layout, "default") == {"earlier": None, "disruptive": True}


@pytest.mark.parametrize(
    ("name", "written", "read"),
    [
        ("batch", " 25 %", "25%"),
        ("batch", 8, "8"),
        ("drain_timeout", "2h 30M", 9000),
        ("drain_timeout", 0, 0),
        ("drain_timeout", "90", 90),
        ("scheduler", "Slurm", "slurm"),
        ("canary", "a, b", ["a", "b"]),
        ("evict", "Deployment,Job", ["ReplicaSet", "Job"]),
        ("evict", "none", []),
        ("upgrade_test", "run 'a b'", ["run", "a b"]),
    ],
)
def test_spellings(name, written, read):
    assert getattr(Wishes(**settings(**{name: written}).rollout), name) == read


@pytest.mark.parametrize(
    ("name", "written"),
    [
        *(("batch", value) for value in (0, "0%", "101%", -1, 0.5, "half")),
        *(("drain_timeout", value) for value in ("1:00", "1h30", -5, "soon")),
        *(("scheduler_node", value) for value in ("n[1-9]", "a,b", "ALL", "--all", "a state=down")),
        ("scheduler", "pbs"),
        ("kubeconfig", "config"),
    ],
)
def test_bad_values_are_refused(name, written):
    with pytest.raises(RailyardError, match=f"railyard_{name} is .* Set it"):
        settings(**{name: written})


def test_the_name_in_the_scheduler_and_where_its_client_runs():
    slurm, kubernetes = Wishes(scheduler="slurm"), Wishes(scheduler="kubernetes")
    assert (slurm.node_name("n1.example.com"), slurm.client_host("n1")) == ("n1", "n1")
    assert (kubernetes.node_name("N1.example.com"), kubernetes.client_host("n1")) == ("n1.example.com", "localhost")
    with pytest.raises(RailyardError, match="railyard_scheduler_node"):
        slurm.node_name("192.0.2.1")
