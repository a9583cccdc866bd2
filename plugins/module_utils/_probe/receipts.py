"""The receipts of system sets, and how the node has drifted from them."""

from __future__ import annotations

from collections.abc import Collection

from .._base.layout import Layout
from .._base.records import Json, agrees
from .._base.spares import FROM_SPARE
from .files import file_drift, read_ledger, read_records
from .kernel import unbuilt_modules
from .reader import Reader
from .running import disabled_units, not_running, reboot_reasons

VERSION_LOCKS = "/etc/dnf/plugins/versionlock.list"


def probe_system_receipts(reader: Reader, layout: Layout, packages: dict[str, Json] | None, deep: bool) -> Json:
    receipts = read_records(
        reader, layout.system_receipts, "spec", "packages", "held", "files", "built_against", "boot_id"
    )
    specs = {name: receipt["spec"] for name, receipt in receipts.items()}
    interrupted = read_ledger(reader, layout).get("begun", [])
    for name, receipt in receipts.items():
        spec = receipt["spec"]
        receipt.update(_package_drift(reader, receipt, packages, deep), reboot=reboot_reasons(reader, spec))
        receipt["drift"] += file_drift(reader, "", receipt.pop("files"), deep)
        receipt["drift"] += [f"{name} is not enabled" for name in disabled_units(reader, spec)]
        receipt["drift"] += [
            f"the module {name} is not built for the kernel {release}"
            for release in spec.get("kernels", [])
            for name in unbuilt_modules(reader, spec.get("modules", []), release)
        ]
        if receipt.pop(FROM_SPARE, False):
            receipt["drift"].append(f"the receipt of {name} is damaged")
        if name in interrupted:
            receipt["drift"].append(f"a change to {name} was interrupted")
        if receipt["built_against"] != built_against(spec, specs):
            receipt["drift"].append(f"its modules were built before {' or '.join(spec['built_against'])} changed")
        if receipt["held"] and (locks := reader.text(VERSION_LOCKS)) is not None:
            receipt["drift"] += [f"{name} is no longer locked" for name in receipt["held"] if f"{name}-" not in locks]
    # Until the reboot, nothing can be expected to run.
    if not any(receipt["reboot"] for receipt in receipts.values()):
        for receipt in receipts.values():
            receipt["drift"] += not_running(reader, receipt["spec"])
    return receipts


def _package_drift(reader: Reader, receipt: Json, packages: dict[str, Json] | None, deep: bool) -> Json:
    """A package at another version has other files by right. That is drift only where we hold it."""
    drift: list[str] = []
    damaged: list[str] = []
    moved: list[str] = []
    for name, recorded in receipt["packages"].items():
        manifest = recorded.pop("files")
        if packages is None:
            continue
        if name not in packages:
            drift.append(f"the package {name} was removed")
        elif packages[name]["version"] != recorded["version"]:
            change = f"{name} went from {recorded['version']} to {packages[name]['version']}"
            (drift if name in receipt["held"] else moved).append(change)
        elif found := file_drift(reader, "", manifest, deep):
            drift += found
            damaged.append(name)
    return {"drift": drift, "damaged": damaged, "moved": moved}


def built_against(spec: Json, specs: Json) -> dict[str, str]:
    """The versions of the sets whose symbols this one's kernel modules use."""
    return {name: specs[name].get("version", "") for name in spec.get("built_against", []) if name in specs}


def stale_sets(receipts: Json, sets: Json, dropped: list[str], off_lock: Collection[str] = ()) -> list[str]:
    """Those that differ from their receipts or the lock, and those whose modules are built against one that does."""
    stale: list[str] = []
    for name, spec in sets.items():
        receipt = receipts.get(name)
        is_current = receipt and agrees(receipt["spec"], spec) and not receipt["drift"] and not receipt["moved"]
        if not is_current or name in off_lock or {*spec.get("built_against", [])} & {*stale, *dropped}:
            stale.append(name)
    return stale
