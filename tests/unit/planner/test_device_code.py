"""Device code is compiled for the GPUs that a node has, and for no others."""

import re

import pytest
from ansible_collections.railyard.gpu.plugins.plugin_utils._catalog.catalog import load_catalog
from support.planning import Planner

WITH_DEVICE_CODE = sorted(
    name for name, recipe in load_catalog().recipes.items() if any(one.device_code for one in recipe.origins.values())
)
NVIDIA = {"hgx-h100": "90", "p6-b200.48xlarge": "100"}
AMD = {"mi300x": "942", "mi355x": "950"}


def entry(node, name, **variables):
    return Planner(node).entries(profile="none", **{f"{name}_enabled": True, f"{name}_origin": "source"}, **variables)[
        name
    ]


def targets_in(described):
    """The numbers in whatever tells the build system which GPUs to compile for."""
    words = [*described["args"], *(f"{name}={value}" for name, value in described["build_environment"].items())]
    values = [word.partition("=")[2] for word in words if re.match(r"(?i)[^=]*(arch|gencode|gpu_targets)", word)]
    return {number.replace(".", "") for value in values for number in re.findall(r"\d+(?:\.\d)?", value)}


@pytest.mark.parametrize("name", WITH_DEVICE_CODE)
def test_a_build_is_told_the_nodes_own_target_alone_and_its_key_holds_that(name):
    nodes = AMD if name.startswith("rccl") else NVIDIA
    entries = {number: entry(node, name) for node, number in nodes.items()}
    assert {number: targets_in(one) for number, one in entries.items()} == {number: {number} for number in entries}
    assert len({one["id"] for one in entries.values()}) == 2


def test_a_library_without_device_code_is_shared_by_nodes_with_other_gpus():
    assert len({entry(node, "libfabric", cuda_version="13.0")["id"] for node in ("hgx-h100", "hgx-b200")}) == 1
