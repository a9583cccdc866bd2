"""What docs/recipes.md promises the author of a recipe."""

import re
from pathlib import Path

import pytest
import yaml
from support.planning import Planner

PAGE = Path(__file__).resolve().parents[3] / "docs/recipes.md"


def example():
    variables = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE.read_text(), re.S)[1])
    return {name.removeprefix("railyard_"): value for name, value in variables.items()}


@pytest.mark.parametrize(("node", "features"), [("hgx-h100", ["cuda"]), ("mi300x", [])])
def test_the_pages_example_can_be_planned(node, features):
    shunt = Planner(node, packages={}).components(**example())["shunt"]
    assert (shunt["version"], shunt["action"], shunt["features"]) == ("1.4.0", "build", features)


@pytest.mark.parametrize("holds", [True, False])
def test_a_condition_may_be_true_or_false(holds):
    variables = example()
    variables["components"]["shunt"]["features"]["cuda"]["when"] = holds
    assert Planner("hgx-h100", packages={}).components(**variables)["shunt"]["features"] == ["cuda"] * holds
