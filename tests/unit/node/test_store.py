"""Generations and their environment, the lease, and device code."""

import fcntl
import os
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.device_code import missing_targets
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.layout import Layout
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import read_record, write_record
from ansible_collections.railyard.gpu.plugins.module_utils._store import generations, lease
from ansible_collections.railyard.gpu.plugins.module_utils._store.generations import activate, differences
from support.trees import write_files

SHELLS = pytest.mark.parametrize("shell", ["sh", "bash"])


@pytest.fixture(autouse=True)
def system_files(monkeypatch, tmp_path):
    """Whatever happens, nothing outside the test's directory is written."""
    monkeypatch.setattr(lease, "NODE_LEASE", tmp_path / "run/lease.json")
    monkeypatch.setattr(generations, "PROFILE_FILE", tmp_path / "etc/profile.sh")
    monkeypatch.setattr(generations, "LOADER_FILE", tmp_path / "etc/loader.conf")


def stack(layout, version, **changes):
    files = {"bin/demo": f"#!/bin/sh\necho {version}\n", "lib/stubs/libcuda.so": "", "include/demo.h": ""}
    home = write_files(layout.store / f"demo-{version}", files)
    (home / "bin/demo").chmod(0o755)
    proofs = [{"run": ["demo"], "prints": f"^{version}$"}]
    part = {"name": "demo", "version": version, "entry": home.name, "home": str(home), "proofs": proofs, **changes}
    return {"components": [part], "node_wide": False}


def in_shell(shell, layout, script, **variables):
    """Source the stack's file, which the script can do again as `. "$0"`."""
    command = [shell, "-euc", f'. "$0"; {script}', layout.stack("default") / "env.sh"]
    environment = {"PATH": "/usr/bin:/bin", **variables}
    return subprocess.check_output(command, env=environment, text=True, cwd=layout.prefix, stdin=subprocess.DEVNULL)


def test_a_generation_is_made_once(job, layout, tmp_path):
    content = stack(layout, "1")
    assert differences(layout, "default", content) == ["a new generation of default: demo 1"]
    first = activate(job, layout, "default", content)
    assert first["generation"] == str(layout.stack("default") / "generations/1")
    assert differences(layout, "default", content) == []
    assert activate(job, layout, "default", content) == first
    assert not (tmp_path / "etc").exists()


def test_a_failed_proof_leaves_the_active_stack_as_it_was(job, layout):
    activate(job, layout, "default", stack(layout, "1"))
    with pytest.raises(RailyardError, match="demo 2 lacks what was asked for"):
        activate(job, layout, "default", stack(layout, "2", proofs=[{"file": "lib/efa.so", "feature": "efa"}]))
    assert in_shell("sh", layout, "demo") == "1\n"
    assert os.listdir(layout.stack("default") / "generations") == ["1"]


def test_a_missing_optional_feature_is_recorded(job, layout):
    proofs = [{"file": "lib/efa.so", "feature": "efa", "optional": True}]
    activate(job, layout, "default", stack(layout, "1", proofs=proofs))
    assert read_record(layout.stack("default") / "current/generation.json")["lacking"] == {"demo": ["efa"]}


@pytest.mark.parametrize("name", ["env.sh", "current/env.sh", "current/demo", "current"])
def test_a_damaged_generation_is_replaced(job, layout, name):
    content = stack(layout, "1")
    activate(job, layout, "default", content)
    (layout.stack("default") / name).unlink()
    assert differences(layout, "default", content)
    activate(job, layout, "default", content)
    assert in_shell("sh", layout, "demo") == "1\n"


@SHELLS
def test_the_environment_names_the_generation_and_keeps_stubs_from_the_loader(job, layout, shell):
    home = activate(job, layout, "default", stack(layout, "1", homes=["DEMO_HOME"]))["generation"] + "/demo"
    printed = in_shell(shell, layout, "printenv DEMO_HOME LD_LIBRARY_PATH LIBRARY_PATH CPATH", CPATH="/mine")
    assert printed.split() == [home, f"{home}/lib", f"{home}/lib:{home}/lib/stubs", f"{home}/include:/mine"]


@SHELLS
def test_sourcing_twice_is_the_same_as_once(job, layout, shell):
    activate(job, layout, "default", stack(layout, "1", environment={"A": "1"}))
    once, twice = (in_shell(shell, layout, f"{again} env | sort", CPATH="/my files/*") for again in ("", '. "$0";'))
    assert once == twice


@SHELLS
def test_entering_a_generation_leaves_the_one_before_and_keeps_the_users_paths(job, layout, shell, tmp_path):
    content = stack(layout, "1", environment={"OLD": "1"})
    local = write_files(tmp_path / "local", {"bin/tool": ""})
    content["components"].append({"name": "tool", "version": "1", "entry": None, "home": str(local), "proofs": []})
    first = activate(job, layout, "default", content)["generation"]
    second = activate(job, layout, "default", stack(layout, "2"))["generation"]
    script = f'. {first}/env.sh; demo; . "$0"; demo; echo "${{OLD-unset}} $PATH"'
    printed = in_shell(shell, layout, script, PATH=f"/usr/bin:{local}/bin:/bin")
    assert printed.split() == ["1", "2", "unset", f"{second}/demo/bin:{layout.prefix}/bin:/usr/bin:{local}/bin:/bin"]


@SHELLS
def test_values_stay_text(job, layout, shell):
    value = 'it\'s "$(touch ran)" `touch ran` $HOME \\\nnext'
    activate(job, layout, "default", stack(layout, "1", environment={"VALUE": value}))
    assert in_shell(shell, layout, '. "$0"; printenv VALUE') == value + "\n"
    assert not (layout.prefix / "ran").exists()


