"""Packages under a lock, and the files that a node keeps of them."""

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._system import locked
from ansible_collections.railyard.gpu.plugins.module_utils._system.apt import _plain_url
from ansible_collections.railyard.gpu.plugins.module_utils._system.pool import kept_pool, prune_kept

KERNEL = "5.14.0-611.5.1.el9_7"


def installed(**sources):
    return {name: {"version": "2", "source": source} for name, source in sources.items()}


def receipt(spec, packages, held=(), brought=()):
    return {"spec": spec, "packages": dict.fromkeys(packages), "held": dict.fromkeys(held), "brought": list(brought)}


@pytest.mark.parametrize(
    ("spec", "held", "ours", "moves"),
    [
        ({}, [], ["a"], True),
        ({}, [], [], False),
        ({"matched": ["a"]}, ["a"], [], True),
        ({"hold": ["a*"]}, ["a"], ["a"], False),
        ({"installer": {"kind": "efa"}}, ["a"], ["a"], False),
    ],
    ids=["ours", "foreign", "pinned", "a_held_kernel", "an_installers"],
)
def test_a_lock_moves_only_what_a_set_decides(spec, held, ours, moves):
    assert locked.off_lock(receipt(spec, ["a"], held), installed(a="a"), ours, {"a": "1"}) == ["a"] * moves


def test_a_set_is_recorded_with_what_came_with_it_and_with_ours_of_its_source():
    node = installed(dev="verbs", library="verbs", theirs="verbs", along="x", tool="y")
    found = locked.package_versions(receipt({}, ["dev"], brought=["along"]), node, node.keys() - {"theirs"})
    assert found == {"along": "2", "dev": "2", "library": "2"}


def test_kernels_of_rpm_are_locked_side_by_side():
    name = locked.lock_name("kernel-devel", KERNEL)
    assert (name, locked.package_name(name, KERNEL)) == (f"kernel-devel-{KERNEL}", "kernel-devel")
    assert locked.lock_name("kernel-headers", KERNEL) == "kernel-headers"
    assert locked.has_version({"kernel-devel": {"version": "6.0-1", "provides": [name]}}, name, KERNEL)
    assert not locked.has_version({"kernel-devel": {"version": "6.0-1"}}, name, KERNEL)


@pytest.mark.parametrize(("name", "version"), [("a", "1\nPin-Priority: 1001"), ("--purge", "1"), ("a", "*"), ("a", "")])
def test_a_locked_package_is_one_word(name, version):
    with pytest.raises(RailyardError, match="Lock again"):
        locked.versions_of({name: {"version": version}})


@pytest.mark.parametrize(
    "output",
    ["E: Version '1.0' for 'libfoo' was not found", " x : Depends: libfoo (>= 1)", "package libfoo-1:1.0-1.x86_64 is"],
)
def test_a_complaint_names_whole_packages(output):
    assert locked.mentioned(["libfoo", "foo", "lib", "libfoo-dev"], f"{output} libfoo-devel") == ["libfoo"]


def test_files_are_needed_for_what_differs_is_damaged_or_is_superseded():
    entries = {name: {"version": "2", "sha256": name} for name in ("same", "damaged", "superseded", "absent")}
    entries |= {"older": {"version": "3", "sha256": "older"}, "bundled": {"version": "1"}}
    node = installed(same="", damaged="", superseded="", older="")
    sets, receipts = {"old": {}, "new": {"supersedes": ["super*"]}}, {"old": {"damaged": ["damaged"]}}
    assert sorted(locked.files_needed(entries, node, sets, receipts)) == ["absent", "damaged", "older", "superseded"]


def test_a_list_of_mirrors_gives_its_first(tmp_path):
    (tmp_path / "debian.list").write_text("# ours\nhttps://a.example/debian/\nhttps://b.example/debian\n")
    assert _plain_url(f"mirror+file:{tmp_path}/debian.list/pool/x.deb") == "https://a.example/debian/pool/x.deb"


@pytest.fixture
def pool(layout, tmp_path):
    for name, version in (("driver", "1"), ("driver", "2"), ("fabric", "1")):
        (file := tmp_path / f"{name}{version}").write_text(file.name)
        kept_pool(layout).add(name, version, file, "deb")
    return kept_pool(layout)


def test_pruning_leaves_what_any_mapping_wants(pool, layout):
    (pool.directory / f"{'0' * 64}.deb").write_text("cut short")
    assert prune_kept(layout, [{"driver": "2"}, {"fabric": "1", "other": "1"}]) == ["driver 1"]
    assert sorted(path.read_text() for path in pool.directory.glob("*.deb")) == ["driver2", "fabric1"]
    prune_kept(layout, [])
    assert not pool.directory.exists()


def test_a_damaged_file_is_forgotten(pool, layout):
    pool.find("driver", "1").write_text("other")
    assert pool.find("driver", "1") is None and not kept_pool(layout).has("driver", "1")
    assert pool.find("driver", "2") and not pool.find("driver", "2", "0" * 64)


def test_a_file_that_others_can_write_is_copied(layout, tmp_path):
    (file := tmp_path / "open").write_text("whole")
    file.chmod(0o666)
    kept_pool(layout).add("driver", "1", file, "deb")
    file.write_text("changed")
    assert kept_pool(layout).find("driver", "1").read_text() == "whole"
