"""What apt and dnf have in common. They are run as commands: many nodes lack their Python bindings."""

from __future__ import annotations

import fnmatch
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from .._base.errors import RailyardError
from .._base.job import SYSTEM_PATH, CommandError, Job
from .._base.package_order import package_order
from .._base.records import Json
from .._base.redaction import redact
from .._probe.packages import installed_packages
from .._probe.reader import TreeReader
from .locked import Versions
from .routes import routed

LOCK_WAIT = 900
is_kernel = re.compile(r"linux-image-|kernel(-core|-64k-core|6\.\d+)?$").match


def locked_entry(version: str, url: str, sha256: str) -> Json:
    url = redact(url)
    return {"version": version, "file": unquote(url.rpartition("/")[2]), "url": url, "sha256": sha256}


@dataclass
class Transaction:
    install: list[str] = field(default_factory=list)
    reinstall: list[str] = field(default_factory=list)
    remove: list[str] = field(default_factory=list)
    # The exact version of each of these that is, or gets, installed; by the name of the set that holds it.
    holds: dict[str, dict[str, str]] = field(default_factory=dict)
    may_remove: list[str] = field(default_factory=list)  # patterns
    if_needed: list[str] = field(default_factory=list)  # taken from a vendor only if nothing else will do
    unheld: dict[str, str] = field(default_factory=dict)  # to be installed at these versions, and not held
    ours: Collection[str] = ()  # those of the ledger
    touched: set[str] = field(default_factory=set)  # filled in as it is carried out

    @property
    def exact(self) -> dict[str, str]:
        return {name: version for held in self.holds.values() for name, version in held.items()}

    @property
    def changes(self) -> list[str]:
        verbs = (("install", self.install), ("reinstall", self.reinstall), ("remove", self.remove))
        return [f"{verb} {name}" for verb, names in verbs for name in names]

    def check_removals(self, names: list[str]) -> None:
        """No permission covers a kernel."""
        allowed = self.remove + self.may_remove
        if others := [n for n in names if is_kernel(n) or not any(fnmatch.fnmatch(n, pattern) for pattern in allowed)]:
            raise RailyardError(
                f"This change would remove packages that are not Railyard's: {', '.join(sorted(others))}.\n"
                "Remove them yourself, or use what is installed with the origin existing."
            )


class Manager(ABC):
    family: str
    busy: str  # a pattern for what it says while another holds its lock
    unresolvable: tuple[str, ...]  # what it says when the packages on offer cannot meet a request

    def __init__(self, job: Job) -> None:
        self.job = job
        self.environment = {**os.environ, "PATH": SYSTEM_PATH, "LC_ALL": "C"}
        self.borrowed: dict[str, list[str]] = {}  # the commands of programs that are not installed

    def installed(self) -> dict[str, Json]:
        packages = installed_packages(TreeReader(), self.family)
        if packages is None:
            raise RailyardError("The package database cannot be read. Repair it, and run again.")
        return packages

    def order(self, version: str) -> tuple[Any, ...]:
        return package_order(self.family, version)

    def run(self, doing: str, argv: list[str], cwd: Path | None = None) -> str:
        command, deadline = [*self.borrowed.get(argv[0], argv[:1]), *argv[1:]], time.monotonic() + LOCK_WAIT
        while True:
            try:
                with routed(self.family) as route:
                    return self.job.run(doing, command, {**self.environment, **route}, cwd)
            except CommandError as error:
                if not re.search(self.busy, error.output) or time.monotonic() > deadline:
                    raise
            self.job.step("waiting for another package manager")
            time.sleep(3)

    @abstractmethod
    def prepare(self, was_interrupted: bool, ours: set[str]) -> None:
        """Finish a change of ours that was cut short, and refuse a database that someone else left broken."""

    @abstractmethod
    def refresh(self, urls: list[str]) -> None:
        """Read the repositories' indexes. Those at `urls` must be among them."""

    @abstractmethod
    def available(self, patterns: list[str], urls: list[str]) -> dict[str, list[str]]:
        """The versions that the repositories offer of each package. With `urls`, only those repositories."""

    @abstractmethod
    def with_exact_dependencies(self, exact: dict[str, str]) -> dict[str, str]:
        """Add what these packages need at one version, where the package manager would not pick it by itself."""

    @abstractmethod
    def newest(self, names: list[str]) -> Versions:
        """The version that each would be installed at."""

    @abstractmethod
    def providing(self, needs: list[str]) -> list[str]:
        """Those of these that can be asked for."""

    @abstractmethod
    def rehearse(self, transaction: Transaction) -> Versions:
        """What it would install. Here and below, the names are those of a lock."""

    @abstractmethod
    def closure(self, roots: list[str], coming: Versions, leaving: list[str]) -> Versions:
        """These packages and all that they need, on the node as it would be after a transaction."""

    @abstractmethod
    def locate(self, packages: Versions) -> Json:
        """The `version`, `file`, `url` and `sha256` of each that a repository offers."""

    @abstractmethod
    def fetch(self, packages: Versions, scratch: Path) -> dict[str, Path]:
        """The file of each that a repository offers. One that is in the package manager's cache stays there."""

    def unfinished(self) -> list[str]:
        """The packages that are neither installed nor absent."""
        return []

    @abstractmethod
    def download(self, transaction: Transaction) -> None:
        """Bring the package files to the node, and change nothing else."""

    @abstractmethod
    def apply(self, transaction: Transaction) -> None:
        """Refuses a transaction that would remove more than it allows, and notes in it what it touches."""

    @abstractmethod
    def undo(self, before: dict[str, Json], touched: set[str]) -> None:
        """Return the packages that a failed change touched to what they were. Others may have changed others."""

    @abstractmethod
    def needed_by_others(self, names: set[str]) -> set[str]:
        """Those of these packages that another one depends on."""

    @abstractmethod
    def remove(self, names: list[str]) -> None:
        """Remove these packages and no others."""

    @abstractmethod
    def hold(self, holder: str, exact: dict[str, str], before: dict[str, str]) -> list[Path]:
        """Keep packages at their versions, in place of the holder's holds of before. Returns the files written."""

    @abstractmethod
    def files(self, name: str) -> list[str]:
        """A package's files, without those that an administrator may edit."""

    @abstractmethod
    def owners(self, paths: list[str]) -> list[str]:
        """The packages that hold any of these files."""

    @abstractmethod
    def unpack(self, package: Path, directory: Path) -> None:
        """Take out a package's files, without installing it."""
