"""Turns system sets into transactions, with one exact version for the packages that must agree."""

from __future__ import annotations

import fnmatch
from collections.abc import Collection

from .._base.errors import RailyardError
from .._base.layout import Layout
from .._base.records import Json
from .._base.versions import in_series, natural_order, upstream_version
from .._probe.packages import is_installed
from .locked import Versions, differs, with_siblings
from .manager import Manager, Transaction
from .repositories import address


def is_plain(spec: Json) -> bool:
    """Whether its packages are just the distribution's, at whatever version."""
    return not any(spec.get(key) for key in ("matched", "modules", "installer", "repositories"))


def batches(sets: dict[str, Json]) -> list[dict[str, Json]]:
    """Sets that go into one transaction: those that share a version, and plain ones in a row."""
    grouped: dict[str, dict[str, Json]] = {}
    plain_run = 0
    for name, spec in sets.items():
        plain_run += not is_plain(spec)
        grouped.setdefault(f"plain {plain_run}" if is_plain(spec) else spec.get("follows", name), {})[name] = spec
    return list(grouped.values())


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def resolve(
    manager: Manager,
    layout: Layout,
    batch: dict[str, Json],
    receipts: Json,
    foreign: Json,
    ours: Collection[str] = (),
    locked: Versions | None = None,
) -> Transaction:
    """`foreign` has the packages of other installs that each set may take over. `ours` are those of the ledger."""
    installed, locked = manager.installed(), locked or {}
    exact = _exact_versions(manager, layout, batch, receipts, installed, locked)
    transaction = Transaction(ours=ours)
    for name, spec in batch.items():
        receipt = receipts.get(name, {})
        others = [p for other, s in batch.items() if other != name for p in s.get("matched", [])]
        others += [p for other, r in receipts.items() if other != name for p in r["held"]]
        family = {p: version for p, version in exact.items() if matches(p, spec.get("family", [])) and p not in others}
        own = {package: exact[package] for package in spec.get("matched", [])}
        held = {**family, **_bundled(manager, layout, spec, receipt), **manager.with_exact_dependencies(own)}
        held = {package: locked.get(package, version) for package, version in held.items()}
        # Packages that are only kept where they are stay held throughout.
        transaction.holds[name] = held if own else {p: installed[p]["version"] for p in _kept(spec, installed)}
        # What was removed from a set comes back, also where no package depends on it.
        recorded = list(receipt["packages"]) if receipt.get("spec") == spec else []
        wanted = dict.fromkeys([*spec.get("wanted", []), *recorded, *(p for p in held if p in installed)])
        transaction.install += [p for p in wanted if not _is_in_place(installed, p, held.get(p))]
        transaction.reinstall += [p for p in receipt.get("damaged", []) if p not in transaction.install]
        if not receipt:
            # A vendor's build can have the same version number as the distribution's.
            superseding = (p for p in held if matches(p, spec.get("supersedes", [])))
            transaction.reinstall += [p for p in superseding if _is_in_place(installed, p, held[p])]
        # A stack's libraries have the version in their names, and stay for the jobs and stacks that use them.
        superseded = [p for p in receipt.get("held", []) if p in ours] if own and "@" not in name else []
        superseded += foreign.get(name, {}).get("packages", [])
        transaction.remove += [
            p for p in superseded if p in installed and p not in {*held, *exact, *wanted, *_kept(spec, installed)}
        ]
        transaction.if_needed += [p for repository in spec.get("repositories", []) for p in repository["avoid"]]
        transaction.may_remove += [*spec.get("supersedes", []), *superseded]
    fixed = {*transaction.exact, *transaction.remove, *(p for receipt in receipts.values() for p in receipt["held"])}
    free = {name for name in ours if name not in fixed and differs(installed, name, locked)}
    # Tools are in no receipt, and stay as they are.
    named = (p for n, s in batch.items() if "name" in s for p in (*s.get("wanted", []), *_recorded(receipts, n)))
    transaction.unheld = {name: locked[name] for name in with_siblings(free.intersection(named), installed, free)}
    transaction.install += list(transaction.unheld)
    transaction.reinstall = [name for name in transaction.reinstall if name not in transaction.unheld]
    return transaction


