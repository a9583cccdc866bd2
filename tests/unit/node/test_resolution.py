"""From system sets to transactions, and the repositories that they are read from."""

import fnmatch

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._probe.reader import TreeReader
from ansible_collections.railyard.gpu.plugins.module_utils._system import repositories
from ansible_collections.railyard.gpu.plugins.module_utils._system.manager import Manager
from ansible_collections.railyard.gpu.plugins.module_utils._system.resolution import batches, resolve
from support.trees import write_files

DRIVER = {"name": "nvidia_driver", "version": "580", "resolves": True, "matched": ["dkms"], "wanted": ["dkms"]}
FABRIC = {**DRIVER, "name": "fabric_manager", "follows": "nvidia_driver", "matched": ["fm"], "wanted": ["fm"]}
BOTH = {"nvidia_driver": DRIVER, "fabric_manager": FABRIC}


class Packages:
    """The part of a Manager that answers questions."""

    family, order = "deb", Manager.order

    def __init__(self, offered, installed):
        self._offered, self._installed = offered, installed

    def installed(self):
        return {name: {"version": version} for name, version in self._installed.items()}

    def available(self, patterns, urls):
        return {name: list(self._offered[name]) for p in patterns for name in fnmatch.filter(self._offered, p)}

    def with_exact_dependencies(self, exact):
        return exact


@pytest.fixture
def transaction(layout):
    def make(batch, offered, installed=None, receipts=None, foreign=None):
        return resolve(
            Packages(offered, installed or {}), layout, batch, receipts or {}, foreign or {}, installed or ()
        )

    return make


def receipt(spec, held):
    return {"spec": spec, "held": held, "packages": {name: {"version": version} for name, version in held.items()}}


def test_followers_join_their_leader_and_plain_sets_keep_their_place():
    sets = {"kernel": {}, "rdma": {}, "nvidia_driver": DRIVER, "tuning": {}, "fabric_manager": FABRIC}
    assert [list(batch) for batch in batches(sets)] == [["kernel", "rdma"], list(BOTH), ["tuning"]]


def test_the_newest_release_of_the_series_that_all_packages_have_is_taken(transaction):
    offered = {
        "dkms": ["1:580.95.05-1", "1:580.105.08-2", "1:580.105.08-10", "1:580.126.09-1", "1:595.45.04-1"],
        "fm": ["580.95.05-1", "580.105.08-1", "595.45.04-1"],
    }
    found = transaction(BOTH, offered)
    assert found.holds == {"nvidia_driver": {"dkms": "1:580.105.08-10"}, "fabric_manager": {"fm": "580.105.08-1"}}
    assert found.changes == ["install dkms", "install fm"]


def test_a_release_candidates_build_comes_before_the_final_one(transaction):
    found = transaction({"nvidia_driver": DRIVER}, {"dkms": ["580.95-1", "580.95-1~rc2"]})
    assert found.exact == {"dkms": "580.95-1"}


def test_a_locked_version_is_taken_whatever_is_newer(layout):
    packages = Packages({"dkms": ["580.95-1", "580.105-1"]}, {})
    found = resolve(packages, layout, {"nvidia_driver": DRIVER}, {}, {}, locked={"dkms": "580.95-1"})
    assert found.exact == {"dkms": "580.95-1"}


@pytest.mark.parametrize(("fabric", "shown"), [({"fm": ["570.1-1", "580.95.05-1"]}, "580.95.05"), ({}, "not offered")])
def test_without_a_common_release_the_refusal_lists_what_each_has(transaction, fabric, shown):
    with pytest.raises(RailyardError, match="Set railyard_nvidia_driver_version") as refusal:
        transaction(BOTH, {"dkms": ["580.105.08-1"], **fabric})
    assert f"\n  dkms: 580.105.08\n  fm: {shown}\n" in str(refusal.value)


@pytest.mark.parametrize("offered", [["580.95-1", "580.95-2", "580.105-1"], ["580.105-1"]], ids=["newer", "withdrawn"])
def test_the_recorded_version_stays(transaction, offered):
    held = {"dkms": "580.95-1"}
    found = transaction({"nvidia_driver": DRIVER}, {"dkms": offered}, held, {"nvidia_driver": receipt(DRIVER, held)})
    assert (found.exact, found.changes) == (held, [])


def test_a_package_that_someone_upgraded_goes_back_to_the_recorded_version(transaction):
    held, offered = {"dkms": "580.95-1"}, {"dkms": ["580.95-1", "580.105-1"]}
    receipts = {"nvidia_driver": receipt(DRIVER, held)}
    found = transaction({"nvidia_driver": DRIVER}, offered, {"dkms": "580.105-1"}, receipts)
    assert (found.exact, found.changes) == (held, ["install dkms"])


def test_a_withdrawn_version_that_is_no_longer_installed_is_refused(transaction):
    spec = {**DRIVER, "version": "580.95"}
    receipts = {"nvidia_driver": receipt(spec, {"dkms": "580.95-1"})}
    with pytest.raises(RailyardError, match=r"has none for nvidia_driver 580\.95"):
        transaction({"nvidia_driver": spec}, {"dkms": ["580.105-1"]}, {}, receipts)


