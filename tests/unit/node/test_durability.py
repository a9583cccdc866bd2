"""What a prefix holds after a power cut, a damaged record or a killed writer."""

import contextlib
import os
import shutil
import subprocess

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.job import Job
from ansible_collections.railyard.gpu.plugins.module_utils._base.layout import Layout
from ansible_collections.railyard.gpu.plugins.module_utils._base.spares import remove_with_spare, write_with_spare
from ansible_collections.railyard.gpu.plugins.module_utils._probe.reader import TreeReader
from ansible_collections.railyard.gpu.plugins.module_utils._probe.receipts import probe_system_receipts
from ansible_collections.railyard.gpu.plugins.module_utils._store import generations, lease
from ansible_collections.railyard.gpu.plugins.module_utils._store.entries import install_entry, is_intact
from ansible_collections.railyard.gpu.plugins.module_utils._system.receipts import Ledger, receipt_path
from support.trees import write_files

DAMAGE = pytest.mark.parametrize("damaged", ['{"format": 1, "ins', '{"format": 1}', "", "\0" * 100])


@contextlib.contextmanager
def mounted(disk, place):
    place.mkdir(exist_ok=True)
    if subprocess.run(["mount", "-o", "loop", disk, place], capture_output=True).returncode:
        pytest.skip("needs root and a loop device")
    try:
        yield Layout(str(place / "prefix"))
    finally:
        subprocess.run(["umount", place], check=True)


@pytest.mark.skipif(not shutil.which("mkfs.ext4"), reason="needs e2fsprogs")
def test_the_active_generation_is_whole_after_a_power_cut(tmp_path, tarball):
    disk, after_cut = tmp_path / "disk", tmp_path / "after-cut"
    subprocess.run(["mkfs.ext4", "-q", disk, "32M"], check=True, capture_output=True)
    with mounted(disk, tmp_path / "root") as layout:
        job, part = Job(layout.logs), {"name": "demo", "version": "1.0", "proofs": []}
        part.update(entry="demo-1.0-key", home=str(layout.store / "demo-1.0-key"))
        (layout.downloads / "demo").mkdir(parents=True)
        (layout.downloads / "demo/demo.tar.gz").write_bytes(
            tarball({"bin/demo": "#!/bin/sh\n", "lib/data": "x" * 9999})
        )
        entry = {"id": part["entry"], "name": "demo", "version": "1.0", "builder": "archive", "part": part}
        entry.update(dependencies=[], stubs=[], take=["*"], describe=None, system_copies={}, build_environment={})
        entry.update(jobs=1, args=[])
        install_entry(job, layout, {**entry, "source": {"id": "demo", "files": [{"name": "demo.tar.gz"}]}})
        content = {"components": [part], "node_wide": False}
        generations.activate(job, layout, "default", content)
        # What the file system still keeps in memory is not in its disk's file.
        shutil.copy(disk, after_cut)
    with mounted(after_cut, tmp_path / "root") as layout:
        assert generations.differences(layout, "default", content) == []
        assert is_intact(layout, part["entry"])


@DAMAGE
def test_a_damaged_ledger_still_tells_whose_the_packages_are(layout, damaged):
    ledger = Ledger(layout)
    ledger.installed.add("driver")
    ledger.save()
    layout.package_ledger.write_text(damaged)
    assert Ledger(layout).installed == {"driver"}


@DAMAGE
def test_a_damaged_receipt_is_drift_and_still_tells_what_to_take_away(layout, damaged):
    path = receipt_path(layout, "driver")
    empty = {"packages": {}, "held": {}, "files": {}, "built_against": {}, "boot_id": ""}
    write_with_spare(path, {"spec": {"name": "driver"}, **empty})
    path.write_text(damaged)
    (found,) = probe_system_receipts(TreeReader(), layout, {}, False).values()
    assert (found["spec"], found["drift"]) == ({"name": "driver"}, ["the receipt of driver is damaged"])
    remove_with_spare(path)
    assert not list(layout.system_receipts.rglob("*.json"))


def test_the_drafts_of_killed_writers_go_with_the_lease_and_other_files_stay(layout):
    with subprocess.Popen(["true"]) as ended:
        pass
    ours = ["receipts/.retired.json", "receipts/system/spare/.a.json", "stacks/default/.current", "bin/.railyard-check"]
    others = [
        f"bin/.mine.{ended.pid}",
        f"receipts/.packages.json.{os.getpid()}",
        "modulefiles/railyard/default/.version",
    ]
    write_files(layout.prefix, dict.fromkeys([*(f"{name}.{ended.pid}" for name in ours), *others], ""))
    lease.acquire(layout, {"run": "one", "owner": "me", "node_wide": False})
    lease.release(layout, False, "one")
    assert {path for path in layout.prefix.rglob("*") if path.is_file()} == {layout.prefix / name for name in others}