def _recorded(receipts: Json, name: str) -> list[str]:
    return list(receipts.get(name, {}).get("packages", []))


def _kept(spec: Json, installed: dict[str, Json]) -> list[str]:
    return [name for name in installed if matches(name, spec.get("hold", []))]


def _bundled(manager: Manager, layout: Layout, spec: Json, receipt: Json) -> dict[str, str]:
    """Packages with versions of their own, which must all come from the set's repository."""
    patterns, stays = spec.get("bundled", []), receipt.get("spec", {}).get("version") == spec.get("version")
    offered = manager.available(patterns, [address(layout, repository) for repository in spec.get("repositories", [])])
    recorded = {name: version for name, version in receipt.get("held", {}).items() if stays and matches(name, patterns)}
    return {**{name: max(versions, key=manager.order) for name, versions in offered.items()}, **recorded}


def _is_in_place(installed: dict[str, Json], name: str, version: str | None) -> bool:
    return installed.get(name, {}).get("version") == version if version else is_installed(installed, name)


def _exact_versions(
    manager: Manager,
    layout: Layout,
    batch: dict[str, Json],
    receipts: Json,
    installed: dict[str, Json],
    locked: Versions,
) -> dict[str, str]:
    """The newest release that the repositories offer of every matched package, unless one is locked or recorded."""
    matched = [package for spec in batch.values() for package in spec.get("matched", [])]
    if not matched:
        return {}
    leader_name, leader = next(iter(batch.items()))
    urls = [address(layout, repository) for spec in batch.values() for repository in spec.get("repositories", [])]
    patterns = matched + [p for spec in batch.values() for p in spec.get("family", [])]
    offered = manager.available(patterns, urls)
    # What we installed stays valid after a vendor has withdrawn it.
    recorded = {p: v for name in batch for p, v in receipts.get(name, {}).get("held", {}).items()}
    for package, version in recorded.items():
        if installed.get(package, {}).get("version") == version:
            offered.setdefault(package, []).append(version)
    offered.update({package: [version] for package, version in locked.items() if matches(package, patterns)})
    fitting = {
        package: [version for version in versions if _fits(version, leader)] for package, versions in offered.items()
    }
    releases = [{upstream_version(version) for version in fitting.get(package, [])} for package in matched]
    common = set.intersection(*releases)
    if not common:
        advice = "\nThe lock decides their versions: lock again with railyard_update." * bool(locked.keys() & matched)
        raise RailyardError(_no_common_version(leader, matched, offered) + advice)
    stays = receipts.get(leader_name, {}).get("spec", {}).get("version") == leader["version"]
    kept = recorded if stays else {}
    release = max(common, key=lambda found: (found == upstream_version(kept.get(matched[0], "")), natural_order(found)))
    return {
        package: max(builds, key=lambda version: (version == kept.get(package), manager.order(version)))
        for package, versions in fitting.items()
        if (builds := [version for version in versions if upstream_version(version) == release])
    }


def _fits(package_version: str, spec: Json) -> bool:
    """A set with `matching` gives that pattern. Otherwise its version is the packages' own."""
    if spec.get("matching") and not fnmatch.fnmatchcase(package_version, spec["matching"]):
        return False
    return (
        not spec.get("resolves") or not spec["version"] or in_series(upstream_version(package_version), spec["version"])
    )


def _no_common_version(leader: Json, matched: list[str], offered: dict[str, list[str]]) -> str:
    def listed(package: str) -> str:
        releases = sorted({upstream_version(version) for version in offered.get(package, [])}, key=natural_order)
        near = [release for release in releases if release.partition(".")[0] == leader["version"].partition(".")[0]]
        return f"\n  {package}: {', '.join((near or releases)[-8:]) or 'not offered'}"

    name = leader.get("follows", leader["name"])
    return (
        f"These packages must have one and the same version, and the repository has none for {name} "
        f"{leader['version']}:{''.join(map(listed, matched))}\n"
        f"Nothing was installed. Set railyard_{name}_version to a version that all of them have."
    )
