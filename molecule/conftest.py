"""Fixtures for the verify step of every scenario."""

import contextlib
import json
import os
import re
from pathlib import Path

import pytest
import standins
import yaml
from support import images
from support.nodes import _HUB, IMAGES, STATE, Node, build_image
from support.playbooks import run_playbook
from support.servers import Server
from support.vendors import Mirror

REAL_VENDORS = os.environ.get("RAILYARD_TEST_VENDORS") == "real"


class Logged:
    """The mirror is another process, so its requests are read from its log."""

    def __init__(self, log):
        self._log = log

    def __iter__(self):
        return iter(re.findall(r'"(?:GET|HEAD) (\S+)', self._log.read_text()))


def pytest_configure(config):
    config.addinivalue_line("markers", "standin: needs the stand-ins, and is skipped against the real vendors")
    config.addinivalue_line("markers", "slow: runs only under scripts/test --all")


def pytest_runtest_setup(item):
    if REAL_VENDORS and (item.get_closest_marker("standin") or "mirror" in item.fixturenames):
        pytest.skip("needs the stand-ins")
    if item.get_closest_marker("slow") and not os.environ.get("RAILYARD_TEST_ALL"):
        pytest.skip("runs under scripts/test --all")


@pytest.fixture
def fresh(request, group):
    """Starts another container, by default of the scenario's image, which is removed after the test."""
    (host,) = group["hosts"].values()
    with contextlib.ExitStack() as servers:

        def start(**options):
            options = host["server"] | options
            kind = Node if options["image"] in IMAGES else Server
            return servers.enter_context(kind.start(request.node.name[5:], **options))

        yield start


@pytest.fixture
def tampered(mirror):
    """Corrupts the mirror's files that match a pattern, for the length of a block."""

    @contextlib.contextmanager
    def during(pattern):
        standins.tamper(mirror.directory, pattern)
        try:
            yield
        finally:
            standins.tamper(mirror.directory, pattern)

    return during


@pytest.fixture(scope="session")
def group():
    return yaml.safe_load(Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"], "inventory/hosts.yml").read_text())[
        "gpu_nodes"
    ]


@pytest.fixture(scope="session")
def node(group):
    """The scenario's container. Its name is also its name in the inventory."""
    (name,) = group["hosts"]
    return Server(name)


@pytest.fixture
def variables(group):
    return {name: value for name, value in group["vars"].items() if name.startswith("railyard_")}


@pytest.fixture(scope="session")
def planned(node):
    """The components of the plan that Molecule's last run wrote, by name."""
    plan = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"], "output", f"{node.name}.plan.json")
    return {component["name"]: component for component in json.loads(plan.read_text())["components"]}


@pytest.fixture(scope="session")
def mirror_variables(node):
    """Empty against the real vendors."""
    return json.loads((STATE / "scenarios" / node.name / "inventory.json").read_text())["all"]["vars"]


@pytest.fixture(scope="session")
def mirror(node, mirror_variables):
    home = STATE / "scenarios" / node.name
    return Mirror(home / "mirror", mirror_variables["railyard_mirror"], Logged(home / "mirror.log"))


@pytest.fixture(scope="session")
def site(node, group, mirror_variables):
    """Run a playbook with the scenario's variables and more. `on` is another server to run it on."""

    def run(*arguments, on=node, playbook="site.yml", **more):
        variables = {**mirror_variables, **group["vars"], **more}
        return run_playbook(playbook, {on.name: on.inventory_vars()}, variables, *arguments)

    return run


@pytest.fixture(scope="module")
def as_image(node, group, mirror_variables):
    """Builds the scenario's inventory as an image, on a base that base.sh made, with the node's store as the cache."""
    (host,) = group["hosts"].values()
    mirror = mirror_variables.get("railyard_mirror", "https:/")
    script = f"MIRROR={mirror}\n" + Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"], "base.sh").read_text()
    base = images.derive(build_image(host["server"]["image"]), script, *(f"ENV {setting}" for setting in _HUB))
    with images.Workshop(base) as shop:
        shop.adopt_store(node)

        def build(flavour):
            image = shop.build({**mirror_variables, **group["vars"], "railyard_image_flavour": flavour})
            files, holding = image.search(mirror.partition("://")[2])
            assert not holding and not list(filter(images.LEFTOVERS.search, files))
            assert flavour == "devel" or not list(filter(images.FOR_BUILDS.search, files))
            return image

        yield build


@pytest.fixture(scope="session")
def play(node, group, mirror_variables, tmp_path_factory):
    """Run one role in a user's play. Of the scenario's variables it gets only the target and the hardware."""
    kept = {name: value for name, value in group["vars"].items() if name in ("railyard_target", "railyard_hardware")}

    def run(role, *arguments, on=node, **variables):
        playbook = tmp_path_factory.mktemp("play") / "play.yml"
        playbook.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "roles": [f"railyard.gpu.{role}"]}]))
        variables = {**mirror_variables, **kept, **variables}
        return run_playbook(playbook, {on.name: on.inventory_vars()}, variables, *arguments)

    return run
