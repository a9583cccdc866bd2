"""Stages, applies and prunes system sets. A set is all that one component keeps outside the store."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import CommandError, Job
from .._base.layout import Layout
from .._base.records import Json, write_record
from .._base.versions import upstream_version
from .._probe.kernel import boot_id
from .._probe.packages import is_installed
from .._probe.reader import TreeReader
from .._probe.receipts import built_against, probe_system_receipts, stale_sets
from .._probe.system import probe_machine, probe_os
from .._store.manifest import describe_files
from . import kernel_modules, repositories, view
from .application import apply_application
from .apt import Apt
from .changes import PackageChanges
from .configuration import Configuration
from .dnf import Dnf
from .explanation import explained
from .installers import installer_of
from .local_repository import unpack_repository
from .locked import (
    Versions,
    files_needed,
    has_version,
    lock_name,
    off_lock,
    package_versions,
    recorded_versions,
    versions_of,
)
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
        dropped = reversed(self._receipts) if params.get("state") == "absent" else params["dropped"]
        self._dropped = [name for name in dropped if name in self._receipts]
        self._params, self._from_kept = params, bool(params.get("from_kept"))
        self._locked: Json = _earlier_packages(params["sets"]) if self._from_kept else params.get("locked", {})
        self._versions, self._is_local = versions_of(self._locked), self._from_kept or bool(params.get("offline"))
        self._keeps = not probe_machine(TreeReader())["container"] if params.get("keep") is None else params["keep"]
        self._supply = Supply(self._manager, self._layout, params.get("shared_files"))
        self._notes: list[str] = []
        installed, ours = self._manager.installed(), self._ledger.installed
        moving = [name for name, r in self._receipts.items() if off_lock(r, installed, ours, self._versions)]
        stale = stale_sets(self._receipts, sets, self._dropped, moving)
        self._sets = {name: spec for name, spec in sets.items() if name in stale or name in self._foreign}
        self._to_restart: set[str] = set()
        # What the node will hold. Each spec gains its exact version when it is applied.
        kept = {name: receipt["spec"] for name, receipt in self._receipts.items() if name not in self._dropped}
        self._specs = {**kept, **self._sets}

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
            *(f"remove {name}" for name in self._removable()),
        ]

    def _removable(self) -> list[str]:
        return self._changes.removable(self._ledger.installed) if self._params.get("state") == "absent" else []

    def _batches(self) -> list[dict[str, Json]]:
        return batches({TOOLS: {"wanted": self._tools}, **self._sets})

    def _resolve(self, batch: dict[str, Json]) -> Transaction:
        ours = self._ledger.installed
        return resolve(self._manager, self._layout, batch, self._receipts, self._foreign, ours, self._versions)

    @contextlib.contextmanager
    def _viewed(self) -> Iterator[None]:
        """A package with no URL comes with a download, and until that is installed the distribution's may stand in."""
        pins = {n: v for n, v in self._versions.items() if self._from_kept or self._locked[n].get("url")}
        with view.opened(self._layout, pins, is_local=self._is_local) as seen:
            if self._is_local:
                self._supply.publish(seen.repository)
            yield

    def _result(self, **values: object) -> Json:
        return {**values, "notes": self._notes} if self._notes else values

    def stage(self, is_trial: bool = False) -> Json:
        """Prove that everything can be had. Only repositories, and what it takes to read them, are added.

        A trial adds the repositories to a scratch configuration, so only its downloads stay.
        """
        self._job.begin("packages", "packages-stage")
        if self._from_kept:
            self._refuse_if_not_kept()
        elif self._is_local and (lacking := self._stage_from_mirror()):
            return {"lacking": lacking}
        with self._viewed():
            if self._from_kept:
                self._refuse_if_any_in_use()
            self._prepare()
            if is_trial and not self._is_local:
                view.make_scratch(keeps_downloads=True)
            self._stage()
        return self._result()

    def _refuse_if_not_kept(self) -> None:
        installed, ours = self._manager.installed(), self._ledger.installed
        earlier = _earlier_packages(one for one in self._params["sets"] if one["receipt"] in self._sets)
        needed = {n: self._versions[n] for n in earlier if not has_version(installed, n, self._versions[n])}
        pinned = {name for receipt in self._receipts.values() for name in receipt["held"]}
        missing = [
            f"{name} {version}"
            for name, version in needed.items()
            if (name in ours or name in pinned or name not in installed) and not self._supply.kept.find(name, version)
        ]
        missing += [
            f"the download of {spec['name']} {spec['version']}"
            for name, spec in self._sets.items()
            if self._needs_installer(name) and not self._layout.source_record(spec["download"]).exists()
        ]
        if missing:
            raise RailyardError(
                f"The node has not kept {', '.join(missing)}, and nothing was changed.\n"
                "Set the earlier versions in the variables, and run site.yml, which downloads them."
            )

    def _stage_from_mirror(self) -> list[str]:
        """Returns the locked packages that are lacking, if the mirror's address is not known yet."""
        installed, sets = self._manager.installed(), self._sets
        if not self._interrupted and not self.differences(staging=True):
            return []
        needed = files_needed(self._locked, installed, sets, self._receipts)
        lacking = self._supply.lacking(needed)
        if lacking and not self._params.get("mirror"):
            return lacking
        self._supply.fetch(self._params.get("mirror", ""), {name: needed[name] for name in lacking})
        for name, spec in sets.items():
            for repository in (r for r in spec.get("repositories", []) if r.get("download")):
                with tempfile.TemporaryDirectory(dir=self._layout.work) as scratch:
                    unpack_repository(self._manager, self._layout, repository, Path(scratch, "repository"))
                    self._supply.take(sorted(Path(scratch).rglob(f"*.{self._manager.family}")), self._versions)
            if self._needs_installer(name) and (installer := installer_of(self._manager, self._layout, spec)):
                with tempfile.TemporaryDirectory(dir=self._layout.work) as scratch:
                    self._supply.take(installer.package_files(Path(scratch, "installer")), self._versions)
        return []

    def _prepare(self) -> None:
        self._manager.prepare(bool(self._interrupted), self._ledger.installed)
        if missing := self._missing(self._prerequisites):
            self._manager.refresh([])
            with explained(self._manager, self._locked), self._changes.applied([TOOLS], Transaction(missing), {}):
                self._ledger.begun.discard(TOOLS)

    def _stage(self) -> None:
        unkept = self._keep_present()
        wanted = {r["id"]: r for spec in self._sets.values() for r in spec.get("repositories", [])}
        if all(map(is_plain, self._sets.values())) and not any(
            self._resolve(batch).changes for batch in self._batches()
        ):
            return self._warn_of(unkept, set())
        added = repositories.configured(
            self._manager, self._layout, self._fetcher, [*wanted.values()], self._obsolete()
        )
        with contextlib.nullcontext() if self._is_local else added, explained(self._manager, self._locked):
            moving = {name for batch in self._batches() for name in self._stage_batch(batch)}
        return self._warn_of(unkept, moving)

    def _stage_batch(self, batch: dict[str, Json]) -> list[str]:
        """Returns the packages that it will install, move or remove."""
        transaction = self._resolve(batch)
        # What is about to be taken away may stand in the way.
        transaction.may_remove += [p for name in self._dropped for p in _packages_of(self._receipts[name])]
        self._manager.download(transaction)
        if self._is_local:
            # An installer's signature was checked when it was locked, or first installed.
            return [*transaction.install, *transaction.remove]
        for installer in filter(None, (installer_of(self._manager, self._layout, s) for s in batch.values())):
            installer.verify(self._fetcher)
        if self._keeps and any(map(is_node_wide, batch)) and transaction.changes:
            again = {name: version for name, version in transaction.exact.items() if name in transaction.reinstall}
            self._supply.stage({**again, **self._manager.rehearse(transaction)})
        return [*transaction.install, *transaction.remove]

    def _keep_present(self) -> Versions:
        """An earlier release, or a machine image, kept no files. Returns those that cannot be had any more."""
        changing = [name for name in (*self._sets, *self._dropped) if name in self._receipts]
        unkept = {n: v for n, v in self._to_keep(changing, self._receipts).items() if not self._supply.kept.has(n, v)}
        if unkept and not self._is_local:
            # Now, because the change may replace the repositories that they came from.
            with contextlib.suppress(CommandError), view.unlocked():
                self._manager.refresh([])
                self._supply.stage(unkept)
        self._supply.keep(unkept)
        return {name: version for name, version in unkept.items() if not self._supply.kept.has(name, version)}

    def _to_keep(self, names: Iterable[str], receipts: Json) -> Versions:
        installed, ours = self._manager.installed(), self._ledger.installed
        kept = [receipts[name] for name in names if self._keeps and is_node_wide(name)]
        return {name: version for r in kept for name, version in package_versions(r, installed, ours).items()}

    def _warn_of(self, unkept: Versions, moving: set[str]) -> None:
        moving |= {name for dropped in self._dropped for name in _packages_of(self._receipts[dropped])}
        if lost := [f"{name} {version}" for name, version in unkept.items() if name in moving]:
            self._notes.append(f"The files of {', '.join(lost)} cannot be had, so rollback cannot bring them back.")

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
        with self._viewed(), explained(self._manager, self._locked):
            kept = self._apply()
        installed = self._manager.installed()
        if not self._params.get("shared_files"):
            # On a host, a change that waits for a drain may still need them.
            waiting = {n: v for n, v in self._versions.items() if self._keeps and not has_version(installed, n, v)}
            self._supply.staged.prune([waiting])
        added = [
            n for n in installed.keys() - before.keys() if lock_name(n, installed[n]["version"]) not in self._locked
        ]
        if added and self._locked and not self._from_kept:
            self._notes.append(f"The lock has no version of {', '.join(sorted(added))}. Run the playbook lock here.")
        return self._result(kept=kept)

    def remove_all(self) -> Json:
        """For a node whose every set is dropped."""
        self._job.begin("packages", "packages")
        self._manager.prepare(bool(self._interrupted), self._ledger.installed)
        self._apply()
        for pool in (self._supply.staged, self._supply.kept):
            pool.prune([])
        return {"kept": self._changes.remove(set(self._ledger.installed))}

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
                receipt_path(self._layout, name).unlink()
            for name, receipt in applied.items():
                configuration.enable(receipt["spec"])
                self._supply.keep(self._to_keep([name], applied))
                write_record(receipt_path(self._layout, name), receipt)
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
        receipt = {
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
        versions = package_versions(receipt, installed, self._ledger.installed)
        return {**receipt, "versions": versions} if is_node_wide(name) else receipt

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


def is_node_wide(receipt: str) -> bool:
    return "@" not in receipt and receipt != TOOLS


def _earlier_packages(sets: Iterable[Json]) -> Json:
    """In the form of a lock. A set has its versions as `packages`, or is a whole receipt."""
    versions = (recorded_versions(one) if "held" in one else one.get("packages", {}) for one in sets)
    return {lock_name(name, version): {"version": version} for one in versions for name, version in one.items()}


def _packages_of(receipt: Json) -> set[str]:
    return {*receipt["packages"], *receipt.get("brought", [])}


def _forgetting_files(spec: Json) -> Json:
    """An interrupted run may have written its files and not made them take effect."""
    return {**spec, "files": [{**file, "content": None} for file in spec.get("files", [])]}


def _is_public(path: Path) -> bool:
    """Even the hash of a file with a password stays out of a receipt."""
    return path.exists() and bool(path.stat().st_mode & 0o004)
