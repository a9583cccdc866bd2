"""Beyond one controller: ansible-pull under systemd, an execution environment, and dynamic inventories."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.images import derive
from support.nodes import _podman, build_image
from support.playbooks import REPOSITORY
from support.servers import Server
from support.trees import make_tree

pytestmark = pytest.mark.slow
PROGRAMS = Path(sys.executable).parent
COLLECTION = "collections/ansible_collections/railyard/gpu"
HOOK = (
    """echo 'echo $1 >>/shared/railyard/compiled; while [ -e /shared/railyard/hold ]; do sleep 0.1; done' >/tmp/hook"""
)
JOURNAL = "journalctl --no-pager -o cat -u railyard-pull.service"


def call(*command, cwd=REPOSITORY, succeeds=True):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    done = subprocess.run(command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout


def commit(repository):
    call("git", "init", "--quiet", "--initial-branch=main", cwd=repository)
    call("git", "add", "--all", cwd=repository)
    call("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Change", cwd=repository)


def wait_until(holds, what, timeout=900):
    deadline = time.monotonic() + timeout
    while not holds():
        assert time.monotonic() < deadline, what()
        time.sleep(1)


@pytest.fixture
def git_url(tmp_path):
    """git's own server, for the repositories below tmp_path/git."""
    (tmp_path / "git").mkdir()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    daemon = Path(call("git", "--exec-path").strip(), "git-daemon")
    options = ["--listen=127.0.0.1", f"--port={port}", f"--base-path={tmp_path}/git", "--export-all", "--verbose"]
    with open(tmp_path / "git.log", "w") as log, subprocess.Popen([daemon, *options], stderr=log) as process:
        try:
            wait_until(lambda: "Ready" in (tmp_path / "git.log").read_text(), lambda: "git daemon did not start", 30)
            yield f"git://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture
def site(tmp_path, git_url):
    """A fleet's repository, made as docs/fleets.md says."""
    collection, site = tmp_path / "git/railyard", tmp_path / "git/site"
    for part in ("meta", "playbooks", "plugins", "roles"):
        shutil.copytree(REPOSITORY / part, collection / part, ignore=shutil.ignore_patterns("*.pyc"))
    commit(collection)
    shutil.copytree(REPOSITORY / "pull", site)
    commit(site)
    call("git", "submodule", "add", f"{git_url}/railyard", COLLECTION, cwd=site)
    return site