@pytest.mark.parametrize(("cuda", "version"), [("12", "2.28.9-1+cuda12.9"), ("13", "2.29.2-1+cuda13.1")])
def test_a_library_is_taken_in_its_build_for_the_chosen_cuda(transaction, cuda, version):
    spec = {"name": "nccl", "version": "", "resolves": True, "matched": ["libnccl2"], "matching": f"*+cuda{cuda}.*"}
    offered = {"libnccl2": ["2.28.9-1+cuda12.9", "2.28.9-1+cuda13.0", "2.29.2-1+cuda13.1"]}
    assert transaction({"nccl@default": spec}, offered).exact == {"libnccl2": version}


def test_the_family_is_held_at_the_release_and_moved_only_where_it_is_installed(transaction):
    offered = {name: ["570.1-1", "580.95-1"] for name in ("dkms", "nvidia-smi", "nvidia-settings")}
    batch = {"nvidia_driver": {**DRIVER, "family": ["nvidia-*"]}}
    found = transaction(batch, {**offered, "nvidia-ctk": ["1.18-1"]}, {"nvidia-smi": "570.1-1", "nvidia-ctk": "1.17-1"})
    assert found.exact == dict.fromkeys(offered, "580.95-1")
    assert found.changes == ["install dkms", "install nvidia-smi"]


@pytest.mark.parametrize(("name", "removed"), [("nvidia_driver", ["dkms-570"]), ("cuda@default", [])])
def test_superseded_packages_go_unless_they_are_a_stacks(transaction, name, removed):
    held = {"dkms-570": "570.1-1", "dkms": "570.1-1"}
    receipts = {name: receipt({**DRIVER, "version": "570"}, held)}
    found = transaction({name: DRIVER}, {"dkms": ["570.1-1", "580.95-1"]}, {**held, "theirs": "570.1-1"}, receipts)
    assert (found.exact, found.install, found.remove) == ({"dkms": "580.95-1"}, ["dkms"], removed)


def test_a_takeover_removes_only_what_is_named_installed_and_not_wanted_again(transaction):
    installed = dict.fromkeys(("dkms", "driver-550", "theirs"), "550.1-1")
    foreign = {"nvidia_driver": {"packages": ["dkms", "driver-550", "gone"]}}
    found = transaction({"nvidia_driver": DRIVER}, {"dkms": ["580.95-1"]}, installed, foreign=foreign)
    assert found.changes == ["install dkms", "remove driver-550"]


def test_what_was_removed_or_damaged_comes_back(transaction):
    spec = {"wanted": ["libfoo-dev"]}
    recorded = {"spec": spec, "held": {}, "packages": {"libfoo-dev": {}, "libfoo1": {}}, "damaged": ["libfoo-dev"]}
    found = transaction({"foo": spec}, {}, {"libfoo-dev": "1"}, {"foo": recorded})
    assert found.changes == ["install libfoo1", "reinstall libfoo-dev"]


VENDOR, MIRROR = "https://vendor.example/cuda", "https://mirror.example/vendor.example/cuda"
APT, DNF = "etc/apt/sources.list.d", "etc/yum.repos.d"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("etc/apt/sources.list", "deb http://vendor.example/cuda/ /\n", "http://vendor.example/cuda/"),
        (f"{APT}/a.list", f"deb [signed-by=/usr/share/keyrings/a.gpg] {VENDOR} /\n", VENDOR),
        (f"{APT}/a.list", f"deb {MIRROR}/ /\n", f"{MIRROR}/"),
        (f"{APT}/a.list", "deb https://user:secret@vendor.example/cuda /\n", VENDOR),
        (f"{APT}/a.list", f"# deb {VENDOR} /\ndeb {VENDOR}-beta /\n", MIRROR),
        (f"{APT}/a.list.save", f"deb {VENDOR} /\n", MIRROR),
        (f"{APT}/a.sources", f"URIs: https://other.example\nEnabled: no\n\nURIs: {VENDOR}\nSuites: /\n", VENDOR),
        (f"{APT}/a.sources", f"URIs: {VENDOR}\nEnabled: no\n", MIRROR),
        (f"{APT}/railyard-cuda.sources", f"URIs: {VENDOR}\n", MIRROR),
        (f"{DNF}/a.repo", f"[other]\nenabled=0\n[cuda]\nbaseurl={VENDOR}\nenabled=1\n", VENDOR),
        (f"{DNF}/a.repo", f"[cuda]\nbaseurl={VENDOR}\nenabled = 0\n[other]\ngpgkey={VENDOR}/key.pub\n", MIRROR),
    ],
)
def test_a_source_is_adopted_if_it_is_someone_elses_and_in_use(tmp_path, layout, monkeypatch, path, text, expected):
    monkeypatch.setattr(repositories, "TreeReader", lambda: TreeReader(str(write_files(tmp_path, {path: text}))))
    assert repositories.address(layout, {"id": "cuda", "url": MIRROR, "vendor_url": VENDOR}) == expected
