"""The templates, with the real Packer. The slow tests bake a disk in QEMU and boot it."""

import contextlib
import hashlib
import json
import mmap
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import cloud_disk, vm
from support.playbooks import REPOSITORY, Result, run_playbook, serve
from support.vendors import Mirror

pytestmark = pytest.mark.skipif(not shutil.which("packer"), reason="needs Packer on the path")
PASSWORD = "planted-mirror-password"
# QEMU emulates no RDMA NIC, so the inventory calls its e1000 one. The builder has none.
STACK = {
    "railyard_profile": "none",
    "railyard_devices": {"8086:100e": {"kind": "mlx5"}},
    "railyard_nvidia_driver_enabled": True,
    "railyard_nvidia_driver_version": "595",
    "railyard_cuda_version": "13.5",
    "railyard_nccl_enabled": True,
    "railyard_nccl_origin": "vendor",
    "railyard_tuning_enabled": True,
    "railyard_tuning_kernel_arguments": ["numa_balancing=disable"],
}
# The tests' own playbook around the bake. It saves what the image must not have.
PLAYBOOK = """
- import_playbook: railyard.gpu.bake
- hosts: gpu_nodes
  gather_facts: false
  tasks:
    - raw: uname -r; cat /etc/machine-id; sed -n 5p /etc/ssh/ssh_host_ed25519_key; cut -d ' ' -f 2 /etc/ssh/*25519*.pub
      register: builder
    - copy: {content: "{{ builder.stdout }}", dest: "{{ inventory_dir }}/../builder.txt"}
      delegate_to: localhost
"""


def packer(*arguments, cwd=REPOSITORY, isolated=False, **variables):
    command = ["packer", *arguments]
    command += [f"-var={name}={value}" for name, value in variables.items()] + [REPOSITORY / "packer"]
    if isolated:
        command = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "AWS_"))}
    environment.update(CHECKPOINT_DISABLE="1", AWS_EC2_METADATA_DISABLED="true", PACKER_NO_COLOR="1")
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    # Each bake has a build cache of its own.
    cache = tempfile.TemporaryDirectory(prefix="railyard-cache-")
    environment["XDG_CACHE_HOME"] = cache.name
    output = ""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with cache, subprocess.Popen(command, cwd=cwd, env=environment, **options) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            output += line
    return Result(process.returncode, output, "", cwd)


def make_key(directory):
    vm.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", directory / "id_ed25519")
    return directory / "id_ed25519"


@pytest.mark.parametrize("inventory", ["inventories/aws_efa", "inventories/aws_efa/hosts.yml"])
def test_the_ami_template_is_valid(inventory):
    given = {"inventory": inventory, "hardware": "p5.48xlarge", "ami_builder": "c6i.4xlarge"}
    assert packer("validate", "-only=amazon-ebs.ami", isolated=True, **given).rc == 0


def test_the_disk_template_is_valid_and_an_instance_needs_its_type_named(tmp_path):
    given = {"inventory": "inventories/infiniband", "qemu_ssh_key": make_key(tmp_path), "output_dir": tmp_path}
    given.update(qemu_base="base.qcow2", qemu_base_checksum="none")
    assert packer("validate", "-only=qemu.disk", isolated=True, **given).rc == 0
    both = packer("validate", isolated=True, **given)
    assert both.rc != 0 and "instance_type" in both.text


def bake(directory, **variables):
    base = cloud_disk.build()
    with base.open("rb") as stream:
        checksum = hashlib.file_digest(stream, "sha256").hexdigest()
    variables.update(qemu_base=base, qemu_base_checksum=f"sha256:{checksum}", qemu_ssh_key=make_key(directory))
    variables.update(qemu_accelerator="tcg", qemu_cpus=2, qemu_memory_mb=2048, disk_gb=30)
    return packer("build", "-only=qemu.disk", cwd=directory, inventory="inventory", **variables)


def write_inventory(directory, inline, group_vars):
    """Its one host stands for the nodes in service. Any run on it would fail."""
    hosts = {"gpu_nodes": {"hosts": {"node01": {"ansible_connection": "no_such_plugin"}}, "vars": inline}}
    vm.write(
        directory / "inventory", {"hosts.yml": json.dumps(hosts), "group_vars/gpu_nodes.yml": json.dumps(group_vars)}
    )


@pytest.fixture(scope="module")
def baked(tmp_path_factory):
    directory = tmp_path_factory.mktemp("bake")
    with Mirror.start() as mirror, serve(mirror.directory, login=f"baker:{PASSWORD}") as served:
        # A guest reaches this machine's loopback at that address.
        vendors = {**mirror.variables, "railyard_mirror": served.url.replace("127.0.0.1", f"baker:{PASSWORD}@10.0.2.2")}
        for_nodes = {
            "ansible_user": "ubuntu",
            "ansible_ssh_common_args": "-o ProxyCommand=false",
            "railyard_reboot": True,
        }
        write_inventory(directory, vendors, {**STACK, **for_nodes, "railyard_target": "host"})
        (directory / "own.yml").write_text(PLAYBOOK)
        assert bake(directory, hardware="{gpu: H100}", playbook="own.yml").rc == 0
    kernel, machine_id, private_key, public_key = (directory / "builder.txt").read_text().split()
    output = directory / "railyard-output"
    identity = {machine_id, public_key, (directory / "id_ed25519.pub").read_text().split()[1]}
    disk = output / "railyard-disk/railyard.qcow2"
    return SimpleNamespace(output=output, disk=disk, kernel=kernel, identity=identity, secrets=[private_key, PASSWORD])


