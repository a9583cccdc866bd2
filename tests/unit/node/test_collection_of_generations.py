"""Which generations, entries and downloads go, with real processes that use them."""

import contextlib
import os
import shutil
import subprocess
import sys

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import write_record
from ansible_collections.railyard.gpu.plugins.module_utils._history import collection, processes, removal
from ansible_collections.railyard.gpu.plugins.module_utils._history.collection import Collector
from ansible_collections.railyard.gpu.plugins.module_utils._history.processes import Process, why_unseen
from ansible_collections.railyard.gpu.plugins.module_utils._history.remains import remains
from ansible_collections.railyard.gpu.plugins.module_utils._history.side_effects import (
    noting_side_effects,
    undo_side_effects,
)
from ansible_collections.railyard.gpu.plugins.module_utils._history.switch import switch
from ansible_collections.railyard.gpu.plugins.module_utils._store import generations
from ansible_collections.railyard.gpu.plugins.module_utils._store.history import numbers, record_system
from ansible_collections.railyard.gpu.plugins.module_utils._store.trials import begin_trial
from ansible_collections.railyard.gpu.plugins.module_utils._system.pool import kept_pool
from support.generations import Prefix
from support.trees import write_files

AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="starts a process as another user, or in a namespace")


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    return Prefix(tmp_path, monkeypatch)


@pytest.fixture
def three(prefix):
    for version in "123":
        prefix.activate(f"low-{version}", "side-1")
    return prefix


def collect(prefix, keep=1, staged=False):
    collector = Collector(prefix.layout)
    garbage = collector.old(keep, True, staged)
    collector.remove(garbage, staged)
    return garbage


def names(directory):
    return sorted(path.name.removesuffix(".json").removesuffix(".log") for path in directory.glob("*-[0-9]*"))


def tree(directory):
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*"))


