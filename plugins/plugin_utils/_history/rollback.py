"""Decides which generation a rollback goes to, and which system sets go back with it."""

from __future__ import annotations

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.layout import DEFAULT_STACK
from ...module_utils._base.records import Json
from ...module_utils._history.switch import refusal
from ...module_utils._history.system_record import component_of, stack_of
from .._planner.settings import Settings
from .listing import changes, numbered

# Which kernel boots is the boot loader's to say.
_KERNEL = "kernel"
# These describe the node as it is, and not the set.
_OF_THE_NODE = ("kernels", "running", "has_hardware")


def plan_rollback(host: str, survey: Json, settings: Settings) -> Json:
    """`lines` say what happens, and the rest is for the tasks."""
    name = settings.stack
    if name not in survey["stacks"]:
        others = f" It has: {', '.join(survey['stacks'])}." if survey["stacks"] else ""
        raise RailyardError(
            f"{host} has no stack {name} in {settings.prefix}.{others}\nCorrect railyard_stack or railyard_prefix."
        )
    stack, wish = survey["stacks"][name], settings.history.get("generation")
    current = numbered(stack, stack["current"])
    way = _way(stack, current, survey, settings)
    target = _choose(host, name, stack, way, wish)
    number = target["number"]
    if target["damage"]:
        raise RailyardError(refusal(name, number, target["damage"]))
    work, lines = _plan_system(target, survey, settings)
    restored = {component_of(one["receipt"]) for one in work["sets"]}
    if missing := [text for part, text in target["missing_homes"].items() if part not in restored]:
        raise RailyardError(refusal(name, number, missing))
    if number != stack["current"]:
        what = ", ".join(changes(current, target)) or "settings only"
        first = f"the stack {name} goes from generation {stack['current']} to {number}: {what}"
    elif stack["last_rollback"] and not wish:
        first = f"the stack {name} is at generation {number}, where its last rollback went"
        lines.append("To go further, set railyard_generation to a number, or to -2 for two steps in all.")
    else:
        first = f"the stack {name} is at generation {number}"
    return {**work, "generation": number, "way": way, "lines": [first, *lines]}


def _way(stack: Json, current: Json | None, survey: Json, settings: Settings) -> list[int]:
    """A run that changed a driver and then failed made no generation. One step back is then the current one."""
    if stack["last_rollback"]:
        return list(stack["last_rollback"]["way"])

    def has_moved(name: str, spec: Json) -> bool:
        now = survey["sets"].get(name, {}).get("spec", spec)
        return name in survey["begun"] or any(now.get(key) != spec.get(key) for key in ("origin", "version"))

    recorded = _in_reach(current["sets"] or {}, survey, settings) if current and not _why_not(settings) else {}
    return [stack["current"]] * any(has_moved(name, one["spec"]) for name, one in recorded.items()) + stack["way"]


def _choose(host: str, name: str, stack: Json, way: list[int], wish: int | None) -> Json:
    present = ", ".join(str(generation["number"]) for generation in stack["generations"])
    fix = (
        f"It has the generations {present}, and {stack['current']} is current. Set railyard_generation to one of them."
    )
    if not wish and stack["last_rollback"]:
        wish = stack["last_rollback"]["to"]
    wish = wish or -1
    if -wish > len(way):
        steps = "no earlier generation" if wish == -1 else f"no generation {-wish} steps back"
        raise RailyardError(f"The stack {name} of {host} has {steps}.\n{fix}")
    number = wish if wish > 0 else way[-wish - 1]
    if not (target := numbered(stack, number)):
        raise RailyardError(f"The stack {name} of {host} has no generation {number}, or it was collected.\n{fix}")
    return target


def _why_not(settings: Settings) -> str | None:
    if not settings.history.get("rollback_packages", True):
        return "railyard_rollback_packages is false"
    return None if settings.system_changes else "railyard_system_changes is false"


def _in_reach(sets: Json, survey: Json, settings: Settings) -> Json:
    """The node-wide sets follow the default stack, or the only one."""
    leads = settings.stack == DEFAULT_STACK or len(survey["stacks"]) == 1
    owners = {settings.stack, *([None] if leads else [])}
    return {name: one for name, one in sets.items() if stack_of(name) in owners and name != _KERNEL}


def _plan_system(target: Json, survey: Json, settings: Settings) -> tuple[Json, list[str]]:
    work: Json = {"sets": [], "dropped": [], "dropped_after": []}
    if target["sets"] is None:
        reason = f"generation {target['number']} does not record its system packages"
        return work, [f"Only the libraries go back, because {reason}."]
    if why_not := _why_not(settings):
        return work, [f"Only the libraries go back, because {why_not}."] * bool(target["sets"] or survey["sets"])
    now = survey["sets"]
    then = {name: _on_this_node(one, now.get(name)) for name, one in target["sets"].items()}
    reach = _in_reach(then, survey, settings)
    changed = {name for name, one in reach.items() if _differs(one, now.get(name)) or name in survey["begun"]}
    restored = _with_companions(changed, reach)
    order = list(settings.catalog.recipes)
    for name in sorted(restored, key=lambda name: ([*order, component_of(name)].index(component_of(name)), name)):
        work["sets"].append({"receipt": name, "spec": then[name]["spec"], "packages": then[name]["packages"]})
    later = {name: one for name, one in _in_reach(now, survey, settings).items() if name not in then}
    # A follower has its leader's version, and would hold it back.
    work["dropped"] = [name for name, one in later.items() if one["spec"].get("follows") in changed]
    work["dropped_after"] = [name for name in later if stack_of(name) and name not in work["dropped"]]
    lines = [f"Restores {_label(name, then[name])} from kept packages." for name in sorted(changed)]
    lines += [f"Takes away {_label(name, now[name])}." for name in work["dropped"] + work["dropped_after"]]
    lines += [
        f"{_label(name, one)} came later, and stays. railyard_remove: {name} takes it away."
        for name, one in later.items()
        if not stack_of(name) and name not in work["dropped"]
    ]
    lines += [
        f"{name} was different then, and stays: "
        + ("Railyard does not choose the kernel that boots." if name == _KERNEL else "it follows the default stack.")
        for name, one in then.items()
        if name not in reach and _differs(one, now.get(name))
    ]
    return work, lines


def _on_this_node(one: Json, now: Json | None) -> Json:
    """A driver's modules are built for the kernels that the node has today."""
    present = {key: now["spec"][key] for key in _OF_THE_NODE if key in now["spec"]} if now else {}
    return {**one, "spec": {**one["spec"], **(present if one["spec"].get("modules") else {})}}


def _differs(then: Json, now: Json | None) -> bool:
    """A package that is not held may have had a security update since, and keeps it."""
    return not now or any(then[key] != now[key] for key in ("spec", "held"))


def _with_companions(changed: set[str], sets: Json) -> set[str]:
    """Sets of one version change in one transaction, and modules are built again when what they use changes."""
    leaders = {component_of(name) for name in changed} | {sets[name]["spec"].get("follows") for name in changed}
    return changed | {
        name
        for name, one in sets.items()
        if (leaders - {None}) & {component_of(name), one["spec"].get("follows"), *one["spec"].get("built_against", [])}
    }


def _label(name: str, one: Json) -> str:
    version = one["spec"].get("version")
    return f"{component_of(name)} {version}" if version else f"the system's part of {component_of(name)}"
