"""Two tiny signed repositories, a distribution's and a vendor's, and nodes that read only those.

`gadget` stands for a driver: it needs `gadget-libs` at its own version, and the distribution's `libtiny`.
"""

import contextlib
import json
import tempfile
from pathlib import Path

from standins.packages import Package, exact
from standins.tree import opened

from .nodes import Node
from .playbooks import run_on, serve
from .servers import Server

_APT = """rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /var/lib/apt/lists/*
echo '{key}' >/etc/apt/keyrings/distro.asc
echo 'deb [signed-by=/etc/apt/keyrings/distro.asc] {url}/distro ./' >/etc/apt/sources.list.d/distro.list
apt-get -q update
apt-get -y install libbase"""
_DNF = r"""printf '%s\n' [distro] name=distro baseurl={url}/distro gpgcheck=1 gpgkey={url}/distro.asc \
    >/etc/yum.repos.d/distro.repo
dnf -y install libbase"""


class IsolatedNode(Node):
    """It has no route out, and is reached through podman."""

    network = "none"

    def _start_sshd(self):
        pass


class IsolatedServer(IsolatedNode, Server):
    pass


def package(name, version, depends="", **fields):
    return Package(name, version, depends, {f"usr/share/tiny/{name}": f"{version}\n"}, **fields)


def gadget(release, depends="libtiny"):
    version = f"{release}-1"
    return [package("gadget-libs", version), package("gadget", version, f"{exact(version, 'gadget-libs')}, {depends}")]


def distribution(version):
    """`tiny-dev` and `libtiny` must agree, and `libbase` is on every node from the start."""
    return [
        package("libbase", version),
        package("libtiny", version, "libbase", source="tiny"),
        package("tiny-dev", version, exact(version, "libtiny"), source="tiny"),
        package("libwrench", version),
        package("wrench", version, "libwrench"),
    ]


class Repositories:
    def __init__(self, family, directory, served):
        self.family, self.directory, self.url, self.requests = family, directory, served.url, served.requests
        self._nodes = contextlib.ExitStack()

    @classmethod
    @contextlib.contextmanager
    def start(cls, family):
        with tempfile.TemporaryDirectory(prefix="railyard-packages-") as scratch, serve(scratch) as served:
            repositories = cls(family, Path(scratch), served)
            repositories.publish("distro", distribution("1.0-1"))
            repositories.publish("vendor", [*gadget("1.0"), *gadget("1.1")])
            with repositories._nodes:
                yield repositories

    def publish(self, name, packages, withdrawn=None):
        """`withdrawn` is a pattern of file names."""
        for path in self.directory.glob(f"{name}/{withdrawn}") if withdrawn else []:
            path.unlink()
        with opened(self.directory) as tree:
            tree.key(name, f"{name}.asc")
            if self.family == "deb":
                tree.apt(name, name, packages, Label=name)
            else:
                tree.dnf(name, name, packages)

    def node(self):
        node = Node.start("packages", "tools") if self.family == "deb" else Server.start("packages", "rocky9")
        self._nodes.enter_context(node)
        node.sh(self.setup)
        node.forget_changes()
        return node

    @property
    def setup(self):
        """A script that gives a node the distribution, and its base package."""
        key = (self.directory / "distro.asc").read_text()
        return (_APT if self.family == "deb" else _DNF).format(url=self.url, key=key)

    def sets(self, version="1"):
        """As the planner describes them."""
        fingerprint = json.loads((self.directory / "standins.json").read_text())["keys"]["vendor"]
        url = f"{self.url}/vendor"
        repository = {"name": "vendor", "id": "vendor", "url": url, "vendor_url": url, "key_url": f"{url}.asc"}
        repository |= {"fingerprints": [fingerprint], "suite": "./", "component": None, "leads": False, "avoid": []}
        spec = {"name": "gadget", "origin": "vendor", "version": version, "resolves": True, "family": ["gadget*"]}
        spec |= {"wanted": ["gadget"], "matched": ["gadget"], "repositories": [repository]}
        plain = {"name": "tiny", "origin": "distro", "wanted": ["tiny-dev"]}
        if self.family == "rpm":
            # Each stand-in rpm is its own source, so nothing else would tell that the two belong together.
            plain["watched"] = ["libtiny"]
        return [{"receipt": "tiny", "spec": plain}, {"receipt": "gadget", "spec": spec}]


def versions(node):
    """Of the tiny packages, by the files that they put in."""
    return dict(line.split(":") for line in node.sh("cd /usr/share/tiny; grep -H . *").stdout.split())


def system(node, *states, variables=None, succeeds=True, **options):
    return call(node, "system", [{**options, "state": state} for state in states], variables, succeeds)


def call(node, module, calls, variables=None, succeeds=True):
    """Returns the last call's result, or what the failure said."""
    with tempfile.TemporaryDirectory() as scratch:
        tasks = [{f"railyard.gpu.{module}": options, "register": "last"} for options in calls]
        save = {"content": "{{ last | to_json }}", "dest": f"{scratch}/result.json", "mode": "0600"}
        tasks.append({"ansible.builtin.copy": save, "delegate_to": "localhost"})
        Path(scratch, "play.yml").write_text(json.dumps([{"hosts": "node", "gather_facts": False, "tasks": tasks}]))
        result = run_on(node, variables or {}, playbook=f"{scratch}/play.yml", succeeds=succeeds)
        return json.loads(Path(scratch, "result.json").read_text()) if succeeds else result.failure("node")
