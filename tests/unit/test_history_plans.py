"""Where a rollback goes, which sets go back with it, and what a removal takes or refuses."""

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.plugin_utils._history.removal import plan_removal, read_scope
from ansible_collections.railyard.gpu.plugins.plugin_utils._history.rollback import plan_rollback
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.settings import read_settings


def settings(**variables):
    return read_settings({f"railyard_{name}": value for name, value in variables.items()})


def one(name, version="1", held=True, **spec):
    packages = {name: version}
    spec = {"name": name, "origin": "vendor", "version": version, **spec}
    return {"spec": spec, "packages": packages, "held": packages if held else {}}


def drivers(version, **spec):
    return {
        "fabric_manager": one("fabric_manager", version, follows="nvidia_driver"),
        "nvidia_driver": one("nvidia_driver", version, modules=["nvidia"], **spec),
    }


def generation(number, sets, *names):
    parts = [{"name": n, "version": "1", "origin": "source", "entry": f"{n}-1", "home": f"/{n}"} for n in names]
    content = {"components": parts, "settings": []}
    return {"number": number, "content": content, "sets": sets, "damage": [], "missing_homes": {}}


def node(*generations, sets=None, last=None, current=None, **more):
    numbers = [each["number"] for each in generations]
    stack = {"generations": list(generations), "current": current or numbers[-1], "last_rollback": last}
    users = {"holding": [], "naming": [], "unseen": None, "python": None, "packages": {}}
    return {
        "stacks": {"default": {**stack, "way": [n for n in reversed(numbers) if n < stack["current"]]}},
        "sets": generations[-1]["sets"] if sets is None else sets,
        **{"begun": [], "installed": [], "needs": {}, "users": users, **more},
    }


def back(survey, **variables):
    work = plan_rollback("node", survey, settings(**variables))
    return {**work, "restored": [each["receipt"] for each in work["sets"]], "text": " ".join(work["lines"])}


def leaving(survey, scope, **variables):
    given = settings(remove=scope, **variables)
    return plan_removal("node", read_scope(given, survey), survey, given)


THREE = [generation(number, {}) for number in (4, 7, 9)]


@pytest.mark.parametrize(("wish", "number"), [("", 7), ("previous", 7), (" -2 ", 4), ("4", 4), (9, 9)])
def test_the_generation_is_a_number_or_steps_back(wish, number):
    assert back(node(*THREE), generation=wish)["generation"] == number


@pytest.mark.parametrize(("wish", "number"), [("", 7), (-1, 7), (-2, 4), (9, 9)])
def test_a_second_rollback_counts_from_where_the_first_began(wish, number):
    assert back(node(*THREE, current=7, last={"to": 7, "way": [7, 4]}), generation=wish)["generation"] == number


@pytest.mark.parametrize(
    ("wish", "complaint"), [(5, "It has the generations 4, 7, 9"), (-3, "3 steps"), (0, "Set it to"), ("1.5", "Set it")]
)
def test_a_generation_that_is_not_there_is_refused(wish, complaint):
    with pytest.raises(RailyardError, match=complaint):
        back(node(*THREE), generation=wish)


def test_the_driver_goes_back_before_its_followers_and_for_todays_kernels():
    rdma = {"rdma": one("rdma", held=False)}
    updated = {"rdma": {**rdma["rdma"], "packages": {"rdma": "1+security"}}}
    earlier, now = {**drivers("1", kernels=["old"]), **rdma}, {**drivers("2", kernels=["new"]), **updated}
    work = back(node(generation(1, earlier), generation(2, now)))
    assert work["restored"] == ["nvidia_driver", "fabric_manager"]
    assert (work["sets"][0]["packages"], work["sets"][0]["spec"]["kernels"]) == ({"nvidia_driver": "1"}, ["new"])


def test_a_driver_that_a_failed_run_changed_goes_back_and_the_libraries_stay():
    survey = node(generation(1, drivers("1")), generation(2, drivers("2")), sets=drivers("3"))
    work = back(survey)
    assert (work["generation"], work["way"], work["sets"][0]["spec"]["version"]) == (2, [2, 1], "2")


def test_a_restoration_that_was_interrupted_is_finished():
    survey = node(generation(1, drivers("1")), last={"to": 1, "way": [1]}, begun=["fabric_manager"])
    assert back(survey)["restored"] == ["nvidia_driver", "fabric_manager"]
    assert back({**survey, "begun": []})["restored"] == []


