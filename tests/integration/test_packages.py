"""The system module under a lock, offline and from kept files, with real apt and dnf on tiny repositories."""

import hashlib
import json
import shutil

import pytest
from support.nodes import Node
from support.packages import Repositories, call, distribution, gadget, package, system, versions

pytestmark = pytest.mark.slow

APPLY = ("staged", "present")
CONFIGURATION = "$(ls -d /etc/apt /var/lib/apt /var/cache/apt /etc/yum.repos.d /etc/pki /var/cache/dnf 2>/dev/null)"
FIRST = dict.fromkeys(["libbase", "libtiny", "tiny-dev", "libwrench", "wrench"], "1.0-1")
FIRST |= {"gadget": "1.1-1", "gadget-libs": "1.1-1"}


@pytest.fixture(params=["deb", "rpm"])
def repositories(request):
    with Repositories.start(request.param) as started:
        yield started


def work(repositories, version="1"):
    return {"sets": repositories.sets(version), "tools": ["wrench"]}


def tiny(packages):
    return {name: entry["version"] for name, entry in packages.items() if name in FIRST}


def publish_newer(repositories, withdrawn=None):
    repositories.publish("distro", distribution("2.0-1"), withdrawn)
    repositories.publish("vendor", gadget("1.2"))


def test_a_lock_is_resolved_without_a_change_and_outlasts_newer_packages(repositories):
    first = repositories.node()
    before = first.stamps(CONFIGURATION)
    lock = system(first, "resolved", **work(repositories))
    locked = lock["packages"]
    assert first.stamps(CONFIGURATION) == before
    assert versions(first) == {"libbase": "1.0-1"}
    assert (lock["changed"], lock["versions"], tiny(locked)) == (False, {"gadget": "1.1"}, FIRST)
    for name in FIRST:
        file = repositories.directory / locked[name]["url"].removeprefix(f"{repositories.url}/")
        assert (file.name, hashlib.sha256(file.read_bytes()).hexdigest()) == (
            locked[name]["file"],
            locked[name]["sha256"],
        )

    publish_newer(repositories)
    assert "notes" not in system(first, *APPLY, **work(repositories), locked=locked)
    assert versions(first) == FIRST
    # With the lock or without, a node that has the packages resolves to what it has.
    assert system(first, "resolved", **work(repositories, "1.1"), locked=locked)["packages"] == locked
    assert tiny(system(first, "resolved", **work(repositories, "1.1"))["packages"]) == FIRST

    # A neighbour that took the newest is brought back, but its base and its tools are not.
    second = repositories.node()
    second.sh("if command -v dnf; then dnf -y upgrade libbase; else apt-get -y install libbase; fi")
    system(second, *APPLY, **work(repositories))
    assert set(versions(second).values()) == {"2.0-1", "1.2-1"}
    system(second, *APPLY, **work(repositories, "1.1"), locked=locked)
    assert versions(second) == FIRST | dict.fromkeys(["libbase", "libwrench", "wrench"], "2.0-1")


def test_only_what_is_named_becomes_newer_with_what_it_needs(repositories):
    node = repositories.node()
    locked = system(node, *APPLY, "resolved", **work(repositories))["packages"]
    publish_newer(repositories)

    def newer(*names):
        return tiny(system(node, "resolved", **work(repositories), locked=locked, newer=names)["packages"])

    assert newer("gadget") == FIRST | {"gadget": "1.2-1", "gadget-libs": "1.2-1"}
    assert newer("tiny") == FIRST | {"tiny-dev": "2.0-1", "libtiny": "2.0-1"}
    assert newer("tools") == FIRST | {"wrench": "2.0-1", "libwrench": "2.0-1"}
    repositories.publish("vendor", gadget("1.3", "libtiny, libwrench (>= 2.0)"))
    assert newer("gadget") == FIRST | {"gadget": "1.3-1", "gadget-libs": "1.3-1", "libwrench": "2.0-1"}
    assert versions(node) == FIRST


def test_a_locked_version_that_has_gone_is_named_before_any_change(repositories):
    node, neighbour = repositories.node(), repositories.node()
    locked = system(neighbour, *APPLY, "resolved", **work(repositories))["packages"]
    publish_newer(repositories, withdrawn="libwrench*1.0*")
    failure = system(node, *APPLY, **work(repositories, "1.1"), locked=locked, succeeds=False)
    assert "The lock has libwrench 1.0-1, which the repositories no longer offer" in failure
    assert versions(node) == {"libbase": "1.0-1"}
    again = system(neighbour, "resolved", **work(repositories, "1.1"))
    assert again["packages"]["libwrench"] == {"version": "1.0-1"}
    assert "no longer have libwrench 1.0-1" in again["notes"][0]


def test_the_bootstrap_takes_locked_versions_with_only_a_shell():
    with Repositories.start("deb") as repositories, Node.start("bootstrap", "bare") as node:
        node.sh(repositories.setup)
        publish_newer(repositories, withdrawn="libtiny*1.0*")
        locked = {name: {"version": version, "url": repositories.url} for name, version in FIRST.items()}

        def install(name, succeeds=True):
            command = f"sh -c 'apt-get update && apt-get -y install {name}'"
            return call(node, "bootstrap", [{"command": command, "locked": locked}], succeeds=succeeds)

        install("wrench")
        assert "libtiny" in (failure := install("tiny-dev", succeeds=False)) and "lock again" in failure
        assert versions(node) == dict.fromkeys(["libbase", "libwrench", "wrench"], "1.0-1")
        assert not node.sh("find /etc /var/cache -name '*railyard*'").stdout


