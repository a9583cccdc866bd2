"""Locks and mirrors of sources, wheels and images. test_locked_packages.py has the system's packages."""

import hashlib
import json
import shutil
import sys

import pytest
import yaml
from support.checkouts import commit
from support.cluster import Cluster
from support.gpu_host import GpuHost, no_route_out, outcome
from support.images import Workshop, derive, inspect
from support.nodes import _podman, build_image
from support.playbooks import run_on, run_playbook, serve
from support.published import publish
from support.registry import registry
from support.sources import Site

slow = pytest.mark.slow
SECRET = "plant3d-s3cret"
LOCK, MIRROR = "playbooks/lock.yml", "playbooks/mirror.yml"
PYTHON = "python3 -m venv --without-pip /opt/venv"
USE = ". /opt/railyard/stacks/default/env.sh; high; one; python -c 'import idna, greeting; print(greeting.WORD)'"


def say(name, word):
    return {"Makefile": "all:\ninstall:\n\tinstall -D say $(TO)/bin/" + name, "say": f"#!/bin/sh\necho {word}\n"}


@pytest.fixture
def branches(tmp_path):
    """`one` and `two` follow branches on a server that wants a password. `push` moves them."""

    def push(word):
        return {name: commit(tmp_path / "served" / name, say(name, word)) for name in ("one", "two")}

    push.first = push("old")
    with serve(tmp_path / "served", f"user:{SECRET}") as served:
        url = served.url.replace("://", f"://user:{SECRET}@")
        made = {"builder": "make", "install_args": ["install", "TO={destdir}{prefix}"]}
        push.components = {name: {**made, "source": f"git+{url}/{name}/.git@fix/main"} for name in ("one", "two")}
        yield push


def section(path):
    (found,) = yaml.safe_load(path.read_text())["nodes"].values()
    return found


def commits(path):
    return {one["component"]: one["commit"] for one in section(path)["downloads"].values() if "commit" in one}


def test_a_locked_node_gets_the_commits_of_the_lock_after_their_branches_have_moved(node, stack, branches, tmp_path):
    lock = tmp_path / "railyard.lock"
    variables = stack(components=branches.components, lock=str(lock))
    locked = run_on(node, variables, playbook=LOCK)
    assert commits(lock) == branches.first and SECRET not in lock.read_text() + locked.trace
    assert node.says("ls /opt/railyard/stacks 2>/dev/null || echo no stack") == "no stack"

    branches("new")
    node.sh("rm -r /opt/railyard")
    run_on(node, variables)
    assert node.says("one; two") == "old old"


@slow
def test_a_lock_moves_one_component_or_all_and_disagrees_aloud(start_node, stack, branches, tmp_path):
    first, second, lock = start_node(), start_node(), tmp_path / "railyard.lock"
    hosts = {"first": first.inventory_vars("admin"), "second": second.inventory_vars("admin")}
    unlocked = stack("low", components=branches.components)
    variables = unlocked | {"railyard_lock": str(lock)}
    assert "Run the playbook lock to make it" in run_on(first, variables, succeeds=False).failure("node")
    run_on(second, unlocked)
    moved = branches("new")

    # The provisioned node counts, and the other is not touched.
    assert "second: resolves for" in run_playbook(LOCK, hosts, variables).text
    assert commits(lock) == branches.first and first.changes() == []
    text = lock.read_text()
    assert run_on(second, variables).changed("node") == 0
    assert run_playbook(LOCK, hosts, variables).rc == 0 and lock.read_text() == text

    assert "one: other downloads" in run_on(second, variables, "-e", "railyard_update=one", playbook=LOCK).text
    assert commits(lock) == {"one": moved["one"], "two": branches.first["two"]}
    assert len(set(lock.read_text().splitlines()) - set(text.splitlines())) == 2
    assert run_playbook("site.yml", hosts, variables).rc == 0
    assert [node.says("one; two") for node in (first, second)] == ["new old"] * 2

    assert run_playbook(LOCK, hosts, variables, "-e", "railyard_update=all").rc == 0
    assert commits(lock) == moved

    hosts["first"]["railyard_side_enabled"] = True
    failure = run_playbook(LOCK, {**hosts, "third": hosts["second"]}, variables).failure("first")
    assert "The variables ask for side, and the lock does not have it" in failure and "another railyard_lock" in failure