def test_two_nodes_that_pull_under_a_lock_converge_and_compile_once(site, git_url, stack, tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    with contextlib.ExitStack() as started:
        nodes = [started.enter_context(Server.start("pull", volumes=[f"{shared}:/shared/railyard"])) for _ in range(2)]
        hosts = {node.name: node.inventory_vars() for node in nodes}

        def publish(names, **more):
            (site / "inventory/hosts.yml").write_text(json.dumps({"gpu_nodes": {"hosts": dict.fromkeys(names)}}))
            (site / "inventory/group_vars/all.json").write_text(json.dumps(stack("low", **more)))
            commit(site)

        def pull(node):
            """The exit status, and what this run logged."""
            before = node.sh(JOURNAL).stdout
            status = node.sh("systemctl start railyard-pull.service", check=False).returncode
            return status, " ".join(node.sh(f"journalctl --sync; {JOURNAL}").stdout.removeprefix(before).split())

        def push(*arguments, succeeds=True):
            """From a controller, which also needs to know how to reach the nodes."""
            inventories = ["-i", "inventory", "-i", tmp_path / "ssh.json"]
            return call(PROGRAMS / "ansible-playbook", *inventories, *arguments, cwd=site, succeeds=succeeds)

        (tmp_path / "ssh.json").write_text(json.dumps({"all": {"hosts": hosts}}))
        publish(hosts)
        push("railyard.gpu.lock")
        assert "low" in (site / "railyard.lock").read_text()
        commit(site)
        refusal = push("enrol.yml", "-e", "pull_url=https://me:s3cret@127.0.0.1/site", succeeds=False)
        assert "no password" in " ".join(refusal.split()) and "s3cret" not in refusal

        # The real timer starts the first run, with its waits cut short.
        (shared / "hold").touch()
        for node in nodes:
            node.sh(
                f"{HOOK}; mkdir /etc/systemd/system/railyard-pull.timer.d; cd $_\n"
                "printf '%s\\n' [Timer] OnBootSec=1 RandomizedDelaySec=0 AccuracySec=1 >soon.conf"
            )
        push("enrol.yml", "-e", f"pull_url={git_url}/site")

        def logs():
            return "".join(node.sh(JOURNAL).stdout for node in nodes)

        wait_until(lambda: "is being built for another run" in logs() or "Failed with result" in logs(), logs)
        (shared / "hold").unlink()
        wait_until(lambda: logs().count("Finished railyard-pull") == 2 or "Failed with result" in logs(), logs)
        assert "Failed with result" not in logs(), logs()
        assert [node.says("low", "plain") for node in nodes] == ["low plain"] * 2
        assert (shared / "compiled").read_text() == "low\n"
        first = nodes[0]
        assert "findings" in first.says(f"cat /var/lib/railyard-pull/output/{first.name}.verify.json")
        status, log = pull(first)
        assert status == 0 and "changed=1" not in log and "changed=0" in log

        publish(hosts, low_version="2.0")
        status, log = pull(first)
        assert status and "railyard.lock" in log and first.says("low") == "low plain"

        publish(["another"])
        status, log = pull(first)
        assert status and "no hosts to target" in log


@pytest.fixture
def build_context(tmp_path):
    shutil.copytree(REPOSITORY / "awx", tmp_path / "awx")
    call(PROGRAMS / "ansible-galaxy", "collection", "build", "--output-path", tmp_path / "awx")
    (archive,) = (tmp_path / "awx").glob("*.tar.gz")
    call(PROGRAMS / "ansible-builder", "create", "--output-filename=Containerfile", cwd=archive.parent)
    return tmp_path / "awx/context"


def test_the_execution_environment_runs_a_job_that_keeps_its_cache(build_context, node, stack, tmp_path):
    """Debian stands in for the base image, so that no registry is needed."""
    name = f"localhost/railyard-test-environment:{secrets.token_hex(4)}"
    # Debian's own Python refuses ensurepip, which ansible-builder runs.
    script = "apt-get -qq update && apt-get -qq install python3-venv && python3 -m venv /usr/local"
    base = derive(build_image("bare"), script)
    arguments = {"EE_BASE_IMAGE": base, "PYCMD": "/usr/local/bin/python3", "PYPKG": "python3-venv"}
    arguments["PKGMGR"] = "/usr/bin/apt-get"
    job, kept = tmp_path / "job", tmp_path / "kept"
    for directory in (job / "project", job / "inventory", kept):
        directory.mkdir(parents=True)
    (job / "project/site.yml").write_text("- import_playbook: railyard.gpu.site\n")
    variables = stack("low", cache="/railyard/builds", output_dir="/railyard/output")
    connection = node.inventory_vars() | {"ansible_control_path_dir": "/tmp"}
    del connection["ansible_pipelining"]
    (job / "inventory/hosts.json").write_text(
        json.dumps({"gpu_nodes": {"hosts": {"n": connection}, "vars": variables}})
    )
    keys = Path(connection["ansible_ssh_private_key_file"]).parent
    try:
        build = ["build", "--network=host", "--pull-never", "--layers=false", f"--tag={name}"]
        _podman(*build, *(f"--build-arg={key}={value}" for key, value in arguments.items()), str(build_context))
        mounts = [f"--volume={job}:/runner", f"--volume={kept}:/railyard", f"--volume={keys}:{keys}:ro"]
        run = ["run", "--rm", "--network=host", "--user=0", *mounts, name, "ansible-runner", "run", "/runner"]
        assert "building low-1.0" in _podman(*run, "-p", "site.yml").stdout
        node.sh("rm -r /opt/railyard")
        assert "comes from the build cache /railyard/builds" in _podman(*run, "-p", "site.yml").stdout
    finally:
        _podman("rmi", "--force", name, base, check=False)
    assert node.says("low") == "low plain" and (kept / "output/n.verify.json").exists()


def planned(inventory, tmp_path, *, through=(), **roots):
    """The versions that each host plans. Its files are a tree, and the namespace has no route to any host."""
    trees = {group: str(make_tree(tmp_path / group, node)) for group, node in roots.items()}
    (tmp_path / "trees.json").write_text(json.dumps({g: {"vars": {"railyard_sysroot": r}} for g, r in trees.items()}))
    isolated = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *through]
    inventories = ["-i", f"inventories/{inventory}", "-i", tmp_path / "trees.json"]
    output = tmp_path / "output"
    call(
        *isolated, PROGRAMS / "ansible-playbook", *inventories, "playbooks/plan.yml", f"-erailyard_output_dir={output}"
    )
    plans = {path.name.removesuffix(".plan.json"): json.loads(path.read_text()) for path in output.iterdir()}
    listed = json.loads(call(*isolated, PROGRAMS / "ansible-inventory", *inventories, "--list"))
    return {host: {one["name"]: one["version"] for one in plan["components"]} for host, plan in plans.items()}, listed


def test_the_real_ec2_plugin_finds_the_running_gpu_instances_of_a_stand_in(tmp_path):
    stand_in = [sys.executable, "-P", REPOSITORY / "tests/standins/ec2.py"]
    versions, listed = planned("ec2_dynamic", tmp_path, through=stand_in, gpu_nodes="p5.48xlarge")
    assert {host: chosen["efa"] for host, chosen in versions.items()} == {"i-01": "1.51.0", "i-02": "1.51.0"}
    assert listed["gpu_builders"]["hosts"] == ["i-01"]
    assert "192.0.2.2" in str(listed["_meta"]["hostvars"]["i-02"]["ansible_host"])


def test_constructed_groups_choose_the_nodes_and_their_versions(tmp_path):
    versions, _ = planned("constructed", tmp_path, model_h100="hgx-h100", model_v100="v100")
    cuda = {host.partition(".")[0]: chosen["cuda"].partition(".")[0] for host, chosen in versions.items()}
    assert cuda == {"node01": "13", "node02": "13", "node03": "13", "node04": "13", "node11": "12", "node12": "12"}