@pytest.fixture(scope="module")
def guest(baked, tmp_path_factory):
    """A new machine from the image, with a key of its own from cloud-init and with the NIC."""
    home = tmp_path_factory.mktemp("guest")
    key = make_key(home).with_suffix(".pub").read_text().strip()
    user_data = {"disable_root": False, "ssh_authorized_keys": [key]}
    vm.write(
        home / "seed", {"meta-data": "instance-id: node\n", "user-data": f"#cloud-config\n{json.dumps(user_data)}"}
    )
    vm.run("xorriso", "-as", "mkisofs", "-quiet", "-V", "cidata", "-r", "-o", home / "seed.iso", home / "seed")
    vm.run("qemu-img", "create", "-q", "-f", "qcow2", "-F", "qcow2", "-b", baked.disk, home / "node.qcow2")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def says(script):
        done = vm.ssh(home, port, f"set -e\n. /etc/profile\n{script}", 900)
        assert done.returncode == 0, done.stdout + done.stderr
        return " ".join(done.stdout.split())

    with contextlib.ExitStack() as stack:
        stack.callback(vm.stop, home)
        seed = ("-drive", f"file={home}/seed.iso,format=raw,if=virtio,readonly=on")
        vm.boot(home, port, f"file={home}/node.qcow2,format=qcow2", *seed, "-device", "e1000,romfile=", patience=900)
        says("systemctl is-system-running --wait || true")
        connection = {"ansible_host": "127.0.0.1", "ansible_port": port, "ansible_user": "root", "ansible_timeout": 60}
        connection["ansible_ssh_private_key_file"] = str(home / "id_ed25519")
        connection["ansible_ssh_common_args"] = (
            "-F /dev/null -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
        )
        yield SimpleNamespace(says=says, connection=connection)


@pytest.mark.slow
def test_the_manifests_describe_the_image(baked):
    (build,) = json.loads((baked.output / "packer-manifest.json").read_text())["builds"]
    assert [Path(file["name"]).name for file in build["files"]] == [baked.disk.name]
    manifest = json.loads((baked.output / build["custom_data"]["stack_manifest"]).read_text())
    versions = {component["name"]: component["version"] for component in manifest["components"]}
    assert versions["nvidia_driver"].startswith("595.") and versions["cuda"].startswith("13.5") and versions["nccl"]
    assert "cloud" in manifest["kernel"] and "cloud" not in baked.kernel


@pytest.mark.slow
def test_no_block_of_the_disk_has_a_secret_of_the_builder(baked, tmp_path):
    vm.run("qemu-img", "convert", "-O", "qcow2", baked.disk, tmp_path / "plain.qcow2")
    with (tmp_path / "plain.qcow2").open("rb") as stream, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as disk:
        assert disk.find(b"Make this machine's SSH host keys") > 0
        assert [secret for secret in baked.secrets if disk.find(secret.encode()) >= 0] == []


@pytest.mark.slow
def test_the_disk_boots_as_a_new_machine(baked, guest):
    assert guest.says("systemctl is-system-running || systemctl --failed") == "running"
    identity = guest.says(
        "cat /etc/machine-id; cut -d ' ' -f 2 /etc/ssh/*25519*.pub /root/.ssh/authorized_keys"
    ).split()
    assert len(identity) == 3 and not set(identity) & baked.identity
    assert guest.says("ls /var/lib/cloud/instances; journalctl --list-boots --quiet | wc -l") == "node 1"
    assert guest.says("find /var/lib/dkms /etc/apt -name mok.key -o -name 'railyard-*.conf'") == ""


@pytest.mark.slow
def test_the_modules_are_for_the_kernel_that_it_boots(guest):
    assert guest.says("uname -r").endswith("-cloud-amd64")
    assert guest.says("modprobe nvidia; cat /sys/module/nvidia/version").startswith("595.")
    assert "numa_balancing=disable" in guest.says("cat /proc/cmdline").split()


@pytest.mark.slow
def test_it_has_the_stack_with_the_settings_of_its_own_hardware(guest):
    assert guest.says("systemctl is-enabled nvidia-persistenced; ulimit -l") == "enabled unlimited"
    program = "#include <nccl.h>\nint main() { int v = 0; ncclGetVersion(&v); return v != NCCL_VERSION_CODE; }"
    guest.says(f"echo '{program}' | gcc -x c - -lnccl -o /tmp/version; /tmp/version")
    guest.says("! grep NCCL_SOCKET_IFNAME /opt/railyard/stacks/default/generations/1/env.sh")
    assert guest.says("echo $NCCL_SOCKET_IFNAME") == "^lo,docker,veth,virbr"


@pytest.mark.slow
def test_sealing_left_no_drift(guest):
    variables = {**STACK, "railyard_target": "machine_image", "railyard_hardware": {"gpu": "H100"}}
    result = run_playbook("playbooks/plan.yml", {"node": guest.connection}, variables)
    plan = result.plan("node")
    assert plan["drift"] + [line for component in plan["components"] for line in component["drift"]] == []


@pytest.mark.slow
def test_a_bake_that_ran_nothing_fails_and_leaves_no_disk(tmp_path):
    write_inventory(tmp_path, {}, STACK)
    result = bake(tmp_path, ansible_arguments='["--skip-tags=all,always"]')
    assert result.rc != 0 and "The builder was not sealed" in result.text
    assert list(tmp_path.rglob("railyard.qcow2")) == []
