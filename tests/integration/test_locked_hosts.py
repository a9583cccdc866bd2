"""lock, mirror and site with the catalog's drivers and installers: real apt and dnf, and stand-ins for the vendors."""

import json

import pytest
import standins
import yaml
from support.images import Workshop, derive
from support.nodes import Node, _podman, build_image
from support.packages import IsolatedNode, IsolatedServer, Repositories, distribution
from support.playbooks import run_on, run_playbook
from support.servers import Server
from support.vendors import Mirror

pytestmark = pytest.mark.slow

LOCK, MIRROR, UPGRADE = "playbooks/lock.yml", "playbooks/mirror.yml", "playbooks/upgrade.yml"
DRIVER = {
    "railyard_target": "machine_image",
    "railyard_hardware": {"gpu": "H100", "gpus": 8, "nvswitches": 4},
    "railyard_profile": "none",
    "railyard_nvidia_driver_enabled": True,
    "railyard_nvidia_driver_version": "595",
    "railyard_fabric_manager_enabled": True,
}


@pytest.fixture
def vendors():
    with Mirror.start() as started:
        yield started


@pytest.fixture
def lock(tmp_path):
    return tmp_path / "railyard.lock"


def locked_versions(lock):
    (section,) = yaml.safe_load(lock.read_text())["nodes"].values()
    return {name: entry["version"] for name, entry in section["packages"].items()}


def packages(node):
    dpkg = "dpkg-query -Wf '${db:Status-Status} ${Package} ${Version}\\n' | sed -n 's/^installed //p'"
    rpm = "rpm -qa --qf '%{NAME} %|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}\\n' | grep -v ^gpg-pubkey"
    listing = node.sh(f"if [ -e /var/lib/dpkg/status ]; then {dpkg}; else {rpm}; fi").stdout
    return dict(map(str.split, listing.splitlines()))


def converge(node, variables, lock):
    """Returns the packages that came. Each must be at its locked version."""
    before = packages(node)
    result = run_on(node, variables)
    added, locked = dict(packages(node).items() - before.items()), locked_versions(lock)
    assert {name: v for name, v in added.items() if locked.get(name) != v and f"{name}-{v}" not in locked} == {}
    assert "The lock has no version" not in result.text
    assert run_on(node, variables).changed("node") == 0
    return added


def carried(variables, lock):
    """Make the mirror, and give the variables for the other side of the gap."""
    directory = str(lock.with_name("mirror"))
    assert run_playbook(MIRROR, {"node": {}}, variables | {"railyard_mirror_dir": directory}).rc == 0
    return variables | {"railyard_mirror": directory, "railyard_offline": True}


@pytest.mark.parametrize("image", ["debian13", "rocky9"])
def test_a_locked_driver_outlasts_a_newer_one_and_comes_from_a_mirror(vendors, lock, image):
    variables = vendors.variables | DRIVER | {"railyard_lock": str(lock)}
    with Server.start("locked", image) as server:
        if image == "rocky9":
            # The controller cannot download from the image's own directory.
            _podman("cp", f"{server.name}:/srv/standin-baseos", str(vendors.directory / "baseos"))
            variables["railyard_dnf_mirror"] = {"baseos": f"{vendors.url}/baseos"}
        clean = packages(server)
        run_on(server, variables, playbook=LOCK)
        assert packages(server) == clean
        standins.publish_nvidia(vendors.directory, "595.99.01")
        added = converge(server, variables, lock)
        assert server.module_version("nvidia") == "595.71.05"
        assert added["nvidia-fabricmanager"] == "595.71.05-1" and "dkms" in locked_versions(lock)
        first = lock.read_text()
        run_on(server, variables, playbook=LOCK)
        assert lock.read_text() == first

        offline = carried(variables, lock)
        with IsolatedServer.start("gap", image) as isolated:
            # It would only add a repository.
            added.pop("epel-release", None)
            assert converge(isolated, offline, lock) == added
            assert isolated.module_version("nvidia") == "595.71.05"

        run_on(server, variables | {"railyard_update": "nvidia_driver"}, playbook=LOCK)
        assert converge(server, variables, lock)["nvidia-fabricmanager"] == "595.99.01-1"
        assert server.module_version("nvidia") == "595.99.01"


