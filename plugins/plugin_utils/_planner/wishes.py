"""What is wanted of one component: by the variables, else the lock, else the profile, else what is installed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any
from urllib.parse import urlsplit

from ...module_utils._base.layout import DEFAULT_STACK
from ...module_utils._base.records import Json
from ...module_utils._base.versions import in_series
from .._catalog.recipe import Recipe
from .locations import is_git, is_image, is_local
from .node import Node
from .options import merge_options
from .requests import DISTRO_SOURCE, Request
from .settings import Settings

INSTALLED, LOCKED, NEWER = "installed", "locked", "newest of its origin"


@dataclass(frozen=True)
class Wishes:
    """`pins` must be met. `preferences` are met where they can be, the first before the second."""

    pins: Request
    pinned_by: str
    preferences: list[tuple[Request, str]]
    features: list[str] | None
    features_are_demanded: bool
    build_args: list[str]
    options: Json
    patches: list[Json]
    debug: bool
    index: str | None
    default_targets: list[str] | None
    standing: Request  # what is locked, else what is installed
    moves: bool

    @property
    def origin(self) -> str | None:
        return next((wish.origin for wish, _ in [(self.pins, ""), *self.preferences] if wish.origin), None)

    def rank(self, origin: str, version: str) -> list[bool]:
        return [miss for wish, _ in self.preferences for miss in _misses(wish, origin, version)]

    def reason(self, origin: str, version: str) -> str | None:
        if self.pins.pins:
            return self.pinned_by
        return next((why for wish, why in self.preferences if not any(_misses(wish, origin, version))), None)

    def of_origin(self, origin: str) -> Request | None:
        return next((wish for wish, _ in self.preferences if wish.origin == origin), None)

    def installed(self, origin: str) -> Request | None:
        return self.standing if self.standing.origin == origin else None


def _misses(wish: Request, origin: str, version: str) -> list[bool]:
    return [wish.origin not in (None, origin), bool(wish.version and version and not in_series(version, wish.version))]


def gather_wishes(recipe: Recipe, settings: Settings, node: Node, by_role: bool) -> Wishes:
    """A role, or another stack, leaves alone the options that it does not name."""
    merging = by_role or (recipe.node_wide and settings.stack != DEFAULT_STACK)
    given = settings.requests[recipe.name]
    user = _with_origin(recipe, given)
    profile = _with_origin(recipe, settings.profile.requests.get(recipe.name, Request()))
    installed = _as_request(recipe, node.installed(recipe), merging)
    # What has been used as it is so far is still someone else's install.
    if installed.origin == "existing" and any(row["name"] in settings.replace for row in recipe.foreign):
        installed = Request()
    requests = [user, profile, installed if merging else Request()]
    pins, pinned_by = profile, f"profile {settings.profile.name}"
    standing, stands_by = _standing(recipe, installed, settings, merging)
    preferences = [(standing, stands_by)] if standing.origin else []
    # The lock comes before the profile, which a later release may have changed.
    if stands_by == LOCKED and any(_misses(profile, str(standing.origin), standing.version or "")):
        pins = profile = Request()
    if (user.reuse is not False and profile.reuse) or user.reuse:
        if node.evidence["installs"].get(recipe.name):
            preferences.append((Request(origin="existing"), "the copy that is there"))
        if profile.origin and not profile.source:
            preferences.append((Request(origin=profile.origin), pinned_by))
            pins = profile = replace(profile, origin=None)
    if user.pins or user.compiles:
        preferences = [(profile, pinned_by), *preferences] if profile.pins else preferences
        keys = ("source", "version", "origin", "sha256", "home", "build_args", "patches", "debug")
        option = next(key for key in keys if vars(given)[key])
        pins, pinned_by = user, f"railyard_{recipe.name}_{option}"

    def first(key: str) -> Any:
        return next((vars(request)[key] for request in requests if vars(request)[key] is not None), None)

    build = Request(build_args=first("build_args"), patches=first("patches"), debug=first("debug"))
    if build.compiles and not pins.origin:
        pins = replace(pins, origin="source")
    elif pins.origin != "source":
        build = user
    # No rule of a later release, and no library's wish, moves a driver. Only a variable does.
    is_driver = recipe.node_wide and standing.origin and recipe.origins[standing.origin].changes_the_kernel
    if is_driver and not pins.version and not pins.source and pins.origin in (None, standing.origin):
        pins, pinned_by = replace(pins, origin=standing.origin, version=standing.version), stands_by
    if stands_by == LOCKED and settings.locked.binding:
        version = standing.version if _chooses_version(recipe, str(standing.origin)) else None
        pins, pinned_by = replace(pins, origin=standing.origin, version=version or pins.version), LOCKED
    return Wishes(
        pins,
        pinned_by,
        preferences,
        features=first("features"),
        features_are_demanded=user.features is not None,
        build_args=build.build_args or [],
        options=reduce(partial(merge_options, recipe), (request.options for request in reversed(requests))),
        patches=build.patches or [],
        debug=bool(build.debug),
        index=first("index"),
        default_targets=first("default_targets"),
        standing=standing,
        moves=stands_by == NEWER and recipe.name in settings.newer,
    )


def _standing(recipe: Recipe, installed: Request, settings: Settings, merging: bool) -> tuple[Request, str]:
    """What a component stays at unless something speaks against it, and why."""
    standing, why = installed, INSTALLED
    if locked := settings.locked.components.get(recipe.name):
        options = {key: locked[key] for key in ("source", "sha256") if key in locked}
        standing, why = _as_request(recipe, {**locked, "options": options}, merging), LOCKED
    has_own_source = {standing.source, settings.requests[recipe.name].source} - {None, DISTRO_SOURCE}
    if standing.origin == "existing" or has_own_source:
        return standing, why
    if decided := settings.decided.get(recipe.name):
        is_same = (decided["origin"], decided["version"]) == (standing.origin, standing.version)
        source = standing.source if decided["origin"] == standing.origin else None
        return (standing, why) if is_same else (Request(**decided, source=source), NEWER)
    if recipe.name in settings.newer:
        return replace(standing, version=None, sha256=None), NEWER
    return standing, why


def _chooses_version(recipe: Recipe, origin_name: str) -> bool:
    """Otherwise the version is the node's, or that of packages which the lock holds one by one."""
    origin = recipe.origins[origin_name]
    return not (recipe.follows or origin.version) and bool(origin.builder or origin.url or origin.matched)


