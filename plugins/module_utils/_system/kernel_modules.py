"""Kernel modules that DKMS builds. A package manager's success says nothing of them."""

from __future__ import annotations

import contextlib
import fnmatch
import glob
import os
import re
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import CommandError, telling_lines
from .._base.records import Json
from .._probe.kernel import unbuilt_modules
from .._probe.reader import TreeReader
from .manager import Manager
from .resolution import matches

# They hold the devices open for good, and are restarted after the change.
_DAEMONS = ("nvidia-persiste", "nv-fabricmanage", "nv-hostengine", "nvidia-imex", "nvlsm")


def ensure_built(manager: Manager, spec: Json, again: bool) -> bool:
    """Build what a kernel lacks, or all of it `again`. Returns whether anything was built."""
    modules, built = spec.get("modules", []), False
    for release in spec.get("kernels", []):
        if again or unbuilt_modules(TreeReader(), modules, release):
            for source in _sources(spec):
                built = True
                _build(manager, source, release)
        if lacking := unbuilt_modules(TreeReader(), modules, release):
            raise RailyardError(
                f"{spec['name']} {spec['version']} left no module {lacking[0]} for the kernel {release}.\n"
                f"Set another railyard_{spec['name']}_version, or see 'dkms status' on the node."
            )
    return built


def _build(manager: Manager, source: str, release: str) -> None:
    def dkms(*action: str) -> str:
        return manager.run(f"building {source} for {release}", ["dkms", *action, source, "-k", release])

    # Ubuntu 22.04's DKMS 2.8 ignores --force here, and succeeds.
    if "already built" in dkms("build", "--force"):
        dkms("unbuild")
        dkms("build")
    dkms("install", "--force")


def _sources(spec: Json) -> list[str]:
    """Not by `dkms status`, which fails altogether on the remains of one removed module."""
    found = (Path(path).parent for path in sorted(glob.glob("/var/lib/dkms/*/*/source")) if os.path.isdir(path))
    registered = [f"{path.parent.name}/{path.name}" for path in found]
    # DKMS forgets a module that is removed from its last kernel.
    unpacked = [re.sub(r"-(?=\d)", "/", Path(path).parent.name, count=1) for path in glob.glob("/usr/src/*/dkms.conf")]
    version = spec["version"] if spec.get("installer", {}).get("kind") == "dkms" else "*"
    patterns = [f"{pattern}/{version}" for pattern in spec.get("dkms", [])]
    return [name for name in registered if matches(name, patterns)] or [n for n in unpacked if matches(n, patterns)]


def explain(error: RailyardError) -> str:
    """DKMS only names its log, and that is deleted when the package is taken out again."""
    logs = re.findall(r"/var/lib/dkms/\S+/make\.log", error.output) if isinstance(error, CommandError) else []
    text = TreeReader().text(logs[-1]) if logs else None
    if not text:
        return str(error)
    return f"A kernel module does not compile ({logs[-1].split('/')[4]}):\n{telling_lines(text)}\n{error}"


def refuse_if_in_use(spec: Json, what: str | None = None) -> None:
    users = {}
    for descriptor in glob.glob("/proc/[0-9]*/fd/*") if spec.get("devices") and spec.get("running") else []:
        with contextlib.suppress(OSError):
            if any(fnmatch.fnmatch(os.readlink(descriptor), pattern) for pattern in spec["devices"]):
                process = descriptor.split("/")[2]
                users[process] = TreeReader().value(f"/proc/{process}/comm")
    if busy := [f"{name} ({process})" for process, name in users.items() if name not in _DAEMONS]:
        raise RailyardError(
            f"{what or spec['name'] + ' was not changed'}, because these processes use the GPUs: "
            f"{', '.join(busy[:10])}.\n"
            "Drain the node, and run again."
        )
