"""Plans for the stand-in hardware trees, without Ansible and without a node."""

import functools
import hashlib
import json
import stat
import tempfile
from pathlib import Path

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.versions import in_series
from ansible_collections.railyard.gpu.plugins.module_utils._probe.evidence import collect_evidence
from ansible_collections.railyard.gpu.plugins.module_utils._probe.installs import find_installs
from ansible_collections.railyard.gpu.plugins.module_utils._probe.reader import Reader, TreeReader
from ansible_collections.railyard.gpu.plugins.plugin_utils._catalog.catalog import table
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.plan import make_plan, probe_request
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.settings import read_settings

from support.trees import make_tree, system_files

# What a repository turns a series, or no version at all, into. Any other series gains a ".1".
_RELEASES = {
    "nvidia_driver": ["620.70.06", "595.91.07", "580.178.04", "570.172.08", "550.163.01", "535.261.03"],
    "container_toolkit": ["1.20.1"],
    "dcgm": ["4.6.1"],
    "nvlsm": ["2025.10.14"],
    "nccl": ["2.32.7"],
    "nvshmem": ["3.9.1"],
    "bnxt": ["235.2.86.0"],
}
# For a distribution whose version the catalog does not know.
_UNLISTED = {"rdma": "48.0", "ucx": "1.16.0", "libfabric": "1.18.0", "rocm": "5.7.1", "cuda": "12.0.140"}
_RDMA_CORE = {"doca": "2510.0.11-1", "efa": "64.0-1"}
_RDMA_PACKAGES = ("libibverbs1", "libibverbs-dev", "rdma-core-devel")
_GPU_MODULES = {"nvidia_driver": "nvidia", "amdgpu": "amdgpu"}


def settings(**variables):
    return read_settings({f"railyard_{name}": value for name, value in variables.items()})


@functools.cache
def _bus(node):
    """Answers for a node's PCI bus, which is slow to write and to read."""
    directory = tempfile.TemporaryDirectory()
    reader = TreeReader(str(make_tree(Path(directory.name), node)))
    reader.keeps_alive = directory
    return functools.cache(reader.ask)


class _Files(Reader):
    """A node's files in memory, over its PCI bus. `programs` maps a word of a command to what that prints."""

    def __init__(self, node, files, programs):
        self._node, self.files, self._programs = node, files, programs

    def ask(self, question, subject):
        name = subject.strip("/")
        if question == "output":
            command = " ".join(json.loads(subject))
            return next((text for word, text in self._programs.items() if word in command), None)
        if name.startswith("sys/bus/pci") and name not in self.files:
            return _bus(self._node)(question, subject)
        below = sorted({path[len(name) + 1 :].split("/")[0] for path in self.files if path.startswith(f"{name}/")})
        status = [0, 0, stat.S_IFDIR if below else stat.S_IFREG] if below or name in self.files else None
        return {"text": self.files.get(name), "names": below or None, "status": status}.get(question)


