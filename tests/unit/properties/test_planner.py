"""Any input gives a consistent plan, or a refusal with a reason."""

import copy
import functools
import json

from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.plugin_utils._catalog.catalog import load_catalog, table
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.requests import component_options
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.settings import CATALOG_VARIABLES, GENERAL, GROUPS
from hypothesis import given
from hypothesis import strategies as st
from support.planning import Planner, settings
from support.trees import NODES

CATALOG = load_catalog()
VARIABLES = [
    *GENERAL,
    *CATALOG_VARIABLES,
    *(name for group in GROUPS.values() for name in group),
    *(f"{name}_{option}" for name, recipe in CATALOG.recipes.items() for option in component_options(recipe)),
]
WORDS = [
    "",
    " ",
    "0",
    "-1",
    "1.20",
    "a b",
    "{x}",
    "[",
    "{{ y }}",
    "$(z)",
    "é",
    "²",
    "\0",
    "https://[",
    "git+",
    "/",
    "~x",
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 99) | st.floats(0, 99) | st.sampled_from(WORDS) | st.text(max_size=6),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*WORDS, "gpu", "url"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@functools.cache
def _node(kind, system):
    return Planner(kind, system, packages={})


@st.composite
def wishes(draw):
    """Values that each variable accepts, in combinations that may or may not work."""
    variables = {"profile": draw(st.sampled_from(sorted(CATALOG.profiles)))}
    variables["target"] = draw(st.sampled_from(["host", "container", "machine_image"]))
    for name in draw(st.lists(st.sampled_from(sorted(CATALOG.recipes)), max_size=3, unique=True)):
        recipe = CATALOG.recipes[name]
        options = {"enabled": st.booleans(), "origin": st.sampled_from(sorted(recipe.origins))}
        if recipe.known_versions and "version" in component_options(recipe):
            options["version"] = st.sampled_from(recipe.known_versions)
        if recipe.features:
            options["features"] = st.lists(st.sampled_from(sorted(recipe.features)), unique=True)
        chosen = draw(st.fixed_dictionaries({}, optional=options))
        variables.update({f"{name}_{option}": value for option, value in chosen.items()})
    return variables


def gives_a_reason(error):
    return "railyard_" in str(error).lower()


@given(st.sampled_from(NODES), st.sampled_from(sorted(table("platforms")["systems"])), wishes())
def test_a_plan_is_whole_meets_the_variables_and_converges(kind, system, variables):
    node = copy.deepcopy(_node(kind, system))
    try:
        plan = node.plan(**variables)
    except RailyardError as error:
        assert gives_a_reason(error)
        return
    assert json.dumps(node.plan(**variables).document) == json.dumps(plan.document)
    steps = {step.choice.name: step for step in plan.steps}
    for place, (name, step) in enumerate(steps.items()):
        assert set(step.choice.needs) <= set(list(steps)[:place])
        assert variables.get(f"{name}_enabled") is not False
        assert variables.get(f"{name}_origin", step.choice.offer.origin.name) == step.choice.offer.origin.name
        assert not step.version or step.version.startswith(variables.get(f"{name}_version", ""))
        assert set(variables.get(f"{name}_features", [])) <= set(step.choice.features)
    assert {name.removesuffix("_enabled") for name, value in variables.items() if value is True} <= steps.keys()
    try:
        if plan.work["pending"]:
            node.converge(**variables)
    except RailyardError as error:
        # What only a repository could tell may still rule it out.
        assert gives_a_reason(error)
        return
    assert not node.plan(**variables).work["pending"]


@given(VALUES)
def test_every_variable_takes_any_value_or_names_itself(value):
    readers = {**GENERAL, **{name: reader for group in GROUPS.values() for name, reader in group.items()}}
    for name, recipe in CATALOG.recipes.items():
        readers.update({f"{name}_{option}": reader for option, reader in component_options(recipe).items()})
    for name, reader in readers.items() if value is not None else ():
        try:
            reader(f"railyard_{name}", value)
        except RailyardError as error:
            assert f"railyard_{name}" in str(error)


@given(st.dictionaries(st.sampled_from(VARIABLES) | st.sampled_from(CATALOG_VARIABLES), VALUES, min_size=1, max_size=2))
def test_odd_values_give_a_plan_or_a_refusal(variables):
    try:
        settings(**variables)
        _node("hgx-h100", "ubuntu:24.04").plan(**variables)
    except RailyardError as error:
        assert gives_a_reason(error)
