"""Which versions a change may take, where their files come from, and which of those the node keeps."""

from __future__ import annotations

import contextlib
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import CommandError
from .._base.layout import Layout
from .._base.records import Json
from .._fetch.mirror import fetch_from_mirror
from .._probe.reader import TreeReader
from .._probe.system import probe_machine
from . import view
from .explanation import explained
from .index import read_header, write_index
from .installers import Installer
from .local_repository import unpack_repository
from .locked import Versions, file_of, files_needed, has_version, lock_name, package_versions, versions_of
from .manager import Manager, Transaction
from .pool import Pool, kept_pool
from .receipts import Ledger


class Supply:
    """`params` are the options of the system module.

    Files wait in a staged pool until the change is made. Those of node-wide sets then go to the kept one.
    """

    def __init__(self, manager: Manager, layout: Layout, ledger: Ledger, params: Json) -> None:
        self._manager, self._layout, self._ledger, self._params = manager, layout, ledger, params
        self.is_from_kept = bool(params.get("from_kept"))
        self.is_local = self.is_from_kept or bool(params.get("offline"))
        self.locked: Json = _earlier_packages(params["sets"]) if self.is_from_kept else params.get("locked", {})
        self.versions = versions_of(self.locked)
        self.notes: list[str] = []
        self._keeps = not probe_machine(TreeReader())["container"] if params.get("keep") is None else params["keep"]
        self._staged, self._kept = Pool(params.get("shared_files") or layout.work / "packages"), kept_pool(layout)
        self._unkept: Versions = {}

    def leave_to_installer(self) -> None:
        """Its packages have no URL. Until it has run, the distribution's of the same names may stand in for them."""
        self.versions = {n: v for n, v in self.versions.items() if self.is_from_kept or self.locked[n].get("url")}

    @contextlib.contextmanager
    def viewed(self) -> Iterator[None]:
        with view.opened(self._layout, self.versions, self.is_local) as seen:
            if self.is_local:
                self._publish(seen.repository)
            yield

    def explained(self) -> contextlib.AbstractContextManager[None]:
        return explained(self._manager, self.locked, self._ledger.installed)

    def _publish(self, repository: Path) -> None:
        repository.mkdir()
        files = {}
        for (name, version), (path, sha256) in {**self._kept.files, **self._staged.files}.items():
            link = repository / re.sub(r"[^\w.-]", "_", f"{name}_{version}_{sha256[:8]}{path.suffix}")
            link.symlink_to(path)
            files[link] = sha256
        write_index(repository, files, self._manager.family)
        self._manager.refresh([])

    def refuse_if_not_kept(self, sets: Collection[str], receipts: Json, installers: list[Installer]) -> None:
        """A package that is someone else's stays at whatever version it has."""
        installed = self._manager.installed()
        foreign = installed.keys() - self._ledger.installed - {p for r in receipts.values() for p in r["held"]}
        earlier = versions_of(_earlier_packages(one for one in self._params["sets"] if one["receipt"] in sets))
        missing = [
            f"{name} {version}"
            for name, version in earlier.items()
            if not (name in foreign or has_version(installed, name, version) or self._kept.find(name, version))
        ]
        missing += [
            f"the download of {spec['name']} {spec['version']}"
            for spec in (installer.spec for installer in installers)
            if not self._layout.source_record(spec["download"]).exists()
        ]
        if missing:
            raise RailyardError(
                f"The node has not kept {', '.join(missing)}, and nothing was changed.\n"
                "Set the earlier versions in the variables, and run site, which downloads them."
            )

    def stage_from_mirror(self, sets: Json, receipts: Json, installers: list[Installer]) -> list[str]:
        """Returns the locked packages whose files are lacking, if the mirror's address is not known yet."""
        manager, mirror = self._manager, self._params.get("mirror")
        needed = files_needed(self.locked, manager.installed(), sets, receipts)
        lacking = [name for name, entry in needed.items() if not self._find(name, entry["version"], entry["sha256"])]
        if lacking and not mirror:
            return lacking
        with self._scratch() as scratch:
            for name in lacking:
                file = scratch / needed[name]["sha256"]
                fetch_from_mirror(manager.job, str(mirror), file_of(needed[name]), file)
                self._staged.add(name, needed[name]["version"], file, manager.family)
            for repository in (r for spec in sets.values() for r in spec.get("repositories", []) if r.get("download")):
                unpack_repository(manager, self._layout, repository, scratch / "repository")
                self._take((scratch / "repository").rglob(f"*.{manager.family}"))
            for installer in installers:
                self._take(installer.package_files(scratch / "installer"))
        return []

    def _take(self, files: Iterable[Path]) -> None:
        """The locked ones of the packages in a download, whose own checksum vouches for them."""
        for path in files:
            header = read_header(path, self._manager.family)
            if self.locked.get(header.name, {}).get("version") == header.version:
                self._staged.add(header.name, header.version, path, self._manager.family)

    def _find(self, name: str, version: str, sha256: str | None = None) -> Path | None:
        return self._staged.find(name, version, sha256) or self._kept.find(name, version, sha256)

    @contextlib.contextmanager
    def _scratch(self) -> Iterator[Path]:
        """In the view's place, so that the next job clears what a killed one left."""
        parent = view.directory_of(self._layout)
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent) as scratch:
            yield Path(scratch)

    def stage_to_keep(self, sets: Collection[str], transaction: Transaction) -> None:
        """Right after the download, because a node may empty its package manager's cache whenever it installs."""
        if self._keeps and not self.is_local and any(map(_is_node_wide, sets)) and transaction.changes:
            again = {name: version for name, version in transaction.exact.items() if name in transaction.reinstall}
            self._stage({**again, **self._manager.rehearse(transaction)})

    def _stage(self, packages: Versions) -> None:
        absent = {name: version for name, version in packages.items() if not self._find(name, version)}
        with self._scratch() as scratch:
            for name, path in self._manager.fetch(absent, scratch).items():
                self._staged.add(name, absent[name], path, self._manager.family)

    def keep_present(self, receipts: Json) -> None:
        """For sets that are about to change. An earlier release, or a machine image, kept no files of theirs."""
        if (unkept := self._not_kept(receipts)) and not self.is_local:
            with contextlib.suppress(CommandError), view.unlocked():
                self._manager.refresh([])
                self._stage(unkept)
        self.keep(receipts)
        self._unkept = self._not_kept(receipts)

    def warn_of_unkept(self, moving: Collection[str]) -> None:
        if lost := [f"{name} {version}" for name, version in self._unkept.items() if name in moving]:
            self.notes.append(f"The files of {', '.join(lost)} cannot be had, so rollback cannot bring them back.")

    def keep(self, receipts: Json) -> None:
        for name, version in self._not_kept(receipts).items():
            if path := self._staged.find(name, version):
                self._kept.add(name, version, path, self._manager.family)

    def _not_kept(self, receipts: Json) -> Versions:
        installed, ours = self._manager.installed(), self._ledger.installed
        sets = [package_versions(r, installed, ours) for n, r in receipts.items() if self._keeps and _is_node_wide(n)]
        return {name: version for one in sets for name, version in one.items() if not self._kept.has(name, version)}

    def settle(self, before: dict[str, Json]) -> None:
        """After a change. `before` is what was installed."""
        installed = self._manager.installed()
        if not self._params.get("shared_files"):
            # On a host, a change that waits for a drain may still need them.
            waiting = {n: v for n, v in self.versions.items() if self._keeps and not has_version(installed, n, v)}
            self._staged.prune([waiting])
        added = {lock_name(name, installed[name]["version"]) for name in installed.keys() - before.keys()}
        if self.locked and not self.is_from_kept and (unlocked := sorted(added - self.locked.keys())):
            self.notes.append(f"The lock has no version of {', '.join(unlocked)}. Run the playbook lock here.")

    def clear(self) -> None:
        for pool in (self._staged, self._kept):
            pool.prune([])


def _is_node_wide(receipt: str) -> bool:
    return "@" not in receipt


def _earlier_packages(sets: Iterable[Json]) -> Json:
    """In the form of a lock."""
    return {lock_name(n, v): {"version": v} for one in sets for n, v in one.get("packages", {}).items()}
