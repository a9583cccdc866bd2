"""Compares what nodes would ask for with what the vendors have, and prints each finding once."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from typing import Any, cast

from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.layout import Layout
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import Json
from ansible_collections.railyard.gpu.plugins.module_utils._base.redaction import redact
from ansible_collections.railyard.gpu.plugins.module_utils._system.manager import Manager
from ansible_collections.railyard.gpu.plugins.module_utils._system.openpgp import read_keys
from ansible_collections.railyard.gpu.plugins.module_utils._system.resolution import matches, resolve
from ansible_collections.railyard.gpu.plugins.module_utils._system.trust import Fetcher
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.repositories import mirrored, secret_urls
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.settings import Settings

from . import servers
from .demands import Demand

# Recipes list these beside a vendor's own packages. Any other name must be in the vendor's index.
_FROM_DISTRIBUTIONS = ["gcc*", "g++*", "libatomic*", "libquadmath*", "infiniband-diags", "podman", "docker"]
# pip takes the tags of wheels one by one. 2.34 is the oldest glibc among the platforms.
_WHEEL_TAGS = ["linux", "manylinux1", "manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 35))]


class Checker:
    def __init__(self, settings: Settings, downloads: bool) -> None:
        self._settings, self._downloads = settings, downloads
        self._with_credentials = Fetcher(cast(Any, None), secret_urls(settings)).with_credentials
        self._outcomes: dict[str, bool] = {}
        self._reported: set[str] = set()
        self.counts: Counter[str] = Counter()

    @property
    def findings(self) -> int:
        return len(self._reported)

    def report(self, subject: object, problem: str) -> None:
        if problem not in self._reported:
            self._reported.add(problem)
            print(redact(f"FAIL {subject}: {problem}"), flush=True)

    def check_demand(self, demand: Demand) -> None:
        for source in demand.sources:
            if source["kind"] == "url":
                self.check_file(demand, source["url"], source["sha256"], source["version"])
            elif source["kind"] == "git":
                self._once("refs", demand, self._check_ref, source["url"], source["commit"], source["version"])
            elif not self._settings.mirror:
                wanted = source["requirements"], source.get("url")
                self._once("wheels", demand, _check_wheels, *wanted, demand.platform.arch, demand.python)
        specs = demand.batch.values()
        repositories = [repository for spec in specs for repository in spec.get("repositories", [])]
        signed = [spec["installer"] for spec in specs if "signer" in spec.get("installer", {})]
        for signer in [*repositories, *(installer["signer"] for installer in signed)]:
            self._once("keys", demand, self._check_key, signer["key_url"], signer["fingerprints"])
        for installer in signed:
            self._once("signatures", demand, servers.require, self._with_credentials(installer["signature"]))
        places = [(self._with_credentials(r["url"]), r["suite"], r["component"]) for r in repositories]
        arch = demand.platform.arch
        readable = [self._once("indexes", demand, servers.read_index, *place, arch) for place in places]
        if readable and all(readable):
            keys = ("name", "wanted", "matched", "matching", "version", "resolves", "follows")
            batch = {name: {key: spec[key] for key in keys if key in spec} for name, spec in demand.batch.items()}
            self._once("package sets", demand, self._check_packages, batch, places, arch)

    def check_file(self, subject: object, url: str, sha256: str | None, version: str = "") -> None:
        self._once("files", subject, self._check_file, url, sha256, version)

    def _once(self, kind: str, subject: object, check: Callable[..., object], *arguments: object) -> bool:
        """Whether it passes. Many nodes ask for the same, and the first of them is named."""
        key = json.dumps([kind, arguments])
        if key not in self._outcomes:
            self.counts[kind] += 1
            try:
                check(*arguments)
                self._outcomes[key] = True
            except RailyardError as error:
                self._outcomes[key] = False
                self.report(subject, str(error))
        return self._outcomes[key]

    def _check_file(self, url: str, sha256: str | None, version: str) -> None:
        address = mirrored(url, self._settings)
        if not self._downloads:
            servers.require(address)
            if not sha256:
                print(f"NOTE {url} has no checksum in the catalog. --checksums prints it.")
            return
        found = servers.checksum(address)
        if not sha256:
            print(f'NOTE {url} has no checksum in the catalog:\n      - {{version: "{version}", sha256: {found}}}')
        elif found != sha256:
            raise RailyardError(f"{url} has the SHA-256 {found}, and the catalog says {sha256}")

    def _check_ref(self, url: str, commit: str | None, version: str) -> None:
        repository, _, ref = url.removeprefix("git+").rpartition("@")
        found = servers.commit(mirrored(repository, self._settings), ref)
        if not commit:
            print(f'NOTE {url} has no commit in the catalog:\n      - {{version: "{version}", commit: {found}}}')
        elif found != commit:
            raise RailyardError(f"{url} is the commit {found}, and the catalog says {commit}")

    def _check_key(self, url: str, trusted: list[str]) -> None:
        found = read_keys(servers.read(self._with_credentials(url)))
        if not found.keys() & trusted:
            raise RailyardError(
                f"{url} holds {', '.join(found) or 'no key'}, and {' or '.join(trusted) or 'no key'} is trusted"
            )

    def _check_packages(self, batch: dict[str, Json], places: list[tuple[str, str, str]], arch: str) -> None:
        indexes = [servers.read_index(*place, arch) for place in places]
        wanted = {name for spec in batch.values() for name in spec["wanted"] if not matches(name, _FROM_DISTRIBUTIONS)}
        if absent := sorted(wanted.difference(*indexes)):
            raise RailyardError(f"{places[0][0]} has no package {', '.join(absent)}")
        try:
            node = servers.EmptyNode(indexes, "deb" if places[0][1] else "rpm")
            resolve(cast(Manager, node), Layout(self._settings.prefix), batch, {}, {})
        except RailyardError as error:
            # The last line is advice for a node's owner.
            raise RailyardError(f"{places[0][0]}: " + str(error).rpartition("\n")[0]) from error


def _check_wheels(requirements: list[str], index: str | None, arch: str, python: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        command = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--dry-run",
            "--no-deps",
            "--only-binary=:all:",
            "--no-input",
        ]
        command += ["--disable-pip-version-check", f"--target={scratch}", f"--python-version={python}"]
        command += [f"--platform={tag}_{arch}" for tag in _WHEEL_TAGS]
        command += [f"--index-url={index}"] if index else []
        result = subprocess.run([*command, "--", *requirements], capture_output=True, text=True, check=False)
    if result.returncode:
        reason = result.stderr.strip().rpartition("\n")[2]
        raise RailyardError(f"pip cannot get {' '.join(requirements)} for {arch} ({reason})")
