"""Ways of apt, rpm and DKMS that their exit status does not show."""

import fcntl
import shutil
import subprocess

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.job import CommandError, Job
from ansible_collections.railyard.gpu.plugins.module_utils._system import kernel_modules
from ansible_collections.railyard.gpu.plugins.module_utils._system.apt import Apt
from ansible_collections.railyard.gpu.plugins.module_utils._system.dnf import Dnf
from ansible_collections.railyard.gpu.plugins.module_utils._system.manager import Transaction
from support.trees import write_files

# A stand-in, with the words of DKMS 2.8. Only a later one takes --force for a build.
DKMS = """#!/bin/sh
cd "$(dirname "$0")"
case "$1 $2" in
    "unbuild "*) rm module ;;
    "build --force") [ {is_old} = True ] || rm module ;;
esac
[ "$1" = build ] || exit 0
if [ -e module ]; then echo "Module demo/1 already built for kernel 6.8.0/4"; else echo new >module; fi
"""


@pytest.mark.parametrize("is_old", [True, False])
def test_a_module_that_is_there_is_built_again(job, tmp_path, monkeypatch, is_old):
    write_files(tmp_path, {"dkms": DKMS.format(is_old=is_old), "module": "old\n"})
    manager = Apt(job)
    manager.borrowed["dkms"] = ["sh", str(tmp_path / "dkms")]
    monkeypatch.setattr(kernel_modules, "_sources", lambda spec: ["demo/1"])
    assert kernel_modules.ensure_built(manager, {"kernels": ["6.8.0"]}, again=True)
    assert (tmp_path / "module").read_text() == "new\n"
    assert ("unbuild" in job.log.read_text()) == is_old


@pytest.mark.skipif(not shutil.which("apt-get"), reason="needs apt")
def test_an_unknown_name_is_no_regular_expression(job):
    with pytest.raises(CommandError, match=r"Unable to locate package dpk\."):
        Apt(job).rehearse(Transaction(install=["dpk."]))


@pytest.mark.skipif(not shutil.which("rpmbuild"), reason="needs rpm")
def test_a_removal_waits_for_the_lock_of_rpm(tmp_path):
    spec = "Name: demo\nVersion: 1\nRelease: 1\nSummary: x\nLicense: x\nBuildArch: noarch\n%description\n%files\n"
    write_files(tmp_path, {"demo.spec": spec})
    rpm = ["rpm", f"--dbpath={tmp_path}/database"]
    subprocess.run(["rpmbuild", "-bb", f"--define=_topdir {tmp_path}", tmp_path / "demo.spec"], check=True)
    subprocess.run([*rpm, "--install", "--nodeps", *tmp_path.glob("RPMS/*/*.rpm")], check=True)
    with (tmp_path / "database/.rpm.lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        manager = Dnf(Job(tmp_path / "logs", lambda step, log: lock.close() if "waiting" in step else None))
        manager.borrowed["rpm"] = rpm
        manager.remove(["demo"])
        assert lock.closed
    assert subprocess.check_output([*rpm, "--query", "--all"]) == b""