@slow
def test_a_node_with_no_route_out_converges_from_a_mirror_alone(node, stack, branches, server, tmp_path):
    lock, mirror, index = tmp_path / "railyard.lock", tmp_path / "mirror", Site(tmp_path / "index")
    index.wheel("x://simple/greeting-1.0-py3-none-any.whl", {"greeting.py": "WORD = 'one'\n"})
    index.index("x://simple")
    with serve(index.directory) as served:
        python = {"python_origin": "existing", "python_packages": ["greeting", "idna"]}
        variables = stack("high", components=branches.components, lock=str(lock), mirror=str(mirror), **python)
        extra = f"{served.url}/simple"
        node.sh(f"{PYTHON}; pip config --global set global.extra-index-url {extra}")
        run_on(node, variables, playbook=LOCK)
        index.wheel("x://simple/greeting-2.0-py3-none-any.whl", {"greeting.py": "WORD = 'two'\n"})
        index.index("x://simple")
        branches("new")

        def fill(*arguments):
            nobody = {"node": {"ansible_connection": "no_such_connection"}}
            return run_playbook(MIRROR, nobody, variables, *arguments, env={"PIP_EXTRA_INDEX_URL": extra})

        assert fill("--check").changed("node") == 1 and not mirror.exists()
        assert SECRET not in (filled := fill()).trace and filled.rc == 0
        places = {
            name: mirror / place for place, name in json.loads((mirror / "mirror.json").read_text())["files"].items()
        }
        assert all(path.name == hashlib.sha256(path.read_bytes()).hexdigest() for path in places.values())

        shutil.copytree(mirror, tmp_path / "whole")
        places["low-1.0.tar.gz"].unlink()
        places["greeting-1.0-py3-none-any.whl"].unlink()
        with Cluster(1, "tools", [f"{tmp_path / 'whole'}:/mnt/disk"]) as gap:
            gap.sh("n1", PYTHON)
            offline = variables | {"railyard_offline": True}
            failure = run_playbook("site.yml", gap.hosts(), offline).failure("n1")
            assert "low-1.0.tar.gz (low 1.0)" in failure and "greeting-1.0-py3-none-any.whl" in failure
            assert gap.sh("n1", "ls /opt").split() == ["venv"]

            places["high-1.0.tar.gz"].write_text("damaged")
            server.requests.clear()
            assert "3 of the lock's" in fill().text
            assert sorted(server.requests) == ["/high-1.0.tar.gz", "/low-1.0.tar.gz"]
            assert fill().changed("node") == 0

            for place in (str(mirror), "file:///mnt/disk"):
                assert run_playbook("site.yml", gap.hosts(), offline | {"railyard_mirror": place}).rc == 0
                assert gap.sh("n1", f"{USE}; rm -r /opt/railyard").split() == ["high", "plain", "old", "one"]

    server.requests.clear()
    node.sh("rm -r /opt/railyard")
    with serve(mirror, f"user:{SECRET}") as served:
        result = run_on(node, offline | {"railyard_mirror": served.url.replace("://", f"://user:{SECRET}@")})
    assert (node.says("high; two"), server.requests) == ("high plain old", []) and SECRET not in result.trace


@slow
def test_an_image_keeps_the_locked_base_after_its_tag_has_moved_and_builds_from_a_mirror(stack, tmp_path):
    old, new = (derive(build_image("tools"), f"echo {word} >/base") for word in ("old", "new"))
    lock, mirror, old_id = tmp_path / "railyard.lock", tmp_path / "mirror", inspect(old)["Id"]
    try:
        with registry() as served, Workshop(f"{served.address}/team/base:1") as shop:
            shop.name = f"{served.address}/team/stack:1"
            image = {"base": shop.base, "name": shop.name, "cache": str(shop.cache), "tls_verify": False}
            variables = stack("low", lock=str(lock), mirror=str(mirror), **{f"image_{k}": v for k, v in image.items()})
            _podman("push", "--tls-verify=false", old, shop.base)
            assert run_playbook(LOCK, {}, {}, "-e", json.dumps(variables)).rc == 0
            locked = yaml.safe_load(lock.read_text())["images"][shop.base]

            _podman("push", "--tls-verify=false", new, shop.base)
            _podman("rmi", "--force", old_id)
            assert run_playbook(MIRROR, {"node": {}}, variables).rc == 0
            _podman("rmi", "--force", old_id)
            asked = len(served.requests)
            built = shop.build(variables | {"railyard_offline": True})
            assert built.says("sh", "-c", "cat /base; low") == "old\nlow plain" and len(served.requests) == asked
            assert built.record["base"]["digest"] == locked["digest"]

            assert run_playbook(LOCK, {}, {}, "-e", json.dumps(variables | {"railyard_update": "base_image"})).rc == 0
            assert yaml.safe_load(lock.read_text())["images"][shop.base]["id"] == inspect(new)["Id"]
    finally:
        _podman("rmi", "--force", old_id, new, check=False)


@slow
def test_the_mirror_takes_a_source_package_and_system_packages_from_the_distribution(node, tmp_path):
    variables = {"profile": "none", "hardware": "cpu", "libfabric_enabled": True, "libfabric_source": "distro"}
    variables |= {"libfabric_features": ["verbs"], "lock": str(tmp_path / "lock"), "mirror_dir": str(tmp_path)}
    variables = {f"railyard_{name}": value for name, value in variables.items()}
    run_on(node, variables, playbook=LOCK)
    assert node.says("dpkg -s libibverbs-dev &>/dev/null || echo absent") == "absent"
    run_on(node, variables, playbook=MIRROR)
    locked, names = section(tmp_path / "lock"), json.loads((tmp_path / "mirror.json").read_text())["files"].values()
    assert f"libfabric_{locked['components']['libfabric']['version']}.orig.tar" in " ".join(names)
    assert locked["packages"]["libibverbs-dev"]["file"] in names


@slow
def test_a_workload_starts_the_locked_image_after_its_tag_has_moved(tmp_path):
    with no_route_out(), registry() as hub, GpuHost("cpu") as host:
        old = publish(hub, "team/app", "1", labels={"age": "old"})
        shared = {"railyard_lock": str(tmp_path / "lock"), "railyard_hardware": "cpu", "railyard_profile": "none"}
        workload = {"image": f"{hub.address}/team/app:1", "insecure_registries": [hub.address], "gpus": "none"}
        variables = {f"railyard_workload_{name}": value for name, value in workload.items()}
        variables |= {"railyard_prefix": str(tmp_path / "prefix"), "railyard_system_changes": False}
        local = {"node": {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}}
        assert run_playbook(LOCK, local, shared | variables, ansible_bin=host.bin / "ansible-playbook").rc == 0

        assert publish(hub, "team/app", "1", labels={"age": "new"}) != old
        host.remove_images()
        assert outcome(host.run(shared | workload))["image"]["digest"] == old
        refused = host.run(shared | workload | {"image": f"{hub.address}/team/app:2"}, succeeds=False)
        assert f"app:2, and the lock has {hub.address}/team/app:1" in refused.failure("node")
