import re

import pytest
import yaml
from support.planning import Planner
from support.playbooks import REPOSITORY

NODES = {"example": "hgx-h100", "infiniband": "hgx-h100", "ec2_efa": "p5.48xlarge", "amd_roce": "mi355x"}
NODES |= {"aws_efa": "p5.48xlarge", "nixl_bench": "hgx-h100", "deepep_training": "hgx-h100"}
NODES |= {"rocm_ray": "radeon-680m", "rocm_disagg": "mi355x"}
NODES |= {"ec2_dynamic": "p5.48xlarge", "constructed": "hgx-h100"}


@pytest.mark.parametrize("name", sorted(path.name for path in (REPOSITORY / "inventories").iterdir()))
def test_an_example_inventory_gets_the_versions_that_it_names(name):
    directory = REPOSITORY / "inventories" / name
    text = (directory / "group_vars/gpu_nodes.yml").read_text()
    text = re.sub(r"\{\{ lookup\('ansible.builtin.env', '\w+'\) \}\}", "", text)
    written = yaml.safe_load(text.replace("{{ inventory_dir }}", str(directory)))
    variables = {key.removeprefix("railyard_"): value for key, value in written.items() if key.startswith("railyard_")}
    components = Planner(NODES[name]).components(**variables)
    named = {key.removesuffix("_version"): value for key, value in variables.items() if key.endswith("_version")}
    assert named and all(components[component]["version"].startswith(version) for component, version in named.items())
