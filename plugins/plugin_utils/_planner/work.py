"""What the tasks of the engine have to do, in the form that its modules take."""

from __future__ import annotations

import shlex

from ...module_utils._base.layout import DEFAULT_STACK
from ...module_utils._base.records import Json, agrees
from ...module_utils._checks.reboot import reboot_due
from .._run.programs import checker_fingerprint
from .application import boot_settings, how_to_run, stack_settings
from .node import Node
from .refusal import Problems
from .settings import Settings
from .sources import is_on_node
from .step import Step, in_search_order, receipt_name
from .system_work import plan_system_work, uses_download

# A compiler and its headers, on a node that has none.
_TOOLS_MB = 600
DOWNLOAD_TOOLS = ("python3-pip", "ca-certificates", "git")
_INSTALL_PYTHON = {
    "deb": "export DEBIAN_FRONTEND=noninteractive; apt-get -q -o Acquire::Retries=3 update && "
    "apt-get -qy -o Acquire::Retries=3 -o DPkg::Lock::Timeout=600 --no-install-recommends install python3",
    "rpm": "dnf -y install python3",
}


def plan_work(steps: list[Step], node: Node, settings: Settings, problems: Problems) -> Json:
    building = [step for step in steps if step.builds]
    system = plan_system_work(steps, building, node, settings, problems)
    _check_space(steps, system["missing"], node, problems)
    stale = [one["receipt"] for one in system["sets"]]
    downloading = [
        s for s in steps if s.builds or (uses_download(s) and receipt_name(s.choice, settings.stack) in stale)
    ]
    # Only the node that compiles needs the source, and a known source gives the key without a download.
    for step in [step for step in building if settings.defers_sources and _can_wait_for_its_builder(step, node)]:
        step.entry = step.entry and {**step.entry, "downloads": step.sources}
        downloading.remove(step)
    reboot = reboot_due(node.evidence) if settings.reboot and settings.system_changes else []
    by_name = {step.choice.name: step for step in steps}
    content = {
        "components": [step.part for step in in_search_order(steps)],
        "settings": stack_settings(by_name, node, settings),
        "run": how_to_run(by_name),
        "system_changes": settings.system_changes,
        "node_wide": settings.system_changes and settings.stack == DEFAULT_STACK,
        "hardware": node.seen,
        **({"at_boot": boot_settings(by_name, node, settings)} if node.target == "machine_image" else {}),
    }
    generation = node.state["generation"]
    activate = (generation["drift"] or not agrees(generation["content"], content)) if generation else bool(steps)
    checker = planned_checker(settings)
    lacks_checker = bool(generation or steps) and node.state["checker"] != checker
    needs_python = not node.evidence["python"] and not settings.sysroot
    if needs_python and not settings.system_changes:
        problems.add(f"{node.host} has no Python, and railyard_system_changes is false.\nHave python3 installed.")
    sources: Json = {"early": [], "late": []}
    for step in sorted(downloading, key=lambda step: not step.choice.offer.source):
        fetching = [name for name in step.choice.tools(node) if name in DOWNLOAD_TOOLS]
        sources["late" if node.missing(fetching) and not uses_download(step) else "early"] += _ready(step)
    entries = _buildable(building, node)
    return {
        "pending": bool(
            building or activate or lacks_checker or system["pending"] or system["dropped_after"] or reboot
        ),
        "reboot": reboot,
        "prefix": node.state["prefix"],
        "kept": _kept(steps, node, settings),
        "stack": settings.stack,
        "system_changes": settings.system_changes,
        "install_python": python_command(node) if needs_python else "",
        "sources": sources,
        "absent": [source for step in downloading for source in _ready(step) if not is_on_node(source, node)],
        "system": system,
        "entries": entries,
        "unresolved": len(entries) < len(building),
        "content": content,
        "activate": bool(activate) and len(entries) == len(building),
        "checker": checker if lacks_checker else {},
    }


def _can_wait_for_its_builder(step: Step, node: Node) -> bool:
    is_known = all(source["recorded"] and not source.get("waits") for source in step.sources)
    is_here = all(is_on_node(source, node) for source in step.sources)
    return bool(is_known and step.choice.offer.origin.compiles and not uses_download(step) and not is_here)


def _kept(steps: list[Step], node: Node, settings: Settings) -> Json:
    """What the later plans of a run must not decide anew."""
    kept = {"prefix": node.state["prefix"], "origins": {s.choice.name: s.choice.offer.origin.name for s in steps}}
    moved = {s.choice.name: s.version for s in steps if s.choice.name in [*settings.newer, *settings.decided]}
    return {**kept, "versions": moved} if moved else kept


def planned_checker(settings: Settings) -> Json:
    return {"program": checker_fingerprint(), "settings": settings.of_checks()}


def _ready(step: Step) -> list[Json]:
    return [source for source in step.sources if not source.get("waits")]


def _buildable(building: list[Step], node: Node) -> list[Json]:
    """The others need a download that waits for one of these."""
    entries = []
    blocked: set[str] = set()
    for step in building:
        waits = any(source.get("waits") and not is_on_node(source, node) for source in step.sources)
        if not step.entry or waits or blocked & {part["name"] for part in step.entry["dependencies"]}:
            blocked.add(step.choice.name)
        else:
            entries.append(step.entry)
    return entries


def python_command(node: Node) -> str:
    """Container connections run a raw command without a shell."""
    return shlex.join(["sh", "-c", _INSTALL_PYTHON[node.evidence["os"]["family"]]])


def _check_space(steps: list[Step], missing: list[str], node: Node, problems: Problems) -> None:
    space = node.evidence["space"]
    if not space["prefix"] or not space["system"]:
        return
    store = sum(step.choice.disk_mb for step in steps if step.builds)
    system = sum(step.choice.disk_mb for step in steps if not step.builds and node.missing(step.packages))
    system += _TOOLS_MB if {"g++", "gcc-c++"} & set(missing) else 0
    if space["prefix"]["device"] == space["system"]["device"]:
        store, system = store + system, 0
    for place, needed, free, fix in (
        (node.state["prefix"], store, space["prefix"]["free_mb"], ", or set railyard_prefix to a larger file system"),
        ("/usr", system, space["system"]["free_mb"], ""),
    ):
        if needed > free:
            problems.add(
                f"The plan needs about {needed} MB in {place} on {node.host}, which has {free} MB.\n"
                f"Free some space{fix}."
            )