def test_a_bad_variable_name_never_reaches_a_login_shell(job, layout):
    with pytest.raises(RailyardError, match="'UCX-TLS' cannot name an environment variable"):
        activate(job, layout, "default", stack(layout, "1", environment={"UCX-TLS": "rc"}))
    assert not os.path.lexists(layout.stack("default") / "current")


def test_python_packages_reach_python3_without_pythonpath(job, layout):
    content = stack(layout, "1")
    write_files(layout.store / "demo-1", {"python/demo.py": "print('imported')"})
    activate(job, layout, "default", content)
    assert in_shell("sh", layout, 'python3 -c "import demo"; echo "${PYTHONPATH-unset}"') == "imported\nunset\n"
    assert differences(layout, "default", content) == []


def claim(run, node_wide=False):
    return {"run": run, "owner": f"owner of {run}", "node_wide": node_wide}


def lapse(layout):
    write_record(layout.lease, {**read_record(layout.lease), "expires": 0})


def test_a_second_run_is_refused_until_the_first_releases(layout):
    assert lease.acquire(layout, claim("a")) is None
    lease.release(layout, False, "b")
    assert "owner of a" in lease.refusal(lease.acquire(layout, claim("b")))
    assert lease.holder(layout, False, "a") is None
    layout.work.mkdir()
    lease.release(layout, False, "a")
    assert not layout.prefix.exists()
    assert lease.acquire(layout, claim("b")) is None


def test_a_lapsed_lease_is_renewed_if_nobody_took_it(layout):
    lease.acquire(layout, claim("a"))
    lapse(layout)
    assert lease.holder(layout, False, "b") is None
    lease.renew(layout, "a")
    assert lease.holder(layout, False, "b")["run"] == "a"


def test_a_run_whose_lease_was_taken_over_cannot_go_on(layout):
    lease.acquire(layout, claim("a"))
    lapse(layout)
    assert lease.acquire(layout, claim("b")) is None
    with pytest.raises(RailyardError, match="owner of b"):
        lease.renew(layout, "a")
    lease.release(layout, False, "b")
    with pytest.raises(RailyardError, match="lease lapsed"):
        lease.renew(layout, "a")


def test_only_the_lease_of_the_run_that_ended_is_taken_over(layout, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    lease.acquire(Layout(str(tmp_path / "other")), claim("dead", node_wide=True))
    assert lease.acquire(layout, claim("new", node_wide=True))["run"] == "dead"
    assert lease.acquire(layout, claim("live")) is None
    assert lease.acquire(layout, claim("new", node_wide=True), ended="dead")["run"] == "live"
    lease.release(layout, False, "live")
    assert lease.acquire(layout, claim("new", node_wide=True), ended="dead") is None


def test_root_takes_no_prefix_that_every_user_could_swap(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    tmp_path.chmod(0o777)
    with pytest.raises(RailyardError, match=f"chmod o-w {tmp_path}'"):
        lease.acquire(Layout(str(tmp_path / "prefix")), claim("a", node_wide=True))
    tmp_path.chmod(0o1777)
    assert lease.acquire(Layout(str(tmp_path / "prefix")), claim("a", node_wide=True)) is None


def test_system_changes_need_root(layout, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(RailyardError, match="railyard_system_changes: false"):
        lease.acquire(layout, claim("a", node_wide=True))


def test_a_damaged_lease_holds_nobody_up(layout):
    write_record(layout.lease, {"run": "a"})
    assert lease.acquire(layout, claim("b")) is None


def test_of_runs_that_start_together_one_wins(layout):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda run: lease.acquire(layout, claim(run)), "abcdefgh"))
    assert answers.count(None) == 1


def test_a_lock_on_a_prefix_that_was_removed_meanwhile_is_taken_again(layout, monkeypatch):
    flock, locks = fcntl.flock, []

    def lock_after_a_release(descriptor, operation):
        if not locks:
            layout.prefix.rmdir()
        locks.append(os.fstat(descriptor))
        flock(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", lock_after_a_release)
    lease.acquire(layout, claim("a"))
    assert os.path.samestat(locks[-1], layout.prefix.stat())


PTX, MACHINE_CODE = 1, 2


def fat_binary(*images):
    body = b"".join(
        struct.pack("<HHIQIIHHI", kind, 0x101, 64, 24, 0, 0, 7, 1, target).ljust(64, b"\0") + b"x" * 24
        for kind, target in images
    )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


@pytest.mark.parametrize(
    ("content", "missing"),
    [
        (fat_binary((MACHINE_CODE, 80), (MACHINE_CODE, 100)), "sm_90a"),
        (fat_binary((MACHINE_CODE, 86)), "sm_80 sm_90a sm_100"),
        (fat_binary((PTX, 90)), "sm_80 sm_86"),
        (b"before" + fat_binary((MACHINE_CODE, 80)) + b"between" + fat_binary((MACHINE_CODE, 90)), "sm_100"),
        (fat_binary((MACHINE_CODE, 80), (MACHINE_CODE, 90))[:-70], "sm_90a sm_100"),
        (b"no device code", "sm_80 sm_86 sm_90a sm_100"),
    ],
    ids=["same major version", "not earlier GPUs", "PTX", "several", "truncated", "none"],
)
def test_device_code(tmp_path, content, missing):
    (tmp_path / "library").write_bytes(content)
    assert missing_targets(tmp_path / "library", ["sm_80", "sm_86", "sm_90a", "sm_100"]) == missing.split()
