"""What the system module has to do for a plan."""

from __future__ import annotations

from ...module_utils._base.records import Json
from ...module_utils._probe.receipts import stale_sets
from .node import Node
from .refusal import Problems
from .settings import Settings
from .step import Step, receipt_name


def uses_download(step: Step) -> bool:
    spec = step.system_set or {}
    return any("download" in one for one in [spec, *spec.get("repositories", []), *spec.get("copies", [])])


def plan_system_work(
    steps: list[Step], building: list[Step], node: Node, settings: Settings, problems: Problems
) -> Json:
    receipts = node.state["system"]
    by_receipt = {receipt_name(step.choice, settings.stack): step for step in steps if step.system_set}
    dropped = [name for name in receipts if settings.takes_away(name)]
    names = stale_sets(receipts, {name: step.system_set for name, step in by_receipt.items()}, dropped)
    stale = {name: step for name, step in by_receipt.items() if name in names or step.take_over}
    # What an image's builder finds in its cache may link libraries that only come with the tools.
    built = [step for step in steps if step.choice.offer.origin.builder] if settings.for_image else building
    tools = sorted(
        {name for step in [*built, *filter(uses_download, stale.values())] for name in step.choice.tools(node)}
    )
    prerequisites = sorted({name for step in stale.values() for name in prerequisites_of(step, node)})
    missing = node.missing(sorted({*tools, *prerequisites, *(name for step in steps for name in step.packages)}))
    if not settings.system_changes:
        if missing:
            problems.add(
                f"{node.host} lacks system packages, and railyard_system_changes is false.\n"
                f"Have these installed: {' '.join(missing)}"
            )
        return {"sets": [], "missing": [], "dropped_after": [], "pending": False}
    return {
        "sets": [{"receipt": name, "spec": step.system_set} for name, step in stale.items()],
        "take_over": {name: step.take_over for name, step in stale.items() if step.take_over},
        "tools": tools,
        "prerequisites": prerequisites,
        "missing": missing,
        # What is node-wide makes room for its successor. A stack's packages go when nothing active uses them.
        "dropped": dropped,
        "dropped_after": [name for name in receipts if name.endswith(f"@{settings.stack}") and name not in by_receipt],
        "pending": bool(stale or missing or dropped or node.state["ledger"].get("begun")),
    }


def prerequisites_of(step: Step, node: Node) -> list[str]:
    """What it takes to read a set's repositories and to hold its packages."""
    spec, choice = step.system_set or {}, step.choice
    names = choice.situation.choose(choice.offer.origin.prerequisites)
    names += ["ca-certificates" for r in choice.repositories if r.get("url", "").startswith("https:")]
    if choice.situation.holds({"family": "rpm"}) and spec.keys() & {"matched", "hold", "installer"}:
        names.append("python3-dnf-plugin-versionlock")
    return node.package_names(names)
