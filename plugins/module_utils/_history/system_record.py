"""The system sets that go with a generation, in the form that restores them from kept packages."""

from __future__ import annotations

from .._base.layout import Layout
from .._base.records import Json
from .._probe.files import read_records
from .._probe.packages import installed_packages
from .._probe.reader import TreeReader
from .._probe.system import probe_os
from .._store.history import read_generation, record_system, recorded_system, stack_names
from .._system.locked import package_versions
from .._system.receipts import Ledger


def stack_of(receipt_name: str) -> str | None:
    """None for a node-wide set."""
    return receipt_name.partition("@")[2] or None


def component_of(receipt_name: str) -> str:
    return receipt_name.partition("@")[0].partition("+")[0]


def applied_sets(layout: Layout) -> dict[str, Json]:
    reader = TreeReader()
    receipts = read_records(reader, layout.system_receipts, "spec", "packages", "held")
    installed = (receipts and installed_packages(reader, probe_os(reader)["family"])) or {}
    ours = Ledger(layout).installed
    return {
        name: {"spec": receipt["spec"], "held": receipt["held"], "packages": package_versions(receipt, installed, ours)}
        for name, receipt in receipts.items()
    }


def sets_of(layout: Layout, stack: str, content: Json) -> dict[str, Json]:
    """Those of components that have left the stack are about to go."""
    names = {part["name"] for part in content["components"]}
    return {
        name: one
        for name, one in applied_sets(layout).items()
        if stack_of(name) is None or (stack_of(name) == stack and component_of(name) in names)
    }


def complete_records(layout: Layout) -> None:
    """An earlier release recorded no sets. Those of a current generation can still be told, until they change."""
    for stack in stack_names(layout):
        current = layout.stack(stack) / "current"
        if recorded_system(current) is None and (record := read_generation(current)) and not Ledger(layout).begun:
            sets = sets_of(layout, stack, record["content"])
            versions = {part["name"]: part["version"] for part in record["content"]["components"]}
            specs = [one["spec"] for one in sets.values() if one["spec"].get("version")]
            if all(versions.get(spec["name"], spec["version"]) == spec["version"] for spec in specs):
                record_system(current, sets)
