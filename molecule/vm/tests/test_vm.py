"""One guest's story, in order. Molecule has converged it twice, without permission to reboot."""

import json
import os
from pathlib import Path

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._health import parsers
from support import vm
from support.playbooks import run_playbook
from support.servers import Server

UNITS = "railyard-rails railyard-rdma-names railyard-acs-off railyard-roce-qos"
WEIGHT = "cat /sys/module/virtio_net/parameters/napi_weight"
LIGHTER = {"railyard_tuning_module_options": ["virtio_net.napi_weight=24"]}
LEASES = "find /opt/railyard /run -name lease.json"


class Guest:
    def __init__(self, group):
        ((self.name, self._connection),) = group["hosts"].items()
        self._variables = group["vars"]
        self.home = Path(self._connection["ansible_ssh_private_key_file"]).parent
        self.port = self._connection["ansible_port"]

    def says(self, script):
        done = vm.ssh(self.home, self.port, f"set -e\n{script}", 300)
        assert done.returncode == 0, done.stdout + done.stderr
        return " ".join(done.stdout.split())

    def run(self, playbook="site.yml", **more):
        hosts = {self.name: {**self._connection, "ansible_pipelining": True}}
        return run_playbook(playbook, hosts, {**self._variables, "railyard_reboot": True, **more})

    @property
    def reboots(self):
        """The journal also holds the boot that made the disk, and the first one since."""
        return len(json.loads(self.says("journalctl --list-boots --output=json"))) - 2


@pytest.fixture(scope="module")
def guest(group):
    return Guest(group)


def assert_tuned(guest):
    assert guest.says("ulimit -Sl; ulimit -Hl") == "unlimited unlimited"
    # A login inherits from sshd, which is a service. Here only PAM can raise the limit.
    assert guest.says("ulimit -l 64; su -c 'ulimit -l' root; su -s /bin/sh -c 'ulimit -l' nobody") == (
        "unlimited unlimited"
    )
    limits = guest.says("systemd-run --quiet --pipe grep locked /proc/self/limits")
    assert limits == "Max locked memory unlimited unlimited bytes"
    keys = "net.ipv4.neigh.default.gc_thresh3 net.ipv6.neigh.default.gc_thresh1 net.ipv4.conf.all.arp_announce"
    assert guest.says(f"sysctl -n {keys} kernel.numa_balancing") == "16384 4096 2 0"


def test_without_permission_it_says_why_a_reboot_is_due(guest):
    report = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"], "output", f"{guest.name}.verify.json").read_text()
    assert "A reboot is due: the kernel runs without numa_balancing=enable" in report
    assert "virtio_net is loaded with napi_weight=64, not 32" in report
    assert (guest.reboots, guest.says(WEIGHT)) == (0, "64")


def test_limits_and_sysctls_need_no_reboot(guest):
    assert_tuned(guest)


def test_one_reboot_serves_both_reasons_and_the_play_goes_on(guest):
    guest.says("echo net.ipv4.neigh.default.gc_thresh2 = 9000 >/etc/sysctl.d/99-site.conf")
    result = guest.run()
    assert result.rc == 0
    assert "The node runs as it is configured." in json.dumps(result.findings(guest.name))
    assert (guest.reboots, guest.says(WEIGHT)) == (1, "32")
    assert "numa_balancing=enable" in guest.says("cat /proc/cmdline").split()


def test_the_next_run_changes_nothing(guest):
    result = guest.run()
    assert (result.rc, result.changed(guest.name), guest.reboots) == (0, 0, 1)


def test_the_tuning_lasts_and_the_boot_units_are_quiet_without_hardware(guest):
    assert_tuned(guest)
    assert guest.says(f"systemctl is-active {UNITS}; systemctl is-system-running") == "active " * 4 + "running"
    assert "not bare metal" in guest.says("journalctl --boot --unit railyard-acs-off")


def test_the_sites_own_sysctl_wins(guest):
    assert guest.says("sysctl -n net.ipv4.neigh.default.gc_thresh2 net.ipv6.neigh.default.gc_thresh2") == "9000 8192"


def test_a_unit_with_a_lower_limit_of_its_own_is_raised(guest):
    limits = guest.says("""
        printf '%s\\n' [Service] 'ExecStart=sleep 600' LimitMEMLOCK=64K >/run/systemd/system/slurmd.service  # stand-in
        systemctl start slurmd
        grep locked /proc/$(systemctl show --property=MainPID --value slurmd)/limits
    """)
    assert limits == "Max locked memory unlimited unlimited bytes"


