"""Plans under a lock, the lock's file, and what an upgrade moves."""

import copy
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.plugin_utils._lock.lock_file import Lock
from ansible_collections.railyard.gpu.plugins.plugin_utils._lock.section import section_of
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.locked import kind_of
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.plan import make_plan
from support.planning import Planner, settings, versions

OLD = {"ucx_version": "1.19.1", "nvidia_driver_version": "580", "cuda_version": "13.0", "nccl_version": "2.29.3"}
PROFILES = [
    ("p5.48xlarge", "auto"),
    ("hgx-h100", "auto"),
    ("mi300x", "auto"),
    ("p5.48xlarge", "aws_efa"),
    ("hgx-h100", "nixl_bench"),
    ("hgx-h100", "starter"),
]


def write_lock(path, node, **variables):
    plan = node.converge(**variables).plan(**variables)
    Lock(str(path)).write({kind_of(plan.node, plan.settings): section_of(plan, {})}, {})
    return str(path)


@pytest.fixture(scope="module")
def neighbour():
    return Planner("hgx-h100", packages={})


@pytest.fixture(scope="module")
def lock(neighbour, tmp_path_factory):
    return write_lock(tmp_path_factory.mktemp("lock") / "railyard.lock", neighbour, **OLD)


@pytest.fixture
def fresh():
    return Planner("hgx-h100", packages={})


def homes(node, **variables):
    return {name: (one["version"], one["origin"], one["path"]) for name, one in node.components(**variables).items()}


def changed(node, first=None, **variables):
    given = settings(sysroot="/", **variables)
    return make_plan("node07", node.evidence, given.continuing(first) if first else given.moving())


@pytest.mark.parametrize(("kind", "profile"), PROFILES)
def test_a_lock_leaves_its_node_alone_and_gives_a_new_node_the_same(kind, profile, tmp_path):
    node, other = Planner(kind, packages={}), Planner(kind, packages={})
    lock = write_lock(tmp_path / "lock", node, profile=profile)
    assert not node.plan(profile=profile, lock=lock).work["pending"]
    assert homes(other.converge(profile=profile, lock=lock), profile=profile, lock=lock) == homes(node, profile=profile)


def test_the_lock_comes_before_the_catalog_and_before_what_is_installed(neighbour, lock, fresh):
    assert homes(copy.deepcopy(fresh).converge(lock=lock), lock=lock) == homes(neighbour, **OLD)
    assert fresh.converge().components()["ucx"]["version"] != "1.19.1"
    moved = fresh.components(lock=lock)
    assert (moved["ucx"]["version"], moved["nvidia_driver"]["version"]) == ("1.19.1", "580.178.04")
    assert moved["ucx"]["reason"].endswith("locked")


def test_the_lock_comes_before_a_profile_that_has_moved(fresh, tmp_path):
    def profile(version):
        return {"profile": "mine", "profiles": {"mine": {"components": {"ucx": {"version": version}}}}}

    lock = write_lock(tmp_path / "lock", Planner("hgx-h100", packages={}), **profile("1.19.1"))
    assert fresh.components(**profile("1.20.0"), lock=lock)["ucx"]["version"] == "1.19.1"


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"ucx_version": "1.20"}, "railyard_ucx_version is 1.20, and the lock has 1.19.1."),
        ({"nccl_origin": "source"}, "railyard_nccl_origin is source, and the lock has wheel."),
        ({"nixl_enabled": False}, "railyard_nixl_enabled is false, and the lock has it at "),
        (
            {"ucx_source": "https://me:pw@example.com/ucx-1.19.1.tar.gz"},
            "is https://example.com/ucx-1.19.1.tar.gz, and",
        ),
        ({"ucx_patches": ["https://example.com/fix.patch"]}, "ucx needs https://example.com/fix.patch,\nand the lock"),
        ({"etcd_enabled": True}, "The variables ask for etcd, and the lock does not have it."),
        ({"profile": "starter"}, "profile starter, stack default\nand the lock has only:\n  ubuntu 24.04 x86_64 host"),
        ({"update": "ucx"}, "railyard_update cannot move"),
    ],
)
def test_a_disagreement_shows_both_sides(lock, fresh, variables, said):
    assert said in (refusal := fresh.refusal(lock=lock, **variables)) and "playbook lock" in refusal


