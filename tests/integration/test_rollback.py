"""Going back, collecting old generations, and taking Railyard off a node."""

import json

import pytest
from support.playbooks import run_on, serve
from support.servers import Server
from support.vendors import Mirror

GENERATIONS = "ls /opt/railyard/stacks/default/generations"
# Each file's kind, mode, link target and content. Logins and Ansible leave traces of their own.
LISTING = r"""for kind in '-printf %p:%y:%m:%l\n' '-type f -exec md5sum {} +'; do
    find /etc /opt /run /home /usr/local /var/lib/dpkg/status \
        \( -name '.ansible' -o -name '.sudo_as*' -o -path /run/sudo -o -path /run/utmp \) -prune -o $kind
done"""
# A job that loads a library only when it is told to.
JOB = r"""mkfifo ask answer
setsid python3 -c '
import ctypes
open("ask").read()
word = ctypes.CDLL("liblow.so").word
word.restype = ctypes.c_char_p
open("answer", "wb").write(word())
' >job.log 2>&1 </dev/null &"""


def rollback(node, variables, *args, **options):
    return run_on(node, variables, *args, playbook="playbooks/rollback.yml", **options)


def remove(node, variables, scope, *args, **options):
    return run_on(node, {**variables, "railyard_remove": scope}, *args, playbook="playbooks/remove.yml", **options)


def listing(node):
    return set(node.sh(LISTING).stdout.splitlines())


def test_a_stack_is_rolled_back_and_then_removed_without_a_trace(node, stack, tarballs):
    node.sh("mkdir -p /opt/railyard/bin; echo mine >/opt/railyard/bin/mine; ldconfig")
    before = listing(node)
    with serve(tarballs) as served:
        newer = stack("low", url=served.url, low_build_args="WORD=new")
        run_on(node, stack("low", url=served.url))
        run_on(node, newer)

    result = rollback(node, newer)
    assert node.says("low", "plain") == "low plain"
    assert "from generation 2 to 1: another build of low" in result.text
    assert "the next site will change this again" in result.text
    assert "fail" not in {finding["status"] for finding in result.findings("node")}

    assert "not Railyard's: /opt/railyard/bin/mine" in remove(node, newer, "everything").text
    assert listing(node) == before


@pytest.mark.slow
def test_a_rollback_can_be_tried_repeated_and_taken_further(node, stack):
    for variables in (stack("low"), stack("low", low_build_args="WORD=second"), stack("side")):
        run_on(node, variables, user="admin")
    stamps = node.stamps("/opt/railyard /etc")
    tried = rollback(node, variables, "--check", user="admin")
    assert (tried.changed("node"), node.stamps("/opt/railyard /etc")) == (1, stamps)
    listed = json.loads((tried.output_dir / "node.generations.json").read_text())["stacks"]["default"]
    assert [(one["number"], one["current"]) for one in listed] == [(1, False), (2, False), (3, True)]

    rollback(node, variables, user="admin")
    assert node.says("low; /sbin/ldconfig -p | grep -o 'lib[a-z]*.so$' | grep -e low -e side") == "low second liblow.so"
    again = rollback(node, variables, user="admin")
    assert (again.changed("node"), node.says("low")) == (0, "low second")
    rollback(node, variables, "-e", "railyard_generation=-2")
    assert node.says("low") == "low plain"
    assert run_on(node, stack("low")).changed("node") == 0

    node.sh("echo >>$(ls /opt/railyard/store/side-*/lib/libside.so)")
    refused = rollback(node, variables, "-e", "railyard_generation=3", succeeds=False)
    assert "libside.so was changed" in refused.failure("node")
    assert node.says("low; find /opt/railyard /run -name lease.json") == "low plain"


@pytest.mark.slow
def test_a_job_keeps_its_generation_through_upgrades_and_it_goes_afterwards(node, stack):
    def upgrade(word):
        variables = stack("low", low_build_args=f"WORD={word}", keep_generations=2)
        return run_on(node, variables, playbook="playbooks/upgrade.yml" if word == "second" else "site.yml")

    upgrade("first")
    node.says(JOB, "plain")
    for word in ("second", "third", "fourth"):
        result = upgrade(word)
    assert "Generation 1 of default stays for python3" in result.text
    assert node.says(f"{GENERATIONS}; ls /opt/railyard/store | wc -l; low") == "1 3 4 3 low fourth"
    assert node.sh("echo >ask; cat answer", "plain", timeout=30).stdout == "first"

    upgrade("fifth")
    assert node.says(f"{GENERATIONS}; ls /opt/railyard/modulefiles/railyard/default") == "4 5 4 5"
    assert node.says("cd /opt/railyard; ls -d store/* receipts/store/* logs/low-* | wc -l") == "6"
    remove(node, stack("low", keep_generations=1), "old_generations")
    assert node.says(f"{GENERATIONS}; ls /opt/railyard/store | wc -l; low") == "5 1 low fifth"