class Planner:
    """Holds the evidence of one node. `converge` makes that evidence what applying a plan would leave."""

    def __init__(self, node="p5.48xlarge", os="ubuntu:24.04", packages=None, files=None, arch=None, programs=None):
        listing = "".join(f"{name} {version} {name}-1-1.src.rpm\n" for name, version in (packages or {}).items())
        programs = {**({} if packages is None else {"rpm -qa": listing}), **(programs or {})}
        self._reader = _Files(node, {**system_files(node, os, packages, arch), **(files or {})}, programs)
        self.evidence = collect_evidence(self._reader, probe_request(settings()))

    def plan(self, roles=None, origins=None, **variables):
        return make_plan("node07", self.evidence, settings(**{"sysroot": "/", **variables}), roles, origins)

    def components(self, roles=None, **variables):
        return {component["name"]: component for component in self.plan(roles, **variables).document["components"]}

    def sets(self, roles=None, **variables):
        """The specs of the system sets that the plan would apply, in their order."""
        return {one["receipt"]: one["spec"] for one in self.plan(roles, **variables).work["system"]["sets"]}

    def refusal(self, roles=None, **variables):
        with pytest.raises(RailyardError) as raised:
            self.plan(roles, **variables)
        return str(raised.value)

    def resolve(self, roles=None, **variables):
        """The plan once its sources are downloaded and its packages installed."""
        first = self.plan(roles, **variables)
        self._download([source for group in first.work["sources"].values() for source in group])
        self._apply_system(first)
        return self.plan(roles, first.work["kept"]["origins"], **variables)

    def entries(self, **variables):
        """All that a run would put into the store. They do not stay there."""
        stored = dict(self.evidence["state"]["entries"])
        entries = self._stage(None, variables)[1]
        self.evidence["state"]["entries"] = stored
        return entries

    def _stage(self, roles, variables):
        plan, entries = self.resolve(roles, **variables), {}
        while True:
            work = plan.work
            self._download([*work["absent"], *(s for entry in work["entries"] for s in entry.get("downloads", []))])
            self._apply_system(plan)
            entries.update({entry["name"]: entry for entry in work["entries"]})
            self.evidence["state"]["entries"].update({e["id"]: {**e, "drift": []} for e in work["entries"]})
            if not work["unresolved"]:
                return work, entries
            assert work["entries"] or work["absent"] or work["system"]["pending"], "the plan does not resolve"
            plan = self.plan(roles, work["kept"]["origins"], **variables)

    def converge(self, roles=None, **variables):
        """Go through the engine's steps. Like the engine, fail if the node then still differs from its plan."""
        work, state = self._stage(roles, variables)[0], self.evidence["state"]
        state["generation"] = {"content": work["content"], "drift": [], "lacking": {}}
        state["checker"] = work["checker"] or state["checker"]
        for name in work["system"]["dropped_after"]:
            del state["system"][name]
        confirmed = self.plan(roles, work["kept"]["origins"], **variables)
        assert not confirmed.work["pending"], confirmed.work["system"] | actions(_by_name(confirmed))
        return self

    def _download(self, sources):
        for source in sources:
            digest = source.get("sha256") or hashlib.sha256(source["id"].encode()).hexdigest()
            record = {"id": source["id"], "version": source["version"], "files": [{"name": "file", "sha256": digest}]}
            if source["kind"] in ("git", "model"):
                record["commit"] = source.get("commit") or digest[:40]
            self.evidence["state"]["sources"][source["id"]] = {
                **(source["recorded"] or record),
                "refresh": source.get("refresh"),
            }

    def _apply_system(self, plan):
        system, receipts = plan.work["system"], self.evidence["state"]["system"]
        if not system["pending"]:
            return
        installed = self.evidence["packages"] = self.evidence["packages"] or {}
        gone = [name for work in system["take_over"].values() for name in work["packages"]]
        for name in system["dropped"]:
            receipt = receipts.pop(name)
            gone += receipt["spec"].get("matched", [])
            self._reader.files = {p: text for p, text in self._reader.files.items() if p not in _left(receipt["spec"])}
        for name in gone:
            installed.pop(name, None)
        if any(work["commands"] for work in system["take_over"].values()):
            self._reader.files = {
                p: t for p, t in self._reader.files.items() if f"/{p}" not in self.evidence["markers"]
            }
        gcc = table("platforms")["systems"].get(plan.document["platform"], {}).get("gcc", 9)
        wanted = [name for one in system["sets"] for name in one["spec"].get("wanted", [])]
        if "gcc" in [*wanted, *system["tools"]]:
            installed.setdefault("gcc", {"version": f"4:{gcc}.2.0-1"})
        for one in system["sets"]:
            self._apply_set(one["receipt"], one["spec"], plan.document["platform"])
        for name in [*system["tools"], *system["prerequisites"], *system["missing"]]:
            installed.setdefault(name, {"version": "1.0-1"})
        request = probe_request(settings())
        self.evidence["markers"] = [path for pattern in request["markers"] for path in self._reader.glob(pattern)]
        for name, search in request["searches"].items():
            self.evidence["installs"][name] = find_installs(self._reader, search, installed)

    def _apply_set(self, receipt_name, spec, platform):
        installed, receipts, name = self.evidence["packages"], self.evidence["state"]["system"], spec["name"]
        if spec.get("resolves"):
            leader = receipts.get(spec.get("follows"), {}).get("spec", spec)
            spec = {**spec, "version": _exact(leader["name"], leader["version"])}
        for package in receipts.get(receipt_name, {}).get("spec", {}).get("matched", []):
            installed.pop(package, None)
        installed.update({package: {"version": f"{spec['version']}-1"} for package in spec.get("matched", [])})
        if name in _RDMA_CORE:
            installed.update({package: {"version": _RDMA_CORE[name]} for package in _RDMA_PACKAGES})
        origin = settings().catalog.recipes[name].origins[spec["origin"]] if name in _UNLISTED else None
        version = origin.ships.get(platform, _UNLISTED[name]) if origin and origin.name == "distro" else "1.0"
        for package in [*spec.get("wanted", []), *(_RDMA_PACKAGES if name == "rdma" else [])]:
            installed.setdefault(package, {"version": f"{version}-1"})
        self._reader.files.update(_left(spec))
        if name == "nvidia_driver" and spec.get("has_hardware"):
            self.evidence["kernel"]["nvidia_driver"] = spec["version"]
        if name in _GPU_MODULES and spec.get("has_hardware"):
            for gpu in self.evidence["hardware"]["gpus"]:
                gpu["driver"] = _GPU_MODULES[name]
        receipts[receipt_name] = {
            "spec": spec,
            "packages": {package: installed[package] for package in spec.get("wanted", [])},
            "boot_id": self.evidence["kernel"]["boot_id"],
            **{key: [] for key in ("drift", "damaged", "moved", "reboot")},
        }


