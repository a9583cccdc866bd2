"""What can be asked of one component, by its variables or in a profile."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from .._catalog.recipe import Recipe, validated
from . import spelling
from .options import Reader, items, merge_options, option_reader
from .refusal import Problems

DISTRO_SOURCE = "distro"
DEFAULT_INDEX = "default"


@dataclass(frozen=True)
class Request:
    """What a user, a profile or an earlier run asks of one component. None is no opinion."""

    enabled: bool | None = None
    version: str | None = None
    origin: str | None = None
    source: str | None = None
    sha256: str | None = None
    build_args: list[str] | None = None
    patches: list[Json] | None = None
    debug: bool | None = None
    features: list[str] | None = None
    home: str | None = None
    reuse: bool | None = None
    index: str | None = None
    default_targets: list[str] | None = None
    options: Json = field(default_factory=dict)  # those that its recipe defines

    @property
    def pins(self) -> bool:
        return any((self.version, self.origin, self.source, self.sha256, self.home))

    @property
    def compiles(self) -> bool:
        return any((self.build_args, self.patches, self.debug))


def component_options(recipe: Recipe) -> dict[str, Reader]:
    """The variables of a component, without their prefix. It has only those that one of its origins can use."""
    origins = recipe.origins.values()
    options: dict[str, Reader] = {
        "enabled": spelling.boolean,
        "version": partial(spelling.version, known=recipe.known_versions),
        "origin": partial(spelling.choice, choices=recipe.origins),
    }
    if recipe.follows or all(origin.version for origin in origins):
        del options["version"]
    if any((origin.builder and not origin.version) or origin.url or origin.repositories for origin in origins):
        options.update(source=_source, sha256=spelling.checksum)
    if "source" in recipe.origins:
        options.update(build_args=spelling.arguments, patches=_patches, debug=spelling.boolean)
    if recipe.features:
        options["features"] = lambda name, value: [
            spelling.choice(name, word, recipe.features) for word in spelling.words(name, value)
        ]
    if recipe.search and recipe.search["homes"] and not recipe.node_wide:
        options["home"] = spelling.directory
    if "existing" in recipe.origins and not recipe.node_wide:
        options["reuse"] = spelling.boolean
    if any(origin.index for origin in origins):
        options["index"] = _index
    if any(origin.device_code for origin in origins):
        options["default_targets"] = spelling.gpu_targets
    return {**options, **{name: option_reader(option) for name, option in recipe.options.items()}}


def make_request(recipe: Recipe, values: Json, inherited: Request | None = None) -> Request:
    inherited = inherited or Request()
    options = {name: value for name, value in values.items() if name in recipe.options}
    common = {name: value for name, value in values.items() if name not in options}
    # Where it comes from is one decision, so a profile that changes a part of it does not inherit the rest.
    if common.keys() & {"origin", "source"}:
        inherited = replace(inherited, origin=None, source=None, sha256=None, home=None, reuse=None)
    if any(recipe.options[name]["enables"] and value for name, value in options.items()):
        common.setdefault("enabled", True)
    return replace(inherited, **common, options=merge_options(recipe, inherited.options, options))


def read_values(
    readers: dict[str, Reader], given: Mapping[str, Any], stem: str, shown: str, problems: Problems
) -> Json:
    values = {}
    for option, reader in readers.items():
        if not spelling.is_empty(given.get(stem + option)):
            with problems.collected():
                values[option] = _read(reader, shown + stem + option, given[stem + option])
    return values


def _read(reader: Reader, name: str, value: Any) -> Any:
    try:
        return reader(name, value)
    except RailyardError as error:
        if isinstance(value, str) and re.search(r"\s[#;]", value):
            raise RailyardError(f"{error}\nIn an INI file a comment needs a line of its own.") from error
        raise


def _source(name: str, value: Any) -> str:
    return DISTRO_SOURCE if spelling.text(name, value).lower() == DISTRO_SOURCE else spelling.location(name, value)


def _index(name: str, value: Any) -> str:
    return DEFAULT_INDEX if spelling.text(name, value).lower() == DEFAULT_INDEX else spelling.base_url(name, value)


def _patches(name: str, value: Any) -> list[Json]:
    value = spelling.structure(value)
    patches = []
    for item in value.split(",") if isinstance(value, str) else items(value):
        row = validated(
            {"url": {"required": True}, "sha256": {}}, item if isinstance(item, dict) else {"url": item}, name
        )
        checksum = row["sha256"] and spelling.checksum(f"A sha256 of {name}", row["sha256"])
        patches.append({"url": spelling.location(name, row["url"]), "sha256": checksum})
    return patches
