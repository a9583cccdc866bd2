"""Divides a plan into what can be done while a node runs jobs, and what has to wait for a drain."""

from __future__ import annotations

from ...module_utils._base.records import Json, agrees
from ...module_utils._system.receipts import SUPPORT
from .._planner.plan import Plan
from .._planner.sources import is_on_node
from .._planner.step import Step, receipt_name

# A set with nothing else in its spec only adds what is missing.
_ADDITIVE = {"name", "origin", "options", "wanted", "repositories"}


def live_work(plan: Plan) -> Json:
    """The plan's work, less all that would disturb a job. `disruption` says why the rest needs a drain.

    `whole_system` still has every set, for their downloads, and for the `series` that a repository must make exact.
    """
    work, system, receipts = plan.work, plan.work["system"], plan.node.state["system"]
    steps = {receipt_name(step.choice, work["stack"]): step for step in plan.steps if step.system_set}
    stale = {one["receipt"]: steps[one["receipt"]] for one in system["sets"]}
    disturbing = {
        **{name: moves[0] for name, moves in system["off_lock"].items()},
        **{name: why for name, step in stale.items() if (why := _disturbance(step, receipts.get(name)))},
    }
    # The packages that only supported a store entry stay when it leaves.
    leaving = [name for name in [*system.get("dropped", []), *system["dropped_after"]] if SUPPORT not in name]
    disruption = [
        *disturbing.values(),
        *(f"the packages of {receipts[name]['spec']['name']} are removed" for name in leaving),
        *(f"a reboot is due ({reason})" for reason in work["reboot"]),
    ]
    work = {**work, "disruption": disruption, "series": _series(plan), "whole_system": system, "downloads_ahead": False}
    if not disruption:
        return work
    work = {**work, "reboot": [], "activate": False}
    # The package manager finishes what was interrupted before it does anything else.
    if set(plan.node.state["ledger"].get("begun", [])) & {*disturbing, *leaving}:
        idle = {"system": {**system, "pending": False}, "sources": {**work["sources"], "late": []}}
        return {**work, **idle, "absent": [], "entries": []}
    return {**work, **_ahead(plan, stale, set(disturbing)), "downloads_ahead": bool(stale)}


def _ahead(plan: Plan, stale: dict[str, Step], disturbing: set[str]) -> Json:
    """What only adds, and does not depend on a set that has to wait."""
    work, system, node = plan.work, plan.work["system"], plan.node
    # A store entry is built without its kernel module.
    replaced = {stale[name].choice.name for name in disturbing if SUPPORT not in name}
    unsettled = _dependants(plan.steps, replaced)
    added = [n for n, s in stale.items() if n not in disturbing and _is_plain(s) and s.choice.name not in unsettled]
    lacking = {step.choice.name for name, step in stale.items() if name not in added and node.missing(step.packages)}
    waiting = _dependants(plan.steps, replaced | lacking)
    wanted = [*system["tools"], *system["prerequisites"], *(p for name in added for p in stale[name].packages)]
    return {
        "system": {
            **system,
            "sets": [one for one in system["sets"] if one["receipt"] in added],
            "take_over": {},
            "dropped": [],
            "dropped_after": [],
            "missing": node.missing(wanted),
            "pending": bool(added or node.missing(wanted)),
        },
        "sources": {**work["sources"], "late": _late_sources(plan, waiting)},
        "entries": [entry for entry in work["entries"] if entry["name"] not in waiting],
    }


def _series(plan: Plan) -> list[str]:
    """The components that move to the newest of a series, which only their repository knows."""
    can_ask = not plan.settings.offline and not plan.work["install_python"]
    specs = [one["spec"] for one in plan.work["system"]["sets"] if can_ask and one["spec"].get("resolves")]
    return [spec["name"] for spec in specs if spec["name"] in plan.work["kept"].get("versions", {})]


def _disturbance(step: Step, receipt: Json | None) -> str | None:
    """Why applying a stale set would disturb a job, if it would."""
    name, spec, before = step.choice.name, step.system_set or {}, receipt["spec"] if receipt else {}
    if step.take_over:
        return f"{name} replaces {' and '.join(step.take_over['what'])}"
    if {*spec, *before} <= _ADDITIVE and not (receipt and receipt["damaged"]):
        return None
    if not receipt:
        return f"{name} is installed"
    if before.get("version") != spec.get("version"):
        return f"{name} goes from {before.get('version') or 'its packages'} to {spec.get('version') or 'the newest'}"
    if not agrees(before, spec):
        return f"the settings of {name} change"
    return f"{name} is repaired" if receipt["drift"] else None


def _late_sources(plan: Plan, waiting: set[str]) -> list[Json]:
    """A source is usually left to the node that compiles it. After a drain, that would be time out of service."""
    early, late = plan.work["sources"]["early"], plan.work["sources"]["late"]
    deferred = [source for step in plan.steps if step.builds and step.choice.name in waiting for source in step.sources]
    absent = [source for source in deferred if not source.get("waits") and not is_on_node(source, plan.node)]
    return [*late, *(source for source in absent if source not in [*early, *late])]


def _is_plain(step: Step) -> bool:
    return set(step.system_set or {}) <= _ADDITIVE - {"repositories"}


def _dependants(steps: list[Step], names: set[str]) -> set[str]:
    """Those components, and all that need one. Nothing needs a driver or the kernel to be built: images lack them."""
    found = set(names)
    of_the_host = {step.choice.name for step in steps if step.choice.recipe.host_only}
    for step in steps:
        needs = {*step.choice.needs, *(part["name"] for part in (step.entry or {}).get("dependencies", []))}
        if needs & found - of_the_host:
            found.add(step.choice.name)
    return found
