"""Loads the recipes, profiles and tables, and adds those of the inventory."""

from __future__ import annotations

import graphlib
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from .conditions import FACTS, VERSIONS, tested_names
from .recipe import PYTHON, VENV, Recipe, read_recipe

_DIRECTORY = Path(__file__).parent


@dataclass(frozen=True)
class Catalog:
    recipes: dict[str, Recipe]  # each after those that it may need
    profiles: dict[str, Json]


@cache
def table(name: str) -> Any:
    return yaml.load((_DIRECTORY / f"{name}.yml").read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def load_catalog(components: Json | None = None, profiles: Json | None = None) -> Catalog:
    added = components or {}
    names = [*{**_shipped("recipes"), **added}]
    own = {name: _read(name, data, names, f"railyard_components.{name}") for name, data in added.items()}
    recipes = {**_shipped_recipes(), **own}
    # The environment takes in the Python packages of all the others, and its own builds can use any library.
    others = [name for name, recipe in recipes.items() if name != VENV and VENV not in recipe.earlier]
    recipes[VENV] = replace(recipes[VENV], after=others)
    try:
        order = graphlib.TopologicalSorter({name: sorted(r.earlier) for name, r in recipes.items()})
        return Catalog(
            {name: recipes[name] for name in order.static_order()}, {**_shipped("profiles"), **(profiles or {})}
        )
    except graphlib.CycleError as error:
        raise RailyardError(f"In railyard_components these need each other: {' > '.join(error.args[1])}.") from error


def added_recipes(catalog: Catalog) -> dict[str, Recipe]:
    """Those that are not exactly as shipped."""
    return {name: recipe for name, recipe in catalog.recipes.items() if recipe is not _shipped_recipes().get(name)}


def preload() -> None:
    """Read all that is shipped. Processes that are forked afterwards need not."""
    load_catalog()
    for path in _DIRECTORY.glob("*.yml"):
        table(path.stem)


@cache
def _shipped_recipes() -> dict[str, Recipe]:
    """Validating them takes far longer than planning."""
    described = _shipped("recipes")
    return {name: _read(name, data, list(described), f"recipes/{name}.yml") for name, data in described.items()}


def _read(name: str, data: Any, components: list[str], where: str) -> Recipe:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", str(name)) or (name in FACTS + VERSIONS and name != PYTHON):
        raise RailyardError(f"{where} needs another name, of lower-case letters, digits and underscores.")
    recipe = read_recipe(name, data, where)
    if unknown := recipe.earlier - set(components):
        raise RailyardError(f"{where} needs {min(unknown)}, which is none of: {', '.join(components)}.")
    if unknown := tested_names(data, where) - {*FACTS, *VERSIONS, *components}:
        raise RailyardError(f"{where} tests {min(unknown)}. Test a component or: {', '.join(FACTS + VERSIONS)}.")
    return recipe


@cache
def profile_sources() -> list[str]:
    """The URLs that shipped profiles name. They count as the catalog's, also where another stack only keeps one."""
    listed = (
        entries for profile in _shipped("profiles").values() for entries in profile.get("components", {}).values()
    )
    entries = (entry for one in listed for entry in (one if isinstance(one, list) else [one]))
    return [entry["source"] for entry in entries if "source" in entry]


def is_shipped(component: str) -> bool:
    return component in _shipped("recipes")


def script(name: str) -> str:
    return (_DIRECTORY / "files" / name).read_text("utf-8")


def known_checksum(url: str) -> str | None:
    return next((file["sha256"] for file in table("known_files") if file["url"] == url), None)


@cache
def _shipped(kind: str) -> Json:
    return {path.stem: table(f"{kind}/{path.stem}") for path in sorted((_DIRECTORY / kind).glob("*.yml"))}
