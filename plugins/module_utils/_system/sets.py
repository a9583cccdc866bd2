"""Stages, applies and prunes system sets. A set is all that one component keeps outside the store."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path

from .._base.job import Job
from .._base.layout import Layout
from .._base.records import Json
from .._base.spares import remove_with_spare, write_with_spare
from .._base.versions import upstream_version
from .._probe.kernel import boot_id
from .._probe.packages import is_installed
from .._probe.reader import TreeReader
from .._probe.receipts import built_against, probe_system_receipts, stale_sets
from .._probe.system import probe_os
from .._store.manifest import describe_files
from . import kernel_modules, repositories, view
from .application import apply_application
from .apt import Apt
from .changes import PackageChanges
from .configuration import Configuration
from .dnf import Dnf
from .installers import Efa, Installer, installer_of
from .locked import PYTHON, off_lock
from .manager import Manager, Transaction
from .receipts import SUPPORT, Ledger, describe_downloads, describe_packages, receipt_path
from .resolution import batches, is_plain, matches, resolve
from .supply import Supply
from .trust import Fetcher

TOOLS = "tools"
_GPU_DEVICES = ["/dev/nvidia[0-9]*", "/dev/kfd"]


def manager_of(job: Job) -> Manager:
    return Dnf(job) if probe_os(TreeReader())["family"] == "rpm" else Apt(job)


class SystemSets:
    """`params` are the options of the system module."""

    def __init__(self, params: Json, job: Job | None = None) -> None:
        self._layout = Layout(params["prefix"])
        self._job = job or Job(self._layout.logs)
        self._manager = manager_of(self._job)
        if not params["start_services"]:
            # Packages' scripts and vendors' installers start units through systemctl, which then only enables them.
            self._manager.environment["SYSTEMD_OFFLINE"] = "1"
        self._fetcher = Fetcher(self._job, params["secret_urls"])
        self._ledger = Ledger(self._layout)
        self._changes = PackageChanges(self._manager, self._ledger)
        self._interrupted = set(self._ledger.begun)
        self._foreign, self._prerequisites, self._tools = (params[k] for k in ("take_over", "prerequisites", "tools"))
        self._receipts = self._read_receipts()
        sets = {one["receipt"]: one["spec"] for one in params["sets"]}
        self._removes_all = params.get("state") == "absent"
        dropped = reversed(self._receipts) if self._removes_all else params["dropped"]
        self._dropped = [name for name in dropped if name in self._receipts]
        self._supply = Supply(self._manager, self._layout, self._ledger, params)
        installed, ours = self._manager.installed(), self._ledger.installed
        moving = [name for name, r in self._receipts.items() if off_lock(r, installed, ours, self._supply.versions)]
        stale = stale_sets(self._receipts, sets, self._dropped, moving)
        self._sets = {name: spec for name, spec in sets.items() if name in stale or name in self._foreign}
        self._to_restart: set[str] = set()
        # What the node will hold. Each spec gains its exact version when it is applied.
        kept = {name: receipt["spec"] for name, receipt in self._receipts.items() if name not in self._dropped}
        self._specs = {**kept, **self._sets}
        if any(isinstance(installer, Efa) for installer in self._installers()):
            self._supply.leave_to_installer()

    def _read_receipts(self) -> Json:
        return probe_system_receipts(TreeReader(), self._layout, self._manager.installed(), deep=False)

    def _missing(self, names: list[str]) -> list[str]:
        installed = self._manager.installed()
        return [name for name in dict.fromkeys(names) if not is_installed(installed, name)]

    def differences(self, staging: bool) -> list[str]:
        wanted = [
            *self._prerequisites,
            *self._tools,
            *(p for spec in self._sets.values() for p in spec.get("wanted", [])),
        ]
        if staging:
            return [f"download {name}" for name in self._missing(wanted)] + [f"stage {name}" for name in self._sets]
        return [
            *(f"install {name}" for name in self._missing(wanted)),
            *(f"set up {name}" for name in self._sets),
            *(f"take away {name}" for name in self._dropped),
            *(f"remove {name}" for name in (self._changes.removable(self._all_ours()) if self._removes_all else [])),
        ]

    def _batches(self) -> list[dict[str, Json]]:
        return batches({TOOLS: {"wanted": self._tools}, **self._sets})

    def _resolve(self, batch: dict[str, Json]) -> Transaction:
        ours, locked = self._ledger.installed, self._supply.versions
        return resolve(self._manager, self._layout, batch, self._receipts, self._foreign, ours, locked)

    def _installers(self) -> list[Installer]:
        """Those that have to run."""
        due = (spec for name, spec in self._sets.items() if spec.get("installer") and self._needs_installer(name))
        return list(filter(None, (installer_of(self._manager, self._layout, spec) for spec in due)))

    def _result(self, **values: object) -> Json:
        return {**values, "notes": self._supply.notes} if self._supply.notes else values

    def stage(self, is_trial: bool = False) -> Json:
        """Prove that everything can be had. Only repositories, and what it takes to read them, are added.

        A trial adds the repositories to a scratch configuration, so only its downloads stay.
        """
        supply, has_work = self._supply, self._interrupted or self.differences(staging=True)
        self._job.begin("packages", "packages-stage")
        if supply.is_from_kept:
            supply.refuse_if_not_kept(self._sets, self._receipts, self._installers())
        elif supply.is_local and has_work:
            lacking = supply.stage_from_mirror(self._sets, self._receipts, self._installers())
            if lacking:
                return {"lacking": lacking}
        with supply.viewed():
            if supply.is_from_kept:
                self._refuse_if_any_in_use()
            self._prepare()
            if is_trial and not supply.is_local:
                view.make_scratch(keeps_downloads=True)
            # First, because the change may replace the repositories that their files come from.
            supply.keep_present({n: r for n, r in self._receipts.items() if n in (*self._sets, *self._dropped)})
            leaving = [package for name in self._dropped for package in _packages_of(self._receipts[name])]
            supply.warn_of_unkept([*self._download(leaving), *leaving])
        return self._result()

    def _prepare(self) -> None:
        self._manager.prepare(bool(self._interrupted), self._ledger.installed)
        if missing := self._missing(self._prerequisites):
            self._manager.refresh([])
            with (
                self._supply.explained(),
                self._changes.applied([TOOLS], Transaction(missing), {}),
            ):
                self._ledger.begun.discard(TOOLS)

    def _download(self, leaving: list[str]) -> list[str]:
        """Returns the packages that will be installed, moved or removed."""
        manager, supply, moving = self._manager, self._supply, []
        is_all_plain = all(map(is_plain, self._sets.values()))
        if is_all_plain and not any(self._resolve(batch).changes for batch in self._batches()):
            return []
        wanted = {r["id"]: r for spec in self._sets.values() for r in spec.get("repositories", [])}
        added = repositories.configured(manager, self._layout, self._fetcher, [*wanted.values()], self._obsolete())
        with contextlib.nullcontext() if supply.is_local else added, supply.explained():
            for batch in self._batches():
                transaction = self._resolve(batch)
                # What is about to be taken away may stand in the way.
                transaction.may_remove += leaving
                manager.download(transaction)
                supply.stage_to_keep(batch.keys() - {TOOLS}, transaction)
                moving += [*transaction.install, *transaction.remove]
                # With no network, the signature was checked when the installer was locked, or first installed.
                for spec in [] if supply.is_local else batch.values():
                    if installer := installer_of(manager, self._layout, spec):
                        installer.verify(self._fetcher)
        return moving

    def _obsolete(self) -> list[str]:
        """The repositories that no set uses once this change is made."""
        before = {name: receipt["spec"] for name, receipt in self._receipts.items()}
        ids = [
            {r["id"] for spec in specs.values() for r in spec.get("repositories", [])}
            for specs in (before, self._specs)
        ]
        return sorted(ids[0] - ids[1])

    def apply(self) -> Json:
        self._job.begin("packages", "packages")
        before = self._manager.installed()
        with self._supply.viewed(), self._supply.explained():
            kept = self._apply()
        self._supply.settle(before)
        return self._result(kept=kept)

    def remove_all(self) -> Json:
        self._job.begin("packages", "packages")
        self._manager.prepare(bool(self._interrupted), self._ledger.installed)
        self._apply()
        self._supply.clear()
        self._changes.remove(self._all_ours())
        return {"kept": sorted(self._ledger.installed)}

    def _all_ours(self) -> set[str]:
        """But for the Python that this runs on."""
        return self._ledger.installed - {PYTHON, *self._manager.owners([os.path.realpath(sys.executable)])}

    def _apply(self) -> list[str]:
        # Before the first change, so that a busy node is left whole.
        self._refuse_if_any_in_use()
        specs = [*self._sets.values(), *map(self._previous, self._dropped)]
        configuration = Configuration(self._manager, any(spec.get("running") for spec in specs))
        kept, gone, applied = [], [], {}
        try:
            for name in self._dropped:
                kept += self._take_away(name, configuration)
                gone.append(name)
            for repository_id in self._obsolete():
                repositories.forget(self._layout, repository_id)
            for batch in self._batches():
                applied.update(self._apply_batch(batch, configuration))
        finally:
            # Also after a failure: a module that was blocked or built must reach the initramfs.
            configuration.refresh()
            for name in gone:
                remove_with_spare(receipt_path(self._layout, name))
            for name, receipt in applied.items():
                configuration.enable(receipt["spec"])
                self._supply.keep({name: receipt})
                write_with_spare(receipt_path(self._layout, name), receipt)
            self._ledger.begun -= {*gone, *applied}
            self._ledger.save()
        # A set that an interrupted run began, and that nobody asks for now, has nothing left to finish.
        self._ledger.begun.clear()
        self._ledger.save()
        if not any(receipt["reboot"] for receipt in self._read_receipts().values()):
            for name, receipt in applied.items():
                configuration.start(receipt["spec"], name in self._to_restart)
        return kept

    def refuse_reboot_if_in_use(self) -> Json:
        devices = [device for spec in self._specs.values() for device in spec.get("devices", [])]
        anything = {"devices": _GPU_DEVICES + devices, "running": True}
        kernel_modules.refuse_if_in_use(anything, "The node was not rebooted")
        return {}

    def _refuse_if_any_in_use(self) -> None:
        for name in self._dropped:
            kernel_modules.refuse_if_in_use(self._previous(name))
        for batch in self._batches():
            self._refuse_if_in_use(batch)

    def _refuse_if_in_use(self, batch: dict[str, Json]) -> None:
        def disturbs_jobs(name: str) -> bool:
            restarts = batch[name].get("follows") and batch[name] != self._previous(name)
            return bool(restarts or name in self._foreign or self._is_rebuilt(name) or self._needs_installer(name))

        guarded = [spec for spec in batch.values() if spec.get("devices") and spec.get("running")]
        if guarded and (any(map(disturbs_jobs, batch)) or self._resolve(batch).changes):
            for spec in guarded:
                kernel_modules.refuse_if_in_use(spec)

    def _previous(self, name: str) -> Json:
        return dict(self._receipts.get(name, {}).get("spec", {}))

    def _is_rebuilt(self, name: str) -> bool:
        """Modules that use another RDMA stack's symbols, or another driver's, must be compiled again."""
        receipt = self._receipts.get(name)
        return bool(receipt and receipt["built_against"] != built_against(self._specs[name], self._specs))

    def _needs_installer(self, name: str) -> bool:
        spec, receipt, installed = self._sets.get(name, {}), self._receipts.get(name), self._manager.installed()
        installer = installer_of(self._manager, self._layout, spec)
        if not installer or not receipt:
            return bool(installer)
        return (
            any(receipt["spec"].get(key) != spec.get(key) for key in ("installer", "download", "version"))
            or any(installed.get(package, {}).get("version") != held for package, held in receipt["held"].items())
            or bool(receipt["damaged"])
            or not all(path.exists() for path in installer.files())
        )

    def _apply_batch(self, batch: dict[str, Json], configuration: Configuration) -> dict[str, Json]:
        self._job.subject = ", ".join(spec["name"] for spec in batch.values() if "name" in spec) or "packages"
        # A job may have started during the steps before.
        self._refuse_if_in_use(batch)
        for command in (command for name in batch for command in self._foreign.get(name, {}).get("commands", [])):
            self._manager.run("removing what it replaces", command)
        transaction = self._resolve(batch)
        with self._changes.applied(batch, transaction, self._receipts):
            built = [name for name, spec in batch.items() if self._build(name, spec)]
            if batch.keys() & self._foreign.keys():
                self._ledger.installed.update(transaction.install)
        receipts = {}
        for name, spec in ((name, spec) for name, spec in batch.items() if name != TOOLS):
            previous, was_interrupted = self._previous(name), name in self._interrupted
            is_replaced = bool(name in built or was_interrupted or (transaction.changes and not is_plain(spec)))
            configuration.modules_changed |= is_replaced and bool(spec.get("modules"))
            copied = apply_application(
                self._manager, self._layout, spec, self._receipts.get(name, {}).get("copied", [])
            )
            is_changed = configuration.apply(spec, _forgetting_files(previous) if was_interrupted else previous)
            if is_replaced or spec != previous:
                self._to_restart |= {name} if is_replaced or is_changed else set()
                for command in spec.get("commands", []):
                    self._manager.run("configuring", command)
            receipts[name] = self._receipt(name, spec, transaction, is_changed or is_replaced)
            receipts[name].update(copied=copied, files={**receipts[name]["files"], **describe_files(map(Path, copied))})
        return receipts

    def _build(self, name: str, spec: Json) -> bool:
        receipt, installs = self._receipts.get(name, {}), self._needs_installer(name)
        if installs and (installer := installer_of(self._manager, self._layout, spec)):
            if earlier := installer_of(self._manager, self._layout, self._previous(name)):
                earlier.uninstall()
            installer.install(receipt.get("damaged", []))
        return kernel_modules.ensure_built(self._manager, spec, self._is_rebuilt(name)) or installs

    def _receipt(self, name: str, spec: Json, transaction: Transaction, is_changed: bool) -> Json:
        installer, installed = installer_of(self._manager, self._layout, spec), self._manager.installed()
        pinned = transaction.holds[name]
        others = [p for p in installed if matches(p, spec.get("hold", []))] + (
            installer.packages() if installer else []
        )
        held = {p: installed[p]["version"] for p in [*pinned, *others] if p in installed}
        paths = self._manager.hold(name, held, pinned) + (installer.files() if installer else [])
        paths += [Path(file["path"]) for file in spec.get("files", [])]
        for repository in spec.get("repositories", []):
            paths += [path for path in repositories.repository_files(repository["id"]).values() if _is_public(path)]
        if spec.get("resolves"):
            spec = {**spec, "version": upstream_version(installed[spec["matched"][0]]["version"])}
        self._specs[name] = spec
        earlier = self._receipts.get(name, {})
        earlier_boot = earlier.get("boot_id")
        # What came along with it goes with it. In a shared transaction that is the leader's.
        is_leader = not is_plain(spec) and next(iter(transaction.holds)) == name
        brought = {*earlier.get("brought", []), *(self._changes.added if is_leader else [])} & installed.keys()
        return {
            "spec": spec,
            "packages": describe_packages(self._manager, spec, list(held)),
            "downloads": describe_downloads(self._layout, spec),
            "held": held,
            "brought": sorted(brought),
            "built_against": built_against(spec, self._specs),
            "files": describe_files(paths),
            # A reason to reboot that outlives this boot is a failure, and no reason for another.
            "boot_id": boot_id(TreeReader()) if is_changed or not earlier_boot else earlier_boot,
        }

    def _take_away(self, name: str, configuration: Configuration) -> list[str]:
        """Remove a set, and those of its packages that are ours and that nothing else needs. Returns the others."""
        receipt, spec = self._receipts[name], self._previous(name)
        self._ledger.begun.add(name)
        self._ledger.save()
        configuration.apply({}, spec)
        apply_application(self._manager, self._layout, {}, receipt.get("copied", []))
        configuration.modules_changed |= bool(spec.get("modules"))
        self._manager.hold(name, {}, receipt["held"])
        if installer := installer_of(self._manager, self._layout, spec):
            installer.uninstall()
        staying = {p for other, r in self._receipts.items() if other not in self._dropped for p in r["packages"]}
        staying |= {p for wanted in self._sets.values() for p in wanted.get("wanted", [])}
        return [] if SUPPORT in name else self._changes.remove(_packages_of(receipt) - staying)


def _packages_of(receipt: Json) -> set[str]:
    return {*receipt["packages"], *receipt.get("brought", [])}


def _forgetting_files(spec: Json) -> Json:
    """An interrupted run may have written its files and not made them take effect."""
    return {**spec, "files": [{**file, "content": None} for file in spec.get("files", [])]}


def _is_public(path: Path) -> bool:
    """Even the hash of a file with a password stays out of a receipt."""
    return path.exists() and bool(path.stat().st_mode & 0o004)