def test_an_upgrade_moves_only_with_the_lock_and_needs_no_route_out(vendors, lock, stack, server):
    own = {"low_source": f"{server.url}/low-1.0.tar.gz", "lock": str(lock), "scheduler": "none"}
    variables = stack("low", **own) | vendors.variables | DRIVER
    with Server.start("locked") as connected, IsolatedServer.start("gap") as isolated:
        run_on(connected, variables, playbook=LOCK)
        run_on(connected, variables)
        run_on(isolated, carried(variables, lock))
        earlier = packages(isolated)

        standins.publish_nvidia(vendors.directory, "595.99.01")
        assert run_on(connected, variables, playbook=UPGRADE).changed("node") == 0
        assert connected.module_version("nvidia") == "595.71.05"

        variables["railyard_low_build_args"] = "WORD=new"
        run_on(connected, variables | {"railyard_update": "nvidia_driver"}, playbook=LOCK)
        offline = carried(variables, lock)
        standins.publish_nvidia(vendors.directory, "595.99.02")
        for node, given in ((connected, variables), (isolated, offline)):
            assert "The rollout is complete" in run_on(node, given, playbook=UPGRADE).text
            assert (node.module_version("nvidia"), node.says("low")) == ("595.99.01", "low new")
            assert run_on(node, given).changed("node") == 0
        assert dict(packages(isolated).items() - earlier.items()).items() <= locked_versions(lock).items()


def test_a_node_with_no_python_and_no_route_out_gets_a_compiler_and_efa_from_a_mirror(vendors, lock, stack):
    url, sha256 = vendors.source("aws-efa-installer-1.51.0.tar.gz")
    efa = {"efa_source": url, "efa_sha256": sha256, "repositories": vendors.variables["railyard_repositories"]}
    efa["repositories"]["efa"]["url"] = f"{vendors.url}/efa-installer.amazonaws.com"
    variables = stack("low", "efa", lock=str(lock), **efa)
    with Node.start("locked", "bare") as resolving:
        run_on(resolving, variables, playbook=LOCK)
        assert not {"gpgv", "gcc", "pciutils"} & packages(resolving).keys()
    offline = carried(variables, lock)
    with IsolatedNode.start("gap", "bare") as isolated:
        assert {"python3", "gcc", "pciutils", "libfabric1-aws"} <= converge(isolated, offline, lock).keys()
        assert isolated.says("low") == "low plain"


def test_a_repository_in_a_package_serves_with_no_route_out(vendors, lock):
    url, sha256 = vendors.source("_amd64.deb")
    doca = {"profile": "none", "target": "container", "hardware": "hgx-h100", "lock": str(lock)}
    doca |= {"doca_enabled": True, "doca_source": url, "doca_sha256": sha256}
    variables = {f"railyard_{name}": value for name, value in doca.items()}
    with Server.start("locked", "ubuntu2404") as server:
        run_on(server, variables, playbook=LOCK)
        added = converge(server, variables, lock)
    assert added["libibverbs1"].startswith("2510.")
    offline = carried(variables, lock)
    with IsolatedServer.start("gap", "ubuntu2404") as isolated:
        assert converge(isolated, offline, lock) == added


def test_an_images_layers_follow_the_lock_and_come_from_a_mirror(lock, stack):
    tiny = {"origins": {"distro": {"packages": ["tiny-dev"]}}}
    with Repositories.start("deb") as tinies, Workshop(derive(build_image("tools"), tinies.setup)) as shop:
        image = {"image_base": shop.base, "image_cache": str(shop.cache)}
        variables = stack("tiny", components={"tiny": tiny}, lock=str(lock), **image)

        def make_lock(**more):
            assert run_playbook(LOCK, {}, {}, "-e", json.dumps(variables | more)).rc == 0

        make_lock()
        tinies.publish("distro", distribution("2.0-1"))
        assert shop.build(variables).says("cat", "/usr/share/tiny/libtiny") == "1.0-1"
        make_lock(railyard_update="tiny")
        offline = carried(variables, lock)
        tinies.requests.clear()
        built = shop.build(offline)
        assert (built.says("cat", "/usr/share/tiny/libtiny"), tinies.requests) == ("2.0-1", [])
        assert not built.says(
            "sh",
            "-c",
            "find /opt /etc /root /tmp /var -name '*tiny*.deb' -o -path '/opt/*/packages' -o -name files -o -name view",
        )
