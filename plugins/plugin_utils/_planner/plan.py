"""The planner: a pure function of the evidence and the settings."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from ...module_utils._base.records import FORMAT, Json
from ...module_utils._checks.checks import WAIVABLE
from ...module_utils._checks.reboot import reboot_due
from ...module_utils._probe.reader import COMMAND_TIMEOUT
from .._catalog.recipe import PYTHON, VENV
from .._machine.builder import GPU_BUILDER
from . import spelling
from .choice import Choice, weigh
from .fabric import fabric_warnings
from .foreign import marker_patterns, replaceable
from .locked import check_lock, lock_warnings, with_lock
from .node import Node, describe_node
from .python import SECOND_LIBRARY
from .refusal import Problems
from .requests import DISTRO_SOURCE
from .selection import Selection, Selector
from .settings import Settings
from .sources import describe_source
from .step import Step
from .steps import plan_step
from .work import plan_work

_PLANNER_RULES = ("platform", "host_compiler", "image_labels", SECOND_LIBRARY, GPU_BUILDER)
_OLD_CHECKER = "railyard-check is missing, or is not that of this release and these variables"


@dataclass(frozen=True)
class Plan:
    document: Json  # for people and their scripts
    work: Json  # for the engine
    sources: list[Json]  # every download of the stack, whether or not it is due
    # These stay on the controller: they hold the variables' credentials.
    steps: list[Step] = field(repr=False)
    node: Node = field(repr=False)
    settings: Settings = field(repr=False)  # with what the profile says of this node


def probe_request(settings: Settings, health: bool = False) -> Json:
    """What the probe must look at for these settings. `health` adds what the checks need."""
    searches = {}
    for name, recipe in settings.catalog.recipes.items():
        if recipe.search:
            homes = settings.given(name, "home")
            searches[name] = {**recipe.search, "homes": list(dict.fromkeys(homes + recipe.search["homes"]))}
    return {
        "prefix": settings.prefix,
        "stack": settings.stack,
        "devices": settings.devices,
        "searches": searches,
        "markers": marker_patterns(settings.catalog),
        "deep": settings.verify_deep,
        "timeout": settings.check_timeout or COMMAND_TIMEOUT,
        "health": {"user": settings.check_user, "hardware": settings.hardware, "login": True} if health else None,
    }


def make_plan(
    host: str, evidence: Json, settings: Settings, roles: list[str] | None = None, origins: dict[str, str] | None = None
) -> Plan:
    """`roles` are the components of roles that run alone, and `origins` those of a plan that is being applied."""
    problems = Problems()
    node = describe_node(host, evidence, settings, problems)
    settings = settings.narrowed(node.situation)
    _check_names(settings, problems)
    # People know the environment by its variable, railyard_python_packages.
    is_all = PYTHON in settings.update and VENV in settings.update
    settings = replace(settings, update=[VENV if name == PYTHON and not is_all else name for name in settings.update])
    problems.raise_any()
    settings = with_lock(settings, node, problems)
    problems.raise_any()
    if roles and (unknown := node.active.keys() - settings.catalog.recipes.keys()):
        problems.add(
            f"The stack of {host} has {min(unknown)}, which a role would drop.\nDefine it in railyard_components."
        )
    selection = Selector(settings, node, roles or [], origins or {}).select(problems)
    problems.raise_any()
    steps: dict[str, Step] = {}
    for name, choice in selection.choices.items():
        choice = _with_downloaded_version(choice, selection, node, settings)
        problems.add(*choice.problems)
        steps[name] = plan_step(choice, steps, node, settings, problems)
    check_lock(steps, settings, bool(roles), problems)
    work = plan_work(list(steps.values()), node, settings, problems)
    problems.raise_any()
    sources = [source for step in steps.values() for source in step.sources]
    return Plan(_document(steps, selection, work, node, settings), work, sources, list(steps.values()), node, settings)


def check_waivers(settings: Settings, problems: Problems) -> None:
    rules = [conflict["name"] for recipe in settings.catalog.recipes.values() for conflict in recipe.conflicts]
    for name in settings.waive:
        with problems.collected():
            spelling.choice("railyard_waive", name, [*WAIVABLE, *_PLANNER_RULES, *rules])


def _check_names(settings: Settings, problems: Problems) -> None:
    check_waivers(settings, problems)
    for name in settings.replace:
        with problems.collected():
            spelling.choice("railyard_replace", name, replaceable(settings.catalog))
    for name in settings.update:
        with problems.collected():
            spelling.choice("railyard_update", name, settings.catalog.recipes)


def _with_downloaded_version(choice: Choice, selection: Selection, node: Node, settings: Settings) -> Choice:
    """The version of a distribution's source is known once it is downloaded. The rules then apply to it."""
    record = describe_source(choice, node, settings)["recorded"] if choice.offer.source == DISTRO_SOURCE else None
    if not record:
        return choice
    offer = replace(choice.offer, version=record["version"])
    return weigh(choice.recipe, offer, choice.wishes, dict(selection.choices), choice.situation, node, settings)


