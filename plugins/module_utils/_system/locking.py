"""Finds the exact packages that a clean node of this base needs, in a scratch configuration. Installs nothing."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from .._base import network
from .._base.job import CommandError, Job
from .._base.layout import Layout
from .._base.records import Json, write_atomically
from .._base.versions import upstream_version
from .._probe.packages import is_installed
from .._probe.reader import TreeReader
from .._probe.receipts import probe_system_receipts
from . import repositories, view
from .explanation import explained
from .index import read_header
from .installers import installer_of
from .locked import (
    PYTHON,
    Versions,
    has_version,
    lock_name,
    mentioned,
    movable,
    package_name,
    versions_of,
    with_siblings,
)
from .manager import Transaction
from .receipts import Ledger
from .resolution import batches, matches, resolve
from .sets import TOOLS, manager_of
from .trust import Fetcher


class Locking:
    """`params` are the options of the system module."""

    def __init__(self, params: Json, job: Job) -> None:
        self._job, self._params, self._manager = job, params, manager_of(job)
        self._fetcher, self._layout = Fetcher(job, params["secret_urls"]), Layout(params["prefix"])
        self._installed, self._ours = self._manager.installed(), Ledger(self._layout).installed
        self._receipts = probe_system_receipts(TreeReader(), self._layout, self._installed, deep=False)
        self._recorded = {name: receipt["spec"] for name, receipt in self._receipts.items()}
        self._sets = {one["receipt"]: one["spec"] for one in params["sets"]}
        self._tools = [*params["prerequisites"], *params["tools"], PYTHON]
        self._locked: Json = dict(params["locked"])
        self._notes: list[str] = []

    def resolve(self) -> Json:
        self._job.begin("packages", "packages-resolve")
        renewed = self._unlock()
        with view.opened(self._layout, self._pins()) as self._view:
            view.make_scratch()
            return self._resolve(renewed)

    def _pins(self) -> Versions:
        return versions_of({name: entry for name, entry in self._locked.items() if entry.get("url")})

    def _unlock(self) -> set[str]:
        """Forget the versions of what is to be newer. Returns those packages."""
        newer, versions = set(self._params["newer"]), versions_of(self._locked)
        own = {name: self._packages_of(name, versions) for name in self._sets}
        renewed = {
            name
            for batch in batches(self._sets)
            for name, spec in batch.items()
            # Those that share a version move together.
            if newer & {name, spec.get("name")}
            or (spec.get("matched") and any(newer & {other, s.get("name")} for other, s in batch.items()))
        }
        freed = {package for name in renewed for package in own[name]}
        staying = {package for name in own.keys() - renewed for package in own[name]}
        if TOOLS in newer:
            freed |= {*versions, *self._ours, *self._tools} - staying
        freed -= {p for name in own.keys() - renewed for p in self._sets[name].get("matched", [])}
        self._locked = {name: entry for name, entry in self._locked.items() if name not in freed}
        self._receipts.update({name: {**r, "spec": {}} for name, r in self._receipts.items() if name in renewed})
        return freed

    def _packages_of(self, name: str, locked: Versions) -> set[str]:
        spec, receipt = self._sets[name], self._receipts.get(name)
        release = upstream_version(locked.get(spec["matched"][0], "")) if spec.get("matched") else None
        family = (p for p, v in locked.items() if matches(p, spec.get("family", [])) and upstream_version(v) == release)
        names = {*spec.get("wanted", []), *family, *(p for p in locked if matches(p, spec.get("bundled", [])))}
        if receipt:
            own = [package for package in movable(receipt, self._ours) if package in self._installed]
            names.update(with_siblings(own, self._installed, self._ours), receipt["held"], receipt.get("brought", []))
        return names

    def _resolve(self, renewed: set[str]) -> Json:
        manager = self._manager
        self._borrow([name for name in self._params["prerequisites"] if not is_installed(self._installed, name)])
        wanted = {r["id"]: r for spec in self._sets.values() for r in spec.get("repositories", [])}
        earlier = {r["id"] for name in self._sets for r in self._recorded.get(name, {}).get("repositories", [])}
        with repositories.configured(
            manager, self._layout, self._fetcher, list(wanted.values()), sorted(earlier - wanted.keys())
        ):
            bundled, needs = self._examine_installers()
            with explained(manager, self._locked, self._ours):
                transaction, coming = self._rehearse(renewed, bundled, needs)
            own = [p for spec in self._sets.values() for p in spec.get("wanted", [])]
            own += [p for name, r in self._receipts.items() if name in self._sets for p in movable(r, self._ours)]
            roots = {*own, *self._tools, *needs, *self._ours, *coming} - {*transaction.remove}
            found = manager.closure(sorted(roots), coming, transaction.remove)
            with view.unlocked():
                packages = self._describe({n: v for n, v in found.items() if n not in bundled}, coming)
        packages.update({name: {"version": version} for name, version in bundled.items()})
        versions = {
            spec["name"]: upstream_version(transaction.holds[name][spec["matched"][0]])
            for name, spec in self._sets.items()
            if spec.get("resolves") and spec.get("matched")
        }
        return {"versions": versions, "packages": dict(sorted(packages.items())), "notes": self._notes}

    def _borrow(self, prerequisites: list[str]) -> None:
        """Staging would install what it takes to read the repositories. Here their files serve, unpacked."""
        root, manager = self._view.directory / "borrowed", self._manager
        if not (names := [name for name in prerequisites if "versionlock" not in name]):
            return
        root.mkdir()
        manager.refresh([])
        with explained(manager, self._locked, self._ours):
            for path in manager.fetch(manager.rehearse(Transaction(install=names)), root).values():
                manager.unpack(path, root)
        for path in root.glob("etc/yum.repos.d/*.repo"):
            shutil.copy(path, view.rooted(Path("/etc/yum.repos.d")))
        if certificates := sorted(root.glob("usr/share/ca-certificates/*/*.crt")):
            settings = network.active()
            certificates += [settings.bundle] if settings and settings.bundle.exists() else []
            self._view.authorities = root / "authorities.pem"
            write_atomically(self._view.authorities, b"\n".join(path.read_bytes() for path in certificates))
            os.environ["SSL_CERT_FILE"] = str(self._view.authorities)
        libraries = ":".join(map(str, [*root.glob("usr/lib/*-linux-gnu"), root / "usr/lib64"]))
        for program in root.glob("usr/bin/gpgv"):
            manager.borrowed["gpgv"] = ["env", f"LD_LIBRARY_PATH={libraries}", str(program)]

    def _examine_installers(self) -> tuple[Versions, list[str]]:
        """The packages inside vendors' installers, and those that they will ask the package manager for."""
        bundled: Versions = {}
        needs, provided = set(), set()
        for installer in filter(None, (installer_of(self._manager, self._layout, s) for s in self._sets.values())):
            installer.verify(self._fetcher)
            needs.update(installer.asks_for())
            for path in installer.package_files(self._view.directory / "installer"):
                header = read_header(path, self._manager.family)
                bundled[header.name] = header.version
                needs.update(header.needs)
                provided.update([header.name, *header.provides])
        needs -= provided
        present = {name for name in needs if is_installed(self._installed, name)}
        return bundled, sorted({*present, *self._manager.providing(sorted(needs - present))})

    def _rehearse(self, renewed: set[str], bundled: Versions, needs: list[str]) -> tuple[Transaction, Versions]:
        """All sets go into one transaction, since none is installed before the next."""
        while True:
            transaction = self._transaction(renewed, [*self._tools, *needs])
            transaction.install = [name for name in dict.fromkeys(transaction.install) if name not in bundled]
            transaction.unheld = {name: v for name, v in transaction.unheld.items() if name not in bundled}
            try:
                return transaction, self._manager.rehearse(transaction)
            except CommandError as error:
                # What is newer may need newer dependencies. Only those give way.
                exact = {p for spec in self._sets.values() for p in spec.get("matched", [])}
                if not renewed or not (blocking := mentioned(self._locked.keys() - exact, error.output)):
                    raise
                self._locked = {name: entry for name, entry in self._locked.items() if name not in blocking}
                self._view.locked = self._pins()
                renewed = {*renewed, *blocking}

    def _transaction(self, renewed: set[str], tools: list[str]) -> Transaction:
        whole, locked = Transaction(ours=self._ours), versions_of(self._locked)
        for batch in batches({TOOLS: {"wanted": tools}, **self._sets}):
            one = resolve(
                self._manager, self._layout, batch, self._receipts, self._params["take_over"], self._ours, locked
            )
            whole.holds.update(one.holds)
            whole.unheld.update(one.unheld)
            for part in ("install", "remove", "may_remove", "if_needed"):
                getattr(whole, part).extend(getattr(one, part))
        dropped = (self._receipts[name] for name in self._params["dropped"] if name in self._receipts)
        whole.may_remove += [name for r in dropped for name in (*r["packages"], *r.get("brought", []))]
        held = {name for receipt in self._receipts.values() for name in receipt["held"]} | whole.exact.keys()
        moving = sorted(renewed & self._ours & self._installed.keys() - held)
        newest = {n: v for n, v in self._manager.newest(moving).items() if not has_version(self._installed, n, v)}
        whole.unheld.update({name: version for name, version in newest.items() if lock_name(name, version) == name})
        whole.install += list(whole.unheld)
        whole.remove = [name for name in whole.remove if name not in whole.install]
        return whole

    def _describe(self, found: Versions, coming: Versions) -> Json:
        """What no transaction moves stays as it was locked, else as it is installed."""
        versions = {
            n: self._locked[n]["version"] if n in self._locked and n not in coming else v for n, v in found.items()
        }
        offered = self._manager.locate(versions)
        known = {n: e for n, e in self._locked.items() if versions.get(n) == e["version"] and e.get("url")}
        gone = sorted(versions.keys() - offered.keys() - known.keys())
        held = {name for receipt in self._receipts.values() for name in receipt["held"]}
        ours = [name for name in gone if package_name(name, versions[name]) in {*self._ours, *held}]
        # A leaner base would get today's version of what came with this one.
        offered.update(self._manager.locate(self._manager.newest([name for name in gone if name not in ours])))
        withdrawn = [*ours, *(name for name in known if name not in offered)]
        if withdrawn:
            self._notes.append(
                f"The repositories no longer have {', '.join(f'{name} {versions[name]}' for name in withdrawn)}. "
                "They stay locked, and a node that lacks them needs a mirror that has them. "
                "To take newer ones, lock again with railyard_update."
            )
        inside = f"{view.rooted(self._layout.repositories)}/"
        packages = {n: {"version": e["version"]} if inside in e["url"] else e for n, e in offered.items()}
        return {**{name: {"version": versions[name]} for name in ours}, **packages, **known}