def test_an_origin_that_the_recipe_has_lost_is_named(lock, fresh, tmp_path):
    (tmp_path / "lock").write_text(Path(lock).read_text().replace("origin: wheel", "origin: tape"))
    assert "The lock has nccl from tape, and its recipe" in fresh.refusal(lock=str(tmp_path / "lock"))


def test_a_series_agrees_with_its_locked_release(lock, fresh):
    assert fresh.components(lock=lock, nvidia_driver_version="580")["nvidia_driver"]["version"] == "580.178.04"


def test_what_the_catalog_has_added_to_auto_stays_out(fresh, tmp_path):
    lock = write_lock(tmp_path / "lock", Planner("hgx-h100", packages={}), nvshmem_enabled=False)
    assert {"name": "nvshmem", "reason": "NVSHMEM is not in the lock."} in fresh.plan(lock=lock).document["left_out"]


def test_locking_again_moves_only_what_is_named_or_disputed(lock, fresh):
    def relocked(**variables):
        plan = make_plan("node07", fresh.evidence, settings(sysroot="/", lock=lock, **variables).relocking())
        return {one["name"]: one["version"] for one in plan.document["components"] if one["name"] in ("ucx", "nccl")}

    newest = fresh.components(cuda_version="13.0")
    assert relocked() == {"ucx": "1.19.1", "nccl": "2.29.3"}
    assert relocked(update="ucx") == {"ucx": newest["ucx"]["version"], "nccl": "2.29.3"}
    assert relocked(ucx_version="1.20.0") == {"ucx": "1.20.0", "nccl": "2.29.3"}
    assert relocked(update="all") == {name: newest[name]["version"] for name in ("ucx", "nccl")}


def test_only_an_upgrade_moves_what_is_installed_and_its_later_plans_hold_that(neighbour, lock, fresh):
    def of(plan):
        return versions({one["name"]: one for one in plan.document["components"]})

    installed, newest = versions(neighbour.components()), versions(fresh.components())
    assert installed["nvidia_driver"] != newest["nvidia_driver"] and installed["ucx"] != newest["ucx"]
    first = changed(neighbour)
    assert [of(first)[name] for name in ("ucx", "nvidia_driver")] == [newest["ucx"], newest["nvidia_driver"]]
    later = of(changed(neighbour, first.work["kept"]))
    assert [later[name] for name in ("ucx", "nvidia_driver")] == [newest["ucx"], newest["nvidia_driver"]]
    assert of(changed(neighbour, update="ucx")) == {**installed, "ucx": newest["ucx"]}
    assert of(changed(neighbour, lock=lock)) == installed


def test_a_source_that_the_lock_knows_is_left_to_the_builder(lock, fresh):
    work = fresh.resolve(lock=lock).work
    assert "ucx" not in [source["name"] for group in [*work["sources"].values(), work["absent"]] for source in group]
    assert [s["name"] for entry in work["entries"] if entry["name"] == "ucx" for s in entry["downloads"]] == ["ucx"]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text.replace("format: 1", "format: 2"), "A newer Railyard wrote it"),
        (lambda text: text.replace("format: 1\n", ""), "it has no format number"),
        (lambda text: text.replace("nodes:", "<<<<<<< ours\nnodes:"), "finish its merge"),
        (lambda text: text.rpartition("    packages:")[0], "> packages is missing or wrong"),
        (lambda text: text.replace("  file: ", "  ../../etc/file: "), "../../etc/file is missing or wrong"),
        (lambda text: text.replace("version: 1.19.1", "version: 1.19"), "ucx > version is missing or wrong"),
    ],
)
def test_a_damaged_lock_is_refused_with_the_place(lock, tmp_path, damage, said):
    (tmp_path / "lock").write_text(damage(Path(lock).read_text()))
    with pytest.raises(RailyardError, match="lock") as raised:
        _ = Lock(str(tmp_path / "lock")).sections
    assert said in str(raised.value)


def test_a_lock_saved_on_windows_reads_the_same(lock, tmp_path):
    (tmp_path / "lock").write_bytes(b"\xef\xbb\xbf" + Path(lock).read_bytes().replace(b"\n", b"\r\n"))
    assert replace(Lock(lock), path=str(tmp_path / "lock")).sections == Lock(lock).sections


def test_offline_needs_a_lock_and_a_mirror():
    with pytest.raises(RailyardError, match="railyard_offline needs railyard_lock"):
        settings(offline=True, mirror="/mnt/disk")
