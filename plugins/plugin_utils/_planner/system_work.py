"""What the system module has to do for a plan."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...module_utils._base.records import Json
from ...module_utils._base.spares import FROM_SPARE
from ...module_utils._probe.receipts import stale_sets
from ...module_utils._system.locked import PYTHON, file_of, files_needed, off_lock, versions_of
from .node import Node
from .refusal import Problems
from .settings import Settings
from .step import Step, receipt_name

if TYPE_CHECKING:
    from .plan import Plan


def uses_download(step: Step) -> bool:
    spec = step.system_set or {}
    return any("download" in one for one in [spec, *spec.get("repositories", []), *spec.get("copies", [])])


def plan_system_work(
    steps: list[Step], building: list[Step], node: Node, settings: Settings, problems: Problems
) -> Json:
    receipts, ledger = node.state["system"], node.state["ledger"]
    by_receipt = {receipt_name(step.choice, settings.stack): step for step in steps if step.system_set}
    dropped = [name for name in receipts if settings.takes_away(name)]
    moves = _moves(by_receipt, node, settings) if settings.system_changes else {}
    names = stale_sets(receipts, {name: step.system_set for name, step in by_receipt.items()}, dropped, moves)
    stale = {name: step for name, step in by_receipt.items() if name in names or step.take_over}
    # What an image's builder finds in its cache may link libraries that only come with the tools.
    built = [step for step in steps if step.choice.offer.origin.builder] if settings.for_image else building
    tools = sorted(
        {name for step in [*built, *filter(uses_download, stale.values())] for name in step.choice.tools(node)}
    )
    prerequisites = sorted({name for step in stale.values() for name in prerequisites_of(step, node, settings)})
    missing = node.missing(sorted({*tools, *prerequisites, *(name for step in steps for name in step.packages)}))
    if not settings.system_changes:
        if missing:
            problems.add(
                f"{node.host} lacks system packages, and railyard_system_changes is false.\n"
                f"Have these installed: {' '.join(missing)}"
            )
        return {"sets": [], "missing": [], "dropped_after": [], "locked": {}, "off_lock": {}, "pending": False}
    return {
        "sets": [{"receipt": name, "spec": step.system_set} for name, step in stale.items()],
        "take_over": {name: step.take_over for name, step in stale.items() if step.take_over},
        "tools": tools,
        "prerequisites": prerequisites,
        "missing": missing,
        "locked": settings.locked_packages,
        "off_lock": moves,
        # What is node-wide makes room for its successor. A stack's packages go when nothing active uses them.
        "dropped": dropped,
        "dropped_after": [name for name in receipts if name.endswith(f"@{settings.stack}") and name not in by_receipt],
        "pending": bool(stale or missing or dropped or ledger.get("begun") or ledger.get(FROM_SPARE)),
    }


def _moves(by_receipt: dict[str, Step], node: Node, settings: Settings) -> dict[str, list[str]]:
    """How the sets' own packages differ from the lock, by receipt. The steps show it too."""
    installed, ours = node.evidence["packages"] or {}, node.state["ledger"].get("installed", [])
    locked, moves = versions_of(settings.locked_packages), {}
    for name, step in by_receipt.items():
        receipt = node.state["system"].get(name)
        if receipt and (packages := off_lock(receipt, installed, ours, locked)):
            moves[name] = [f"{p} goes from {installed[p]['version']} to the lock's {locked[p]}" for p in packages]
            if step.action == "keep":
                step.action, step.changes = "change", moves[name][:1]
    return moves


def resolution_work(plan: Plan) -> Json:
    """The options of the system module that resolve all of a plan's packages, as a clean node would need them."""
    steps, node = plan.steps, plan.node
    sets = {receipt_name(step.choice, plan.settings.stack): step for step in steps if step.system_set}
    # A node that has pip by now may have had none.
    python = node.evidence["python"] and {**node.evidence["python"], "pip": False}
    clean = replace(node, evidence={**node.evidence, "python": python})
    with_tools = [step for step in steps if step.choice.offer.origin.builder or uses_download(step)]
    return {
        "prefix": node.state["prefix"],
        "sets": [{"receipt": name, "spec": step.system_set} for name, step in sets.items()],
        "take_over": {name: step.take_over for name, step in sets.items() if step.take_over},
        "tools": sorted({name for step in with_tools for name in step.choice.tools(clean)}),
        "prerequisites": sorted(
            {name for step in sets.values() for name in prerequisites_of(step, node, plan.settings)}
        ),
        "dropped": plan.work["system"].get("dropped", []),
    }


def packages_needed(plan: Plan) -> tuple[list[Json], list[str]]:
    """The mirror's files that the node may need for a plan's packages, and the missing packages that the lock lacks."""
    system, locked = plan.work["system"], plan.settings.locked_packages
    if not system["pending"] and not plan.work["install_python"]:
        return [], []
    sets = {one["receipt"]: one["spec"] for one in system["sets"]}
    needed = files_needed(locked, plan.node.evidence["packages"] or {}, sets, plan.node.state["system"])
    missing = [PYTHON] * bool(plan.work["install_python"]) + system["missing"]
    return [file_of(entry) for entry in needed.values()], [name for name in missing if name not in locked]


def prerequisites_of(step: Step, node: Node, settings: Settings) -> list[str]:
    """What it takes to read a set's repositories, unless none is read, and to hold its packages."""
    spec, choice = step.system_set or {}, step.choice
    names = choice.situation.choose(choice.offer.origin.prerequisites)
    names += ["ca-certificates" for r in choice.repositories if r.get("url", "").startswith("https:")]
    names = [] if settings.offline else names
    if choice.situation.holds({"family": "rpm"}) and spec.keys() & {"matched", "hold", "installer"}:
        names.append("python3-dnf-plugin-versionlock")
    return node.package_names(names)