def test_a_service_moves_more_than_the_old_limit_over_soft_roce(guest):
    """An unprivileged user registers 16 MiB, and the kernel's default would allow 8."""
    output = guest.says("""
        modprobe rdma_rxe
        rdma link add rxe0 type rxe netdev $(ls /sys/bus/virtio/devices/*/net)
        udevadm settle
        pingpong="ibv_rc_pingpong --ib-dev=$(ls /sys/class/infiniband) --gid-idx=1 --size=16777216 --iters=1 --chk"
        systemd-run --quiet --uid=nobody $pingpong
        timeout 60 sh -c 'until ss -Hltn sport 18515 | grep -q .; do sleep 0.5; done'
        systemd-run --quiet --uid=nobody --pipe $pingpong 127.0.0.1
    """)
    assert "33554432 bytes in" in output
    assert "invalid data" not in output


def test_the_real_ibv_devinfo_is_understood(guest):
    output = vm.ssh(guest.home, guest.port, "ibv_devinfo", 60).stdout
    device = guest.says("ls /sys/class/infiniband")
    assert parsers.ibv_devinfo(output) == {"mtus": {device: {"1": "1024"}}, "abi": []}


def test_an_upgrade_reboots_before_it_tests_the_node(guest):
    accepted = ["grep", "-x", "24", "/sys/module/virtio_net/parameters/napi_weight"]
    result = guest.run("playbooks/upgrade.yml", **LIGHTER, railyard_scheduler="none", railyard_upgrade_test=accepted)
    assert f"The rollout is complete. {guest.name}: upgraded" in result.text
    assert (result.rc, guest.reboots, guest.says(WEIGHT), guest.says(LEASES)) == (0, 2, "24", "")


def test_a_rollback_reboots_into_the_earlier_tuning_once(guest):
    for changes in (True, False):
        result = guest.run("playbooks/rollback.yml", **LIGHTER)
        assert (result.rc, bool(result.changed(guest.name))) == (0, changes)
        assert (guest.reboots, guest.says(WEIGHT), guest.says(LEASES)) == (3, "32", "")


def test_a_reason_that_outlives_the_reboot_fails_and_causes_no_other(guest):
    guest.says("echo options virtio_net napi_weight=16 >/etc/modprobe.d/zz-site.conf")
    for _ in range(2):
        result = guest.run(railyard_tuning_module_options=["virtio_net.napi_weight=48"])
        assert "and still virtio_net is loaded with napi_weight=16, not 48" in result.failure(guest.name)
        assert guest.reboots == 4


def test_turning_it_off_takes_the_files_away(guest):
    files = "find /etc /usr/local/libexec ! -type d -name '*railyard-*' -o -type f -path '*/libexec/railyard/*'"
    assert "railyard-rails.service" in guest.says(files)
    assert guest.run(railyard_tuning_enabled=False).rc == 0
    # The stack remains, and with it the path to its modulefiles.
    assert (guest.says(files), guest.reboots) == ("/etc/profile.d/railyard-modules.sh", 4)
    assert "numa_balancing" not in guest.says("cat /boot/grub/grub.cfg")


def test_a_node_on_the_kernel_of_the_controller_is_never_rebooted():
    """A container shares that kernel, as a local connection does. Its /sys/module is a stand-in."""
    off = {f"railyard_tuning_{name}": False for name in ("neighbour_cache", "numa_balancing_off")}
    variables = {"railyard_profile": "none", "railyard_hardware": "cpu", "railyard_target": "host", **off}
    variables.update(
        railyard_tuning_enabled=True, railyard_tuning_module_options="standin.size=2", railyard_reboot=True
    )
    with Server.start("no-reboot", hardware="cpu") as server:
        server.sh("mkdir -p /sys/module/standin/parameters; echo 1 >/sys/module/standin/parameters/size")
        result = run_playbook("site.yml", {"node": server.inventory_vars()}, variables)
        assert result.rc == 0
        assert "not rebooting, because the controller runs on this same kernel" in result.text
        assert "A reboot is due: standin is loaded with size=1, not 2" in result.text
        assert server.sh("cat /sys/module/standin/parameters/size").stdout == "1\n"
