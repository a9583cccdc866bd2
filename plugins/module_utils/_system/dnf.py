"""dnf 4. A hold is a version lock."""

from __future__ import annotations

import json
import re
import tempfile
from pathlib import Path
from typing import Any

from .._base.errors import RailyardError
from .._base.job import CommandError
from .._base.records import Json, file_sha256
from .._probe.reader import TreeReader
from .._probe.receipts import VERSION_LOCKS
from .locked import Versions, lock_name, package_name
from .manager import Manager, Transaction, locked_entry
from .view import locked_versions

_DNF = (
    *("dnf", "--setopt=install_weak_deps=False", "--setopt=clean_requirements_on_remove=False"),
    # A module stream hides every other driver branch. Exact versions do its job better.
    *("--setopt=cuda*.module_hotfixes=True", "--setopt=keepcache=True"),
)
_UNLOCKED = (*_DNF, "--disableplugin=versionlock")
_ROW = re.compile(r"(?m)^ (\S+)\s+(?:x86_64|aarch64|noarch|i686)\s|^ +replacing +(\S+)\.\w+ ")

_COMING = re.compile(r"(?m)^ (\S+)\s+(?:x86_64|aarch64|noarch)\s+(\S+)")


class Dnf(Manager):
    family = "rpm"
    # dnf waits only for another dnf, and rpm only on a terminal.
    busy = "can't create transaction lock.*temporarily unavailable"
    unresolvable = ("Unable to find a match", "Problem", "nothing provides", "filtered out")

    def prepare(self, was_interrupted: bool, ours: set[str]) -> None:
        """An upgrade that was cut short leaves both versions of a package."""
        try:
            self.run("checking the package database", [*_DNF, "check", "--duplicates"])
        except CommandError as error:
            if not was_interrupted:
                raise RailyardError(
                    f"The package manager was left broken. {error}\nRailyard changed nothing. "
                    "Run 'dnf remove --duplicates' on the node, and then run again."
                ) from error
            self.run("finishing an interrupted change", [*_UNLOCKED, "-y", "remove", "--duplicates"])

    def refresh(self, urls: list[str]) -> None:
        self.run("reading the package lists", [*_DNF, "-y", "makecache", "--refresh"])

    def available(self, patterns: list[str], urls: list[str]) -> dict[str, list[str]]:
        query = [*_UNLOCKED, "--quiet", "repoquery", "--queryformat", "@ %{name} %{evr} %{arch}", *patterns]
        offered: dict[str, list[str]] = {}
        for row in map(str.split, self.run("listing packages", query).splitlines() if patterns else []):
            if len(row) == 4 and row[0] == "@" and row[3] not in ("src", "i686"):
                offered.setdefault(row[1], []).append(row[2])
        return offered

    def with_exact_dependencies(self, exact: dict[str, str]) -> dict[str, str]:
        return exact

    def newest(self, names: list[str]) -> Versions:
        offered = self.available(names, [])
        return {name: max(offered[name], key=self.order) for name in names if name in offered}

    def providing(self, needs: list[str]) -> list[str]:
        return list(self._ask("listing packages", "providing", {}, needs=needs)) if needs else []

    def closure(self, roots: list[str], coming: Versions, leaving: list[str]) -> Versions:
        found = self._ask("listing dependencies", "closure", coming, roots=roots, replaced=[*coming, *leaving])
        return {lock_name(name, version): version for name, version in found}

    def _files(self, doing: str, packages: Versions, download: bool) -> Json:
        names = {(package_name(name, version), version): name for name, version in packages.items()}
        rows = self._ask(doing, "locate", packages, download=download) if packages else []
        return {names[row["name"], row["version"]]: row for row in rows}

    def locate(self, packages: Versions) -> Json:
        rows = self._files("finding the files", packages, False)
        files = self.fetch({name: row["version"] for name, row in rows.items() if not row["sha256"]}, Path())
        return {
            name: locked_entry(row["version"], row["url"], row["sha256"] or file_sha256(files[name]))
            for name, row in rows.items()
        }

    def fetch(self, packages: Versions, scratch: Path) -> dict[str, Path]:
        return {name: Path(row["path"]) for name, row in self._files("downloading", packages, True).items()}

    def _ask(self, doing: str, question: str, packages: Versions, **details: object) -> list[Any]:
        """Only within a view, which brings the plugin that answers."""
        pairs = [(package_name(name, version), version) for name, version in packages.items()]
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "question.json")
            file.write_text(json.dumps({"question": question, "packages": pairs, **details}), "utf-8")
            self.run(doing, [*_UNLOCKED, "-y", "railyard", str(file)])
            return list(json.loads(file.read_bytes()))

    def rehearse(self, transaction: Transaction) -> Versions:
        table = ""
        try:
            if transaction.install:
                self.run("resolving", [*self._install(transaction), "--assumeno"])
        except CommandError as error:
            if "Operation aborted" not in error.output:
                raise
            table = error.output
        removals = "".join(re.findall(r"(?m)^Removing.*:\n(?: .*\n)+", table))
        transaction.check_removals([row[0] or row[1] for row in _ROW.findall(removals)])
        transaction.touched.update([row[0] or row[1] for row in _ROW.findall(table)], transaction.remove)
        coming = _COMING.findall(
            "".join(re.findall(r"(?m)^(?:Installing|Upgrading|Downgrading).*:\n(?: .*\n)+", table))
        )
        # dnf lowers what a locked package needs at an earlier version, whoever installed that.
        lowered = _COMING.findall("".join(re.findall(r"(?m)^Downgrading.*:\n(?: .*\n)+", table)))
        named = {*transaction.exact, *transaction.unheld, *transaction.ours}
        if others := [name for name, _ in lowered if name in locked_versions() and name not in named]:
            raise RailyardError(
                f"The locked packages need an earlier {', '.join(others)} than the node has, and Railyard downgrades "
                "only its own packages.\nLock again with railyard_update, or put the locked versions back yourself."
            )
        return {lock_name(name, version): version for name, version in coming}

    def _install(self, transaction: Transaction) -> list[str]:
        """A download comes before the locks move, so it must see past them. It must still bring no kernel."""
        exact = {**transaction.exact, **transaction.unheld}
        names = [f"{name}-{exact[name]}" if name in exact else name for name in transaction.install]
        moves = any(name in exact for name in transaction.install)
        return [
            *((*_UNLOCKED, "--exclude=kernel-core,kernel-64k-core") if moves else _DNF),
            "--allowerasing",
            "install",
            *names,
        ]

    def download(self, transaction: Transaction) -> None:
        self._carry_out("downloading", transaction, "--downloadonly")

    def apply(self, transaction: Transaction) -> None:
        self._carry_out("installing", transaction)
        if leftovers := [name for name in transaction.remove if name in self.installed()]:
            transaction.check_removals([f"what needs {name}" for name in self.needed_by_others(set(leftovers))])
            self.remove(leftovers)

    def _carry_out(self, doing: str, transaction: Transaction, *options: str) -> None:
        self.rehearse(transaction)
        if transaction.install:
            self.run(doing, [*self._install(transaction), "-y", *options])
        if transaction.reinstall:
            self.run(doing, [*_UNLOCKED, "-y", *options, "reinstall", *transaction.reinstall])

    def undo(self, before: dict[str, Json], touched: set[str]) -> None:
        now = self.installed()
        back = [name for name in touched & before.keys() if now.get(name, {}).get("version") != before[name]["version"]]
        if back:
            versions = (f"{name}-{before[name]['version']}" for name in back)
            self.run("undoing the change", [*_UNLOCKED, "-y", "--allowerasing", "install", *versions])
        if added := touched & self.installed().keys() - before.keys():
            self.remove(sorted(added))

    def needed_by_others(self, names: set[str]) -> set[str]:
        try:
            self.run("trying the removal", ["rpm", "--erase", "--test", *sorted(names)])
        except CommandError as error:
            needs = re.findall(r"(?m)^\s*(\S+) .*is needed by", error.output)
            query = ["sh", "-c", r'rpm --query --queryformat "%{NAME}\n" --whatprovides "$@"; true', "rpm", *needs]
            return names & set((TreeReader().output(query) or "").split()) or names
        return set()

    def remove(self, names: list[str]) -> None:
        # rpm, because dnf would take along whatever needs them.
        self.run("removing", ["rpm", "--erase", *names])

    def hold(self, holder: str, exact: dict[str, str], before: dict[str, str]) -> list[Path]:
        locked = TreeReader().text(VERSION_LOCKS) or ""
        wanted, earlier = ({f"{n}-{'' if ':' in v else '0:'}{v}.*" for n, v in one.items()} for one in (exact, before))
        for verb, locks in (("add", wanted - set(locked.split())), ("delete", earlier - wanted)):
            if locks:
                self.run("locking versions", [*_DNF, "versionlock", "--raw", verb, *sorted(locks)])
        return []

    def files(self, name: str) -> list[str]:
        listing = TreeReader().output(["rpm", "--query", "--list", "--noconfig", "--noghost", name]) or ""
        return [path for path in listing.splitlines() if path.startswith("/")]

    def owners(self, paths: list[str]) -> list[str]:
        query = ["sh", "-c", r'rpm --query --queryformat "%{NAME}\n" --file "$@"; true', "rpm", *paths]
        return sorted(set(re.findall(r"(?m)^\S+$", TreeReader().output(query) or ""))) if paths else []

    def unpack(self, package: Path, directory: Path) -> None:
        self.run("unpacking", ["sh", "-c", 'rpm2archive - <"$0" | tar -xzC "$1"', str(package), str(directory)])