def test_a_package_of_the_base_is_not_downgraded_for_a_lock(repositories):
    repositories.publish("distro", [package("base-dev", "1.0-1", "libbase (= 1.0-1)")])
    node = repositories.node()
    locked = system(node, "resolved", tools=["base-dev"])["packages"]
    repositories.publish("distro", [package("libbase", "2.0-1"), package("base-dev", "2.0-1", "libbase (= 2.0-1)")])
    node.sh(
        "if command -v dnf; then dnf -y --refresh upgrade libbase; else apt-get update; apt-get install libbase; fi"
    )
    assert "Railyard downgrades only its own" in system(node, *APPLY, tools=["base-dev"], locked=locked, succeeds=False)
    assert versions(node) == {"libbase": "2.0-1"}


def test_offline_the_files_come_from_the_mirror_and_no_repository_is_added(repositories, tmp_path):
    node = repositories.node()
    locked = system(node, "resolved", **work(repositories))["packages"]
    (tmp_path / "files").mkdir()
    for entry in (entry for name, entry in locked.items() if name in FIRST):
        file = repositories.directory / entry["url"].removeprefix(f"{repositories.url}/")
        shutil.copy(file, tmp_path / "files" / entry["sha256"])
    (tmp_path / "lock.yml").write_text("")
    offline = {"railyard_offline": True, "railyard_mirror": str(tmp_path), "railyard_lock": str(tmp_path / "lock.yml")}
    options = {**work(repositories, "1.1"), "locked": locked, "variables": offline}
    repositories.requests.clear()

    damaged = tmp_path / "files" / locked["gadget-libs"]["sha256"]
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:-1])
    assert f"copy of {locked['gadget-libs']['file']} is damaged" in system(node, *APPLY, **options, succeeds=False)
    assert versions(node) == {"libbase": "1.0-1"}
    damaged.write_bytes(whole)
    system(node, *APPLY, **options)
    assert versions(node) == FIRST
    node.sh("rm /usr/share/tiny/gadget")
    system(node, *APPLY, **options)
    assert versions(node) == FIRST
    assert repositories.requests == []
    assert not node.sh("find /etc -name '*railyard-vendor*'; find /opt/railyard -name '*.deb' -o -name '*.rpm'").stdout


def recorded(node):
    """What a generation keeps of the sets."""
    present, sets = versions(node), []
    for name, packages in {"tiny": ["tiny-dev", "libtiny"], "gadget": ["gadget", "gadget-libs"]}.items():
        spec = json.loads(node.sh(f"cat /opt/railyard/receipts/system/{name}.json").stdout)["spec"]
        sets.append({"receipt": name, "spec": spec, "packages": {package: present[package] for package in packages}})
    return sets


@pytest.mark.parametrize("had_kept", [True, False], ids=["kept", "earlier_release"])
def test_earlier_sets_come_back_from_kept_files_alone(repositories, had_kept):
    node = repositories.node()
    system(node, *APPLY, **work(repositories), keep=had_kept)
    earlier = recorded(node)
    publish_newer(repositories)
    locked = system(node, "resolved", **work(repositories), newer=["gadget", "tiny"])["packages"]
    assert "notes" not in system(node, *APPLY, **work(repositories, "1.2"), locked=locked, keep=True)
    later = versions(node)
    assert later == FIRST | {"gadget": "1.2-1", "gadget-libs": "1.2-1", "tiny-dev": "2.0-1", "libtiny": "2.0-1"}
    repositories.requests.clear()

    node.sh("cd /opt/railyard; cp -r packages /root; for f in $(grep -l gadget-libs packages/*.json); do\n"
            "echo >>$(ls ${f%json}* | grep -v json); done")  # fmt: skip
    failure = system(node, *APPLY, sets=earlier, from_kept=True, keep=True, succeeds=False)
    assert "has not kept gadget-libs 1.1-1, and nothing was changed" in failure
    assert versions(node) == later
    node.sh("cp /root/packages/* /opt/railyard/packages")
    forward = recorded(node)
    system(node, *APPLY, sets=earlier, from_kept=True, keep=True)
    assert (versions(node), recorded(node)) == (FIRST, earlier)
    system(node, *APPLY, sets=forward, from_kept=True, keep=True)
    assert versions(node) == later
    assert repositories.requests == []


def test_a_change_warns_of_files_that_cannot_be_kept_and_can_be_downloaded_ahead(repositories):
    node = repositories.node()
    system(node, *APPLY, **work(repositories), keep=False)
    node.sh("if command -v dnf; then dnf clean packages; else apt-get clean; fi")
    repositories.publish("vendor", gadget("1.2"), withdrawn="gadget-libs*1.1*")
    before = node.stamps("/etc")
    notes = system(node, "downloaded", **work(repositories, "1.2"), keep=True)["notes"]
    assert notes == ["The files of gadget-libs 1.1-1 cannot be had, so rollback cannot bring them back."]
    assert node.stamps("/etc") == before
    repositories.requests.clear()
    system(node, *APPLY, **work(repositories, "1.2"), keep=True)
    assert versions(node)["gadget-libs"] == "1.2-1"
    assert not [path for path in repositories.requests if path.endswith(repositories.family)]


def test_everything_of_ours_is_taken_away(repositories):
    node = repositories.node()
    system(node, *APPLY, **work(repositories), keep=True)
    repositories.publish("distro", [package("theirs", "1.0-1", "libwrench")])
    node.sh("if command -v dnf; then dnf -y --refresh install theirs; else apt-get update; apt-get install theirs; fi")
    assert system(node, "absent")["kept"] == ["libwrench"]
    assert versions(node) == dict.fromkeys(["libbase", "libwrench", "theirs"], "1.0-1")
    assert not node.sh("find /etc -name '*railyard*'; find /opt/railyard -path '*/packages/*'").stdout
    assert not node.sh("cat /etc/dnf/plugins/versionlock.list | grep gadget", check=False).stdout
