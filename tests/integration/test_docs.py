"""The docs' own command lines, typed into a clean container that has only ansible-core and a clone."""

import json
import re
import subprocess

import pytest
from support.playbooks import REPOSITORY

pytestmark = pytest.mark.slow

_ON_CONTROLLER = re.compile(r"(ansible-playbook|printf|jq|find) ")
_ON_NODE = re.compile(r"(/opt/railyard/bin/)?railyard-check (?!--sysroot)")


def commands(page, pattern):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", (REPOSITORY / page).read_text())
    found = [line for block in blocks for line in re.split(r"\n(?!\s)", block) if pattern.match(line)]
    assert found, f"{page} has no such commands"
    return found


class Controller:
    def __init__(self, container, tmp_path):
        self._container, self._scratch = container, tmp_path
        container.sh(
            "apt-get -qq update; apt-get -qqy install --no-install-recommends python3-venv openssh-client git jq\n"
            "python3 -m venv /opt/ansible; /opt/ansible/bin/pip install --quiet ansible-core"
        )
        files = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=REPOSITORY)
        pack = ["tar", "--create", "--null", "--ignore-failed-read", "-T-", "-f", tmp_path / "clone.tar"]
        subprocess.run(pack, input=files, cwd=REPOSITORY, check=True)
        container.put(tmp_path / "clone.tar", "/tmp/clone.tar")
        container.sh("mkdir railyard; tar -xf /tmp/clone.tar -C railyard")

    def write(self, path, content):
        (self._scratch / "file").write_text(content if isinstance(content, str) else json.dumps(content))
        self._container.put(self._scratch / "file", f"/root/railyard/{path}")

    def name(self, host, node):
        """The docs' host is then a test node on the loopback."""
        given = node.inventory_vars("admin")
        self._container.put(given["ansible_control_path_dir"], given["ansible_control_path_dir"])
        self.write(f"host_vars/{host}.json", given)

    def type(self, line):
        done = self._container.sh(f"export PATH=/opt/ansible/bin:$PATH LANG=C.UTF-8; cd railyard\n{line}", check=False)
        said = done.stdout + done.stderr
        assert done.returncode == 0 and "WARNING]" not in said, f"{line}\n{said}"
        return said

    def follow(self, page):
        return "".join(self.type(line) for line in commands(page, _ON_CONTROLLER))


def test_a_newcomer_can_type_the_docs_commands(start_node, stack, tmp_path):
    controller, first, second = Controller(start_node("bare"), tmp_path), start_node(), start_node()
    for host, node in {"node01": first, "node02": second, "node07": first}.items():
        controller.name(host, node)
    # The docs name these two, and the tiny projects stand in for them.
    tiny = stack()["railyard_components"]
    variables = stack("ucx", "nixl", components={"ucx": tiny["low"], "nixl": tiny["side"]})
    controller.write("group_vars/gpu_nodes.json", variables)
    controller.follow("README.md")
    assert second.says("low; side") == "low plain side plain"

    for inventory in ("hosts.ini", "inventory"):
        controller.write(inventory, "[gpu_nodes]\nnode07\n")
    controller.write("hosts.yml", {"gpu_nodes": {"hosts": {"node07": {}}}})
    for page in ("sources", "cache", "verify", "sbom"):
        controller.follow(f"docs/{page}.md")
    first.sh("mkdir /var/lib/node_exporter")
    for line in commands("docs/verify.md", _ON_NODE):
        done = first.sh(f"SLURM_JOB_USER=plain; {line}", login=True, check=False)
        # The quick checks are all of hardware.
        assert "No check could run" in done.stderr if "--quick" in line else done.returncode == 0, done
    assert "railyard_check_healthy 1" in first.says("cat /var/lib/node_exporter/railyard.prom")

    controller.write("group_vars/gpu_nodes.json", variables | {"railyard_ucx_build_args": "WORD=new"})
    controller.follow("docs/upgrades.md")
    assert first.says("low") == "low new"
    controller.follow("docs/rollback.md")
    assert first.says("low; command -v side || echo gone") == "low plain gone"

    controller.write("group_vars/gpu_nodes.json", variables | {"railyard_lock": "{{ inventory_dir }}/railyard.lock"})
    controller.follow("docs/locks.md")
    assert "low-1.0.tar.gz" in controller.type("cat /mnt/disk/mirror/mirror.json")
    installed = controller.type("cd; ansible-galaxy collection install /root/railyard; ansible-doc -l railyard.gpu")
    assert "railyard.gpu.probe" in installed