def _exact(name, wanted):
    listed = (release for release in _RELEASES.get(name, []) if not wanted or in_series(release, wanted))
    return next(listed, wanted if wanted.count(".") > 1 else f"{wanted}.1")


def _left(spec):
    """The files of a vendor's packages that the probe looks for."""
    name, version = spec["name"], spec.get("version")
    if name == "nvidia_driver":
        return {f"usr/lib64/libnvidia-ml.so.{version}": ""}
    if name == "doca":
        return {"usr/bin/ofed_info": ""}
    if name == "efa":
        return {
            "opt/amazon/efa_installed_packages": f"# EFA installer version: {version}\n",
            "opt/amazon/efa/include/rdma/fabric.h": "#define FI_MAJOR_VERSION 2\n#define FI_MINOR_VERSION 6\n"
            "#define FI_REVISION_VERSION 0\n",
            "opt/amazon/openmpi/include/mpi.h": "#define OMPI_MAJOR_VERSION 4\n#define OMPI_MINOR_VERSION 1\n"
            "#define OMPI_RELEASE_VERSION 7\n",
            "opt/amazon/ofi-nccl/lib/libnccl-net-ofi.so": "NET/OFI Initializing aws-ofi-nccl 1.22.0",
        }
    if name == "cuda" and spec["origin"] == "vendor":
        major, minor = version.split(".")[:2]
        return {
            f"usr/local/cuda-{major}.{minor}/include/cuda_runtime_api.h": f"#define CUDART_VERSION {major}0{minor}0"
        }
    return {}


def kernels(running, *others, headers=()):
    """The files of a node that runs one kernel and has others installed."""
    files = {"proc/sys/kernel/osrelease": f"{running}\n"}
    for release in (running, *others):
        files.update({f"boot/vmlinuz-{release}": "", f"lib/modules/{release}/modules.order": ""})
    return {**files, **{f"lib/modules/{release}/build/Makefile": "" for release in headers}}


def secure_boot(enrolled):
    """The `files` and `programs` of a node with Secure Boot on."""
    variable = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
    answer = f"/var/lib/dkms/mok.pub is {'already' if enrolled else 'not'} enrolled\n"
    return {"files": {variable: "\x06\0\0\0\x01", "var/lib/dkms/mok.pub": ""}, "programs": {"mokutil": answer}}


def files_of(spec):
    return {file["path"]: file["content"] for file in spec.get("files", [])}


def _by_name(plan):
    return {component["name"]: component for component in plan.document["components"]}


def versions(components):
    return {name: (component["version"], component["origin"]) for name, component in components.items()}


def actions(components):
    return {name: component["action"] for name, component in components.items() if component["action"] != "keep"}
