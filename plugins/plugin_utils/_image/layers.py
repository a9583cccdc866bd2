"""Divides a plan into layers, and says what a flavour leaves out. Pure functions."""

from __future__ import annotations

import glob
import re

from ...module_utils._base.records import Json
from ...module_utils._system.resolution import matches
from .._catalog.catalog import is_shipped, table
from .._catalog.recipe import APPLICATION, VENV
from .._planner.foreign import take_over
from .._planner.node import Node
from .._planner.plan import Plan
from .._planner.refusal import Problems
from .._planner.step import Step, receipt_name
from .._planner.system_work import prerequisites_of, uses_download


def rules_of(options: Json) -> Json:
    images, is_runtime = table("images"), options.get("image_flavour") == "runtime"
    leftovers = [pattern for patterns in images["leftovers"].values() for pattern in patterns]
    return {
        "runtime": is_runtime,
        "sealed": True,
        "keep": options.get("image_keep", []),
        "leftovers": leftovers + images["devel_leftovers"] * is_runtime,
        **{key: images[key] for key in ("devel_files", "devel_packages", "toolchain_packages")},
    }


def members(plan: Plan, rules: Json) -> list[Step]:
    return [step for step in plan.steps if not (rules["runtime"] and step.choice.recipe.devel_files == ["*"])]


def describe_layers(plan: Plan, base: Node, rules: Json) -> list[Json]:
    """`plan` is that of a builder which has converged, and `base` is what the layers go onto."""
    layers, problems = [], Problems()
    repositories: Json = {}
    for step in sorted(members(plan, rules), key=_volatility):
        if step.entry or step.system_set:
            layer = _describe(step, plan, take_over(step.choice, base, plan.settings, problems), rules)
            own = {repository["id"]: repository for repository in (step.system_set or {}).get("repositories", [])}
            layers.append({**layer, "earlier_repositories": [r for key, r in repositories.items() if key not in own]})
            repositories.update(own)
    problems.raise_any()
    return layers


def _volatility(step: Step) -> int:
    """Packages, then what comes ready-made, the catalog's builds, the user's own, the environment, the application."""
    choice = step.choice
    if choice.name in (VENV, APPLICATION):
        return 4 + (choice.name == APPLICATION)
    if not step.entry or not choice.offer.origin.compiles:
        return bool(step.entry)
    is_own = not is_shipped(choice.name) or choice.wishes.patches or (step.source or {}).get("secret") == "source"
    return 2 + bool(is_own)


def _describe(step: Step, plan: Plan, foreign: Json | None, rules: Json) -> Json:
    choice, receipt = step.choice, receipt_name(step.choice, plan.settings.stack)
    spec = step.system_set
    if spec and rules["runtime"]:
        spec = {**spec, "wanted": [name for name in spec.get("wanted", []) if not _is_toolchain(name, rules)]}
    has_tools = uses_download(step) or (choice.offer.origin.compiles and not rules["runtime"])
    return {
        "name": choice.name,
        "title": f"{choice.name} {step.version} ({choice.offer.origin.name})",
        "sets": [{"receipt": receipt, "spec": spec}] if spec else [],
        "take_over": {receipt: foreign} if foreign else {},
        "tools": sorted(choice.tools(plan.node)) if has_tools else [],
        "prerequisites": prerequisites_of(step, plan.node, plan.settings) if spec else [],
        "entry": step.entry and step.entry["id"],
        # A branch keeps its id when it moves.
        "downloads": [source["recorded"] and source["recorded"]["files"] for source in step.sources],
        "devel_files": [f"{glob.escape(str(step.home))}/{pattern}" for pattern in choice.recipe.devel_files],
        "linked": [],
    }


def _is_toolchain(package: str, rules: Json) -> bool:
    return matches(package, rules["toolchain_packages"]) and not matches(package, rules["keep"])


def generation_content(plan: Plan, rules: Json) -> Json:
    """All proofs held on the builder. Those that need no compiler and no header must hold again in runtime."""
    content = dict(plan.work["content"])
    if rules["runtime"]:
        names = {step.choice.name for step in members(plan, rules)}
        content["components"] = [
            {**part, "proofs": [_for_runtime(proof, part) for proof in part["proofs"] if _runs(proof, rules)]}
            for part in content["components"]
            if part["name"] in names
        ]
    return content


def _runs(proof: Json, rules: Json) -> bool:
    if proof.get("file"):
        return not matches(proof["file"], rules["devel_files"]) and not proof["file"].startswith("include/")
    return not set(re.findall(r"[\w+.-]+", " ".join(proof["run"]))) & set(table("images")["compilers"])


def _for_runtime(proof: Json, part: Json) -> Json:
    """A package for development holds the name without a version."""
    is_link = not part["entry"] and (proof.get("file") or "").endswith(".so")
    return {**proof, "file": f"{proof['file']}*"} if is_link else proof