def _document(steps: dict[str, Step], selection: Selection, work: Json, node: Node, settings: Settings) -> Json:
    components = [
        {
            "name": name,
            "version": step.version or None,
            "origin": step.choice.offer.origin.name,
            "action": step.action,
            "reason": "; ".join([*step.changes, selection.reasons[name]]),
            "features": step.choice.features,
            "path": step.home,
            "drift": step.drift,
            "commit": ((step.source or {}).get("recorded") or {}).get("commit"),
        }
        for name, step in steps.items()
    ]
    generation = node.state["generation"]
    return {
        "format": FORMAT,
        "host": node.host,
        "platform": node.platform,
        "target": node.target,
        "profile": settings.profile.name,
        "stack": settings.stack,
        "hardware": {**node.hardware, "numa_nodes": node.evidence["hardware"]["numa_nodes"]},
        "gpu_targets": node.gpu_targets,
        "components": components,
        "environment": work["content"]["settings"],
        "removed": [
            {"name": name, "version": part["version"], "origin": part["origin"]}
            for name, part in node.active.items()
            if name not in steps
        ],
        "left_out": [{"name": name, "reason": reason} for name, reason in selection.left_out.items()],
        "packages": ["python3"] * bool(work["install_python"]) + work["system"]["missing"],
        "drift": generation["drift"] + [_OLD_CHECKER] * bool(work["checker"]) if generation else [],
        "reboot": reboot_due(node.evidence),
        "pending": work["pending"],
        "warnings": [
            *node.warnings,
            *_warnings(list(steps.values()), node),
            *fabric_warnings(node, {name: step.choice for name, step in steps.items()}),
            *_unused(steps, selection, settings),
            *lock_warnings(steps, work["system"]["missing"], settings),
        ],
    }


def _unused(steps: dict[str, Step], selection: Selection, settings: Settings) -> list[str]:
    """A version alone brings nothing. Under auto, an inventory may well name libraries for other node types."""
    names = [name for name, request in settings.requests.items() if request.pins and request.enabled is None]
    return [
        f"railyard_{name}_ variables are set, and {name} is not in the plan. Set railyard_{name}_enabled: true."
        for name in names
        if (not settings.profile.auto or settings.catalog.recipes[name].node_wide)
        and not settings.is_the_hosts(name)
        and name not in steps
        and name not in selection.left_out
    ]


def _is_pinned(source: Json) -> bool:
    names_a_commit = source["kind"] in ("git", "model") and re.search(
        r"@[0-9a-f]{40}$", source.get("url") or source["what"]
    )
    return bool(source.get("sha256") or source.get("commit") or names_a_commit)


def _warnings(steps: list[Step], node: Node) -> list[str]:
    warnings = []
    for step in steps:
        choice = step.choice
        warnings += [warning.replace("\n", " ") for warning in choice.warnings]
        warnings += [f"{choice.recipe.title} has no {name} support: {why}." for name, why in choice.lacks.items()]
        if bundles := choice.situation.choose(choice.offer.origin.bundles):
            warnings.append(f"{choice.recipe.title} uses its own copy of {', '.join(bundles)}.")
        is_library = choice.offer.origin.builder and choice.name != PYTHON
        others = node.evidence["installs"].get(choice.name, []) if is_library else []
        warnings += [
            f"{choice.recipe.title} {other['version']} is also in {other['home']}. A program that was linked there may "
            "load parts of both."
            for other in others
        ]
    first_use = [s for step in steps for s in step.sources if not s["recorded"] and s["kind"] != "distro"]
    if unverified := [source["what"] for source in first_use if not _is_pinned(source)]:
        warnings.append(
            f"No checksum is known for {', '.join(unverified)}. The first download's is recorded, and enforced after."
        )
    return warnings