@pytest.mark.slow
def test_a_component_and_a_stack_go_when_nothing_needs_or_uses_them(node, stack):
    variables = stack("high", "side")
    before = listing(node)
    run_on(node, variables)
    run_on(node, stack("side", stack="other"))
    stamps = node.stamps("/opt/railyard/*/ /etc")
    assert "needs to be told" in remove(node, variables, "", succeeds=False).failure("node")
    assert "it is needed by high" in remove(node, variables, "low", succeeds=False).failure("node")
    assert remove(node, variables, "everything", "--check").changed("node")
    assert node.stamps("/opt/railyard/*/ /etc") == stamps

    assert "the next site will change this again" in remove(node, variables, "high").text
    assert node.says("low; command -v high || true") == "low plain"
    assert remove(node, variables, "high").changed("node") == 0

    node.says("LD_PRELOAD=liblow.so setsid sleep 999 >/dev/null 2>&1 </dev/null &", "plain")
    assert "use files that would go: sleep" in remove(node, variables, "stack", succeeds=False).failure("node")
    forced = remove(node, {**variables, "railyard_remove_in_use": True}, "stack")
    assert "lose files that they use" in forced.text
    assert (
        node.says("command -v side || /opt/railyard/stacks/other/run side; ls /opt/railyard/stacks")
        == "side plain other"
    )
    assert node.says("ls /opt/railyard/store | cut -d- -f1; /sbin/ldconfig -p | grep -c railyard || true") == "side 0"

    remove(node, variables, "everything")
    assert listing(node) == before
    assert remove(node, variables, "everything").changed("node") == 0


@pytest.mark.slow
def test_a_user_without_root_rolls_back_and_removes_a_home_prefix(node, stack):
    def variables(**more):
        return stack("low", prefix="~/railyard", system_changes=False, **more)

    before = listing(node)
    run_on(node, variables(), user="plain")
    run_on(node, variables(low_build_args="WORD=new"), user="plain")
    rollback(node, variables(), user="plain")
    assert node.says("railyard/stacks/default/run low", "plain") == "low plain"
    remove(node, variables(keep_generations=1), "old_generations", user="plain")
    assert node.says("ls railyard/stacks/default/generations", "plain") == "1"
    remove(node, variables(), "everything", user="plain")
    assert listing(node) == before


@pytest.mark.slow
def test_the_python_that_railyard_brought_goes_last(start_node, stack):
    node = start_node("bare")
    packages = "dpkg-query -Wf '${Package} '"
    before = node.says(packages)
    run_on(node, stack("low"))
    assert node.says("low; command -v python3") == "low plain /usr/bin/python3"
    remove(node, stack("low"), "everything")
    assert (node.says(packages), node.says("ls -A /opt")) == (before, "")
    assert remove(node, stack("low"), "everything").changed("node") == 0


@pytest.mark.slow
@pytest.mark.parametrize("image", ["debian13", "rocky9"])
def test_the_earlier_driver_comes_back_with_no_server(image, stack, tarballs):
    """The files of sysfs, and a process that holds a file named like a GPU, stand in for the hardware."""
    with Server.start("rollback", image, kernel_is_running=True, hardware="hgx-h100") as server:
        server.sh("mkdir -p /etc/standin; touch /etc/standin/gpu /etc/standin/nvswitch")
        etc = "find /etc /opt -path /etc/ssl -prune -o -print | grep -i -e railyard -e nvidia || true"
        keys = "rpm -q gpg-pubkey 2>/dev/null || true"
        foreign, trusted = server.packages(), server.says(keys)
        with Mirror.start() as mirror, serve(tarballs) as served:

            def variables(version):
                host = {"target": "host", "hardware": "", "waive": "gpu_driver_bound"}
                host.update(nvidia_driver_enabled=True, nvidia_driver_version=version)
                host.update(low_source=f"{served.url}/low-1.0.tar.gz", low_build_args=f"WORD={version}")
                return {**mirror.variables, **stack("low", **host)}

            server.sh("mkdir /sys/module/nvidia; echo 595.71.05 >/sys/module/nvidia/version")
            run_on(server, variables("595.71.05"))
            earlier, newer = server.packages(), variables("620")
            run_on(server, newer)
        server.sh("apt-get clean || dnf clean packages")
        upgraded = server.packages()
        assert server.module_version("nvidia") == "620.70.06"

        server.sh("touch /dev/nvidia0; systemd-run --unit=job sh -c 'exec sleep 999 </dev/nvidia0'")
        assert "these processes use the GPUs: sleep" in rollback(server, newer, succeeds=False).failure("node")
        assert "these processes use the GPUs" in remove(server, newer, "everything", succeeds=False).failure("node")
        assert (server.packages(), server.says("readlink /opt/railyard/stacks/*/current")) == (
            upgraded,
            "generations/2",
        )
        server.sh("systemctl stop job")

        assert "Restores nvidia_driver 595.71.05" in rollback(server, newer).text
        assert (server.module_version("nvidia"), server.says("low")) == ("595.71.05", "low 595.71.05")
        assert server.packages().items() >= earlier.items()
        assert not [name for name, version in server.packages().items() if version.startswith("620")]
        assert rollback(server, newer).changed("node") == 0

        assert "needed by fabric_manager" in remove(server, newer, "nvidia_driver", succeeds=False).failure("node")
        remove(server, newer, "everything")
        assert server.packages().keys() == foreign.keys()
        assert (server.says(etc), server.module_version("nvidia"), server.says(keys)) == ("", "", trusted)