def _with_origin(recipe: Recipe, request: Request) -> Request:
    """A source or a home says which origin is meant."""
    if request.origin or not (request.source or request.sha256 or request.home):
        return request
    if request.home:
        return replace(request, origin="existing")
    if is_image(request.source or "") and "image" in recipe.origins:
        return replace(request, origin="image")
    suffix = urlsplit(request.source or "").path.rpartition(".")[2]
    fitting = {"whl": ["wheel"], "deb": ["vendor"], "rpm": ["vendor"]}.get(suffix, ["source", "archive", "vendor"])
    return replace(request, origin=next((name for name in fitting if name in recipe.origins), None))


def _as_request(recipe: Recipe, record: Json | None, merging: bool) -> Request:
    if not record or record["origin"] not in recipe.origins:
        return Request()
    installed = Request(**record.get("options", {}), version=record.get("version"), origin=record["origin"])
    # With its variable gone, a fork gives way to the catalog's release of the same version.
    released = any(release["version"] == installed.version for release in recipe.origins[record["origin"]].releases)
    is_tree = is_git(installed.source or "") or is_local(installed.source or "")
    if (released or is_tree) and not merging and not recipe.node_wide and installed.source != DISTRO_SOURCE:
        return replace(installed, source=None, sha256=None)
    return installed