@contextlib.contextmanager
def process(script="", before=(), program=sys.executable, **options):
    """It has run `script` when the block begins."""
    command = [*before, program, "-c", f"{script}\nprint(flush=True)\ninput()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as started:
        try:
            assert started.stdout.readline()
            yield started
        finally:
            started.kill()


def test_old_generations_go_with_all_that_only_they_had(three):
    layout = three.layout
    collect(three, 2)
    assert numbers(layout, "default") == [2, 3]
    assert sorted(os.listdir(layout.modulefiles / "railyard/default")) == [".version", "2", "3"]
    for directory in (layout.store, layout.store_receipts, layout.downloads, layout.logs):
        assert names(directory) == ["low-2", "low-3", "side-1"]
    assert generations.differences(layout, "default", three.content("low-3", "side-1")) == []


def test_another_stack_keeps_its_entries(three):
    three.activate("low-1", stack="other")
    collect(three)
    assert names(three.layout.store) == ["low-1", "low-3", "side-1"]


def test_what_is_staged_stays_with_what_it_was_compiled_against(three):
    three.stage("high-1", needs=["low-1"])
    write_record(three.layout.source_record("later-1"), {"files": []})
    collect(three)
    assert names(three.layout.store) == ["high-1", "low-1", "low-3", "side-1"]
    assert "later-1" in names(three.layout.downloads)
    collect(three, staged=True)
    assert names(three.layout.store) == names(three.layout.downloads) == ["low-3", "side-1"]


def test_a_store_without_generations_is_left_alone(prefix):
    prefix.stage("low-1")
    before = tree(prefix.layout.prefix)
    collect(prefix)
    assert tree(prefix.layout.prefix) == before


def test_a_number_is_not_used_again(three):
    switch(three.job, three.layout, "default", 1, False)
    collect(three)
    assert numbers(three.layout, "default") == [1]
    three.activate("low-4")
    assert three.current() == 4
    removal.remove_stack(three.job, three.layout, "default", False)
    three.activate("low-5")
    assert three.current() == 5


def test_the_generation_before_outlasts_one_that_was_rolled_back(three):
    switch(three.job, three.layout, "default", 2, False)
    three.activate("low-4")
    collect(three, 2)
    assert numbers(three.layout, "default") == [2, 4]


def test_kept_packages_and_installers_stay_while_a_generation_records_them(three, tmp_path):
    layout = three.layout
    for version in "123":
        kept_pool(layout).add("driver", version, write_files(tmp_path, {version: version}) / version, "deb")
        write_record(layout.source_record(f"installer-{version}"), {"files": []})
        one = {"spec": {"download": f"installer-{version}"}, "packages": {"driver": version}}
        record_system(layout.generation("default", int(version)), {"driver": one})
    collect(three, 2)
    assert sorted(kept_pool(layout).files) == [("driver", "2"), ("driver", "3")]
    assert names(layout.downloads)[:2] == ["installer-2", "installer-3"]


MAPS = "import mmap, os; f = open({0!r}); m = mmap.mmap(f.fileno(), 0, prot=1); os.closerange(3, 99)"


@pytest.mark.parametrize("how", ["environment", "argument", "map", "open", "directory"])
def test_what_a_process_uses_goes_only_once_it_has_ended(three, how, monkeypatch):
    generation, data = three.layout.generation("default", 1), str(three.layout.store / "low-1/lib/data")
    # In hexadecimal, so that the command line names nothing.
    script = {"map": MAPS.format(data), "open": f"f = open({data!r})", "argument": f"'{generation}/low'"}.get(how, "")
    options = {
        "environment": {"env": {"RAILYARD_GENERATION": str(generation)}},
        "directory": {"cwd": generation / "low"},
    }.get(how, {})
    hidden = script if how == "argument" else f"exec(bytes.fromhex('{script.encode().hex()}'))"
    with process(hidden, **options) as user:
        garbage = collect(three)
        assert (numbers(three.layout, "default"), names(three.layout.store)) == ([1, 3], ["low-1", "low-3", "side-1"])
        assert f"({user.pid})" in garbage.notes[0]
    collect(three)
    assert (numbers(three.layout, "default"), names(three.layout.store)) == ([3], ["low-3", "side-1"])


def test_an_entry_that_outlived_its_generation_goes_later(three):
    three.stage("high-1", needs=["low-1"])
    three.activate("high-1", "low-3")
    three.activate("low-3")
    with process(f"'{three.layout.store}/high-1/bin/high'"):
        collect(three)
        assert (numbers(three.layout, "default"), names(three.layout.store)) == ([5], ["high-1", "low-1", "low-3"])
    collect(three)
    assert names(three.layout.store) == names(three.layout.downloads) == ["low-3"]


def test_a_login_shell_keeps_the_generation_that_it_started_in(three):
    later = os.stat(three.layout.prefix).st_mtime + 3600
    for number in (2, 3):
        os.utime(three.layout.generation("default", number) / "generation.json", (later, later))
    with subprocess.Popen(["-sh", "-c", "read line"], executable="sh", stdin=subprocess.PIPE, env={"HOME": "/none"}):
        collect(three)
    assert numbers(three.layout, "default") == [1, 3]


def test_the_same_generation_of_another_prefix_keeps_nothing(three, tmp_path):
    (other := tmp_path / "other/stacks/default/generations/1").mkdir(parents=True)
    with process(env={"RAILYARD_GENERATION": str(other)}):
        collect(three)
    assert numbers(three.layout, "default") == [3]


@AS_ROOT
def test_a_container_that_mounts_an_entry_elsewhere_keeps_it(three, tmp_path):
    (tmp_path / "inside").mkdir()
    mount = write_files(tmp_path, {"mount": f'mount -n --bind {three.layout.store}/low-1 {tmp_path}/inside; exec "$@"'})
    with process(before=["unshare", "--mount", "sh", "-e", mount / "mount"]):
        collect(three)
    assert names(three.layout.store) == ["low-1", "low-3", "side-1"]


@AS_ROOT
def test_another_users_process_counts(three):
    named = {"RAILYARD_GENERATION": str(three.layout.generation("default", 2))}
    with subprocess.Popen([shutil.which("cat")], stdin=subprocess.PIPE, user=65534, group=65534, env=named):
        collect(three)
    assert numbers(three.layout, "default") == [2, 3]


def unreadable(name="python3", uid=1234, started=2e9 * 2):
    return Process(77, name, uid, started, False, is_readable=False)


@pytest.fixture
def seen(three, tmp_path, monkeypatch):
    """Why processes are unseen, with a /proc that shows these mounts."""
    monkeypatch.setattr(processes, "PROC", tmp_path / "proc")
    monkeypatch.setattr(processes, "EXPORTS", tmp_path / "etab")

    def ask(*running, mounts=""):
        write_files(tmp_path, {"proc/self/mountinfo": f"1 0 8:1 / / rw - ext4 /dev/sda1 rw\n{mounts}"})
        return why_unseen(three.layout, list(running))

    return ask


def test_a_shared_prefix_is_not_collected(three, seen, tmp_path):
    assert seen() is None
    assert "(nfs4)" in seen(mounts=f"2 1 0:9 / {tmp_path} rw shared:1 - nfs4 server:/home rw\n")
    garbage = Collector(three.layout).old(1, False)
    assert (garbage.lines, "railyard_collect_unseen" in garbage.notes[0]) == ([], True)
    assert len(Collector(three.layout).old(1, True).generations) == 2
    write_files(tmp_path, {"etab": f"{tmp_path}\t*(ro)\n"})
    assert "exported by NFS" in seen()


def test_a_process_that_cannot_be_read_stops_the_collection_if_it_could_be_a_user(three, seen):
    owner = three.layout.prefix.stat().st_uid
    assert "python3 (77)" in seen(unreadable(uid=owner))
    assert seen(unreadable("sshd-session", owner), unreadable("cron", 0, started=1)) is None
    three.layout.prefix.chmod(0o700)
    assert seen(unreadable(uid=owner + 5000)) is None


def is_stopped(monkeypatch, act, allowed):
    """Lets `act` delete or replace so many files, and says whether it wanted more."""
    left = iter(range(allowed))

    def counted(original):
        def call(*args, **options):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return original(*args, **options)

        return call

    with monkeypatch.context() as patched:
        for name in ("unlink", "rmdir", "replace"):
            patched.setattr(os, name, counted(getattr(os, name)))
        try:
            act()
        except KeyboardInterrupt:
            return True
    return False


@pytest.mark.parametrize("what", ["collection", "stack", "everything"])
def test_the_next_run_finishes_one_that_was_killed_at_any_step(prefix, tmp_path, monkeypatch, what):
    layout, saved, root = prefix.layout, tmp_path.with_name(f"{tmp_path.name}-saved"), tmp_path
    monkeypatch.setattr(collection, "running", lambda layout: [])
    prefix.activate("side-1-0123456789ab", stack="other")
    for version in "12":
        prefix.activate(f"low-{version}-0123456789ab", node_wide=True)
    shutil.copytree(root, saved, symlinks=True)
    act = {
        "collection": lambda: collect(prefix),
        "stack": lambda: removal.remove_stack(prefix.job, layout, "default", True),
        "everything": lambda: removal.remove_all(prefix.job, layout, True),
    }[what]
    act()
    wanted, stops = tree(root), 0
    while True:
        shutil.rmtree(root)
        shutil.copytree(saved, root, symlinks=True)
        if not is_stopped(monkeypatch, act, stops):
            break
        stops += 1
        act()
        assert tree(root) == wanted, f"after {stops} steps"
    assert stops > 15


def test_everything_goes_but_foreign_files(prefix, tmp_path):
    foreign = ["notes", "bin/mine", "store/mine/data", "downloads/film", "logs/mine.log", "modulefiles/mine/1"]
    write_files(prefix.layout.prefix, dict.fromkeys([*foreign, "stacks/default/README"], "text"))
    before = tree(prefix.layout.prefix)
    prefix.activate("low-1", node_wide=True)
    prefix.activate("low-2", stack="other")
    (note,) = removal.remove_all(prefix.job, prefix.layout, True)
    prefix.layout.work.rmdir()  # It goes with the lease.
    assert (tree(prefix.layout.prefix), tree(tmp_path / "etc")) == (before, ["ld.so.conf.d", "profile.d"])
    assert "bin/mine" in note
    assert removal.all_differences(prefix.layout, True) == []


def test_the_files_of_another_prefixs_default_stack_stay(prefix, tmp_path, monkeypatch):
    prefix.activate("low-1", node_wide=True)
    other = Prefix(tmp_path, monkeypatch, "other")
    other.activate("low-1", node_wide=True)
    removal.remove_all(prefix.job, prefix.layout, True)
    assert generations.differences(other.layout, "default", other.content("low-1", node_wide=True)) == []


def test_a_stack_goes_without_the_entries_of_another(three):
    three.activate("low-1", stack="other")
    removal.remove_stack(three.job, three.layout, "default", True)
    assert (os.listdir(three.layout.stacks), names(three.layout.store)) == (["other"], ["low-1"])
    assert tree(three.layout.modulefiles) == [
        "railyard",
        "railyard/other",
        "railyard/other/.version",
        "railyard/other/1",
    ]


def test_the_generation_that_an_upgrade_would_put_back_stays(prefix):
    prefix.activate("low-1")
    begin_trial(prefix.layout, "default", False)
    prefix.activate("low-2")
    prefix.activate("low-3")
    collect(prefix, 2)
    assert numbers(prefix.layout, "default") == [1, 3]


def test_files_that_no_receipt_records_are_found_unless_another_prefix_may_own_them(prefix, tmp_path):
    ours = ["etc/apt/preferences.d/00-railyard-hold-cuda", "etc/modprobe.d/railyard-nvidia_driver.conf"]
    files = {**dict.fromkeys(ours, "# Written by Railyard.\n"), "etc/apt/keyrings/railyard-cuda.gpg": "key"}
    write_files(tmp_path, {**files, "etc/sysctl.d/90-railyard-site.conf": "# The site's own.\n"})
    assert sorted(remains(prefix.layout, tmp_path)) == sorted(tmp_path / name for name in files)
    write_files(tmp_path, {"etc/profile.d/railyard-modules.sh": ""})
    assert remains(prefix.layout, tmp_path) == []


def test_only_the_empty_directories_that_a_set_made_are_taken_back(prefix, tmp_path):
    (tmp_path / "etc/theirs.d").mkdir(parents=True)
    paths = [tmp_path / "etc" / name / "railyard.conf" for name in ("theirs.d", "ours.d/deeper", "shared.d")]
    with noting_side_effects(prefix.layout, [{"spec": {"files": [{"path": str(path)} for path in paths]}}]):
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
    write_files(tmp_path, {"etc/shared.d/mine.conf": ""})
    undo_side_effects(prefix.job, prefix.layout)
    assert tree(tmp_path / "etc") == ["shared.d", "shared.d/mine.conf", "theirs.d"]