def test_of_the_sets_that_came_later_followers_and_the_stacks_own_go():
    earlier = {"nvidia_driver": drivers("1")["nvidia_driver"], "kernel": one("kernel")}
    now = {**drivers("2"), "kernel": one("kernel", "2"), "dcgm": one("dcgm"), "cuda@default": one("cuda")}
    work = back(node(generation(1, earlier), generation(2, now), sets={**now, "cuda@other": one("cuda")}))
    assert [work[key] for key in ("restored", "dropped", "dropped_after")] == [
        ["nvidia_driver"],
        ["fabric_manager"],
        ["cuda@default"],
    ]
    assert "dcgm 1 came later, and stays" in work["text"] and "kernel was different then" in work["text"]


def test_a_named_stack_leaves_the_driver_to_the_default_one():
    earlier, now = ({**drivers(version), "cuda@old": one("cuda", version)} for version in "12")
    survey = node(generation(1, earlier), generation(2, now))
    survey["stacks"]["old"] = survey["stacks"]["default"]
    assert back(survey, stack="old")["restored"] == ["cuda@old"]


@pytest.mark.parametrize(
    ("recorded", "variables"),
    [(None, {}), (drivers("1"), {"rollback_packages": "no"}), (drivers("1"), {"system_changes": False})],
)
def test_libraries_alone_go_back_with_the_reason(recorded, variables):
    work = back(node(generation(1, recorded), generation(2, drivers("2"))), **variables)
    assert (work["generation"], work["sets"]) == (1, [])
    assert "Only the libraries go back, because" in work["text"]


def test_a_home_that_has_gone_is_refused_unless_its_packages_come_back():
    first = {**generation(1, {"cuda@default": one("cuda")}), "missing_homes": {"cuda": "/usr/local/cuda-1 is missing"}}
    survey = node(first, generation(2, {}))
    assert back(survey)["restored"] == ["cuda@default"]
    with pytest.raises(RailyardError, match="cuda-1 is missing"):
        back(survey, rollback_packages=False)


@pytest.mark.parametrize(
    ("scope", "complaint"),
    [
        ("", "needs to be told"),
        ("evrything", "Did you mean everything"),
        ("stack,ucx", "stand alone"),
        ("all", "unknown"),
    ],
)
def test_a_scope_that_is_not_clear_removes_nothing(scope, complaint):
    with pytest.raises(RailyardError, match=complaint):
        leaving(node(generation(1, {}, "ucx")), scope)


def test_a_library_goes_only_with_what_was_compiled_against_it():
    survey = node(generation(1, {"ucx+support@default": one("ucx")}, "ucx", "mine", "side"), needs={"mine-1": ["ucx"]})
    with pytest.raises(RailyardError, match=r"needed by mine\."):
        leaving(survey, "UCX")
    work = leaving(survey, "ucx, mine")
    assert [part["name"] for part in work["content"]["components"]] == ["side"]
    assert (work["dropped_after"], work["files"], work["absent"]) == (["ucx+support@default"], {}, False)


def test_a_node_wide_component_is_needed_by_every_stack():
    survey = node(generation(1, {**drivers("1"), "rdma": one("rdma")}))
    survey["stacks"]["other"] = node(generation(1, {}, "ucx"))["stacks"]["default"]
    assert leaving(survey, "rdma")["dropped"] == ["rdma"]
    survey["stacks"]["other"]["generations"][0]["content"]["components"][0]["proofs"] = [{"feature": "verbs"}]
    with pytest.raises(RailyardError, match="needed by ucx of the stack other"):
        leaving(survey, "rdma")
    with pytest.raises(RailyardError, match="needed by fabric_manager"):
        leaving(survey, "nvidia_driver")
    assert leaving(survey, "nvidia_driver,fabric_manager")["dropped"] == ["fabric_manager", "nvidia_driver"]


def test_a_removal_says_what_stays_and_who_loses_files():
    survey = node(generation(1, {"application@default": one("application", user="trainer")}), installed=["libnuma1"])
    survey["users"].update(packages={"libnuma1": ["job (7)"]}, naming=["bash (8)"])
    text = " ".join(leaving(survey, "everything")["lines"])
    assert "job (7) use files of libnuma1" in text and "bash (8) entered" in text and "trainer stay" in text
    with pytest.raises(RailyardError, match="railyard_system_changes is false"):
        leaving(survey, "everything", system_changes=False)
    survey["users"]["python"] = "/opt/railyard/store/python-3/bin/python3"
    with pytest.raises(RailyardError, match="ansible_python_interpreter"):
        leaving(survey, "everything")
