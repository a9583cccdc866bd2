"""The origins and versions that a component could have on a node, and the order in which they are wanted."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.versions import in_series, numbers, series
from .._catalog.catalog import known_checksum
from .._catalog.conditions import Situation
from .._catalog.recipe import Origin, Recipe
from .locations import is_git, is_image, is_local, public
from .node import Node
from .requests import DISTRO_SOURCE, Request
from .wishes import Wishes


@dataclass(frozen=True)
class Offer:
    origin: Origin
    version: str  # empty until the package mirror has told
    url: str | None = None
    sha256: str | None = None
    source: str | None = None  # as it was asked for, in place of the catalog's
    home: str | None = None
    commit: str | None = None


def list_offers(recipe: Recipe, origin: Origin, wishes: Wishes, node: Node, situation: Situation) -> list[Offer]:
    """What one origin has that meets the pins, newest first."""
    pins, preferred = wishes.pins, wishes.of_origin(origin.name)
    if origin.name == "existing":
        offers = [Offer(origin, one["version"], home=one["home"]) for one in node.evidence["installs"][recipe.name]]
        home = pins.home or (preferred and preferred.home)
        return [offer for offer in offers if home in (None, offer.home) and _has_version(offer, pins.version)]
    if not origin.builder and not origin.url:
        offers = [Offer(origin, version) for version in _packaged(recipe, origin, wishes, node, situation)]
        if pins.source:
            # The repository comes as one file, whose name may show the version.
            given = _given_source(recipe, origin, pins, situation, offers[0].version if offers else "")
            exact = next((offer.version for offer in offers if in_series(offer.version, given.version)), given.version)
            offers = [replace(given, version=offers[0].version if recipe.follows else exact)]
        elif preferred and preferred.source and offers and offers[0].version == preferred.version:
            offers[0] = _given_source(recipe, origin, preferred, situation)
    elif pins.source:
        offers = [_given_source(recipe, origin, pins, situation, _implied_version(recipe, wishes))]
    elif origin.version:
        offers = [Offer(origin, situation.fill(origin.version))]
    else:
        offers = _released(recipe, origin, wishes, situation)
        if preferred and preferred.source and not pins.sha256:
            version = pins.version if preferred.source == DISTRO_SOURCE else None
            request = replace(preferred, version=version or preferred.version)
            offers = [_given_source(recipe, origin, request, situation), *offers]
    return [offer for offer in offers if _has_version(offer, pins.version)]


def _implied_version(recipe: Recipe, wishes: Wishes) -> str | None:
    """A branch or a directory does not show its version, so it counts as the release that it stands in for."""
    source = wishes.pins.source or ""
    if not is_git(source) and not is_local(source) and len(recipe.known_versions) > 1:
        return None
    preferred = (wish.version for wish, _ in wishes.preferences if wish.version)
    return next(preferred, recipe.known_versions[0] if len(recipe.known_versions) == 1 else None)


def _packaged(recipe: Recipe, origin: Origin, wishes: Wishes, node: Node, situation: Situation) -> list[str]:
    """The versions of system packages. A series, or an empty text, stands for what only the repository knows."""
    pins, installed = wishes.pins, wishes.installed(origin.name)
    if recipe.follows or origin.version:
        return [situation.fill(origin.version or f"{{{recipe.follows}_version}}")]
    if not origin.matched:
        home, packages = situation.choose_one(origin.home), node.package_names(situation.choose(origin.packages))
        found = (one["version"] for one in node.evidence["installs"].get(recipe.name, []) if one["home"] == home)
        version = (
            next(found, None) or (packages and node.package_version(packages[0])) or origin.ships.get(node.platform)
        )
        return [version] if version else [""] * (not pins.version or bool(pins.origin))
    listed = situation.choose(origin.versions) or [origin.ships.get(node.platform, "")]
    is_listed = any(in_series(version, pins.version or version) for version in listed)
    # The repository has releases that the catalog has not heard of.
    is_only_way = not any(other.builder for other in recipe.origins.values())
    if pins.version and not is_listed:
        in_listed_series = any(version and in_series(pins.version, version) for version in listed)
        is_excluded = any(in_series(pins.version, version) for version in origin.known_versions)
        listed = [pins.version] if in_listed_series or pins.origin or (is_only_way and not is_excluded) else []
    # The exact version that the repository made of a series, in this run or an earlier one.
    applied = {} if wishes.moves else node.applied_set(recipe) or {}
    exact = [applied.get("version") if applied.get("origin") == origin.name else None, installed and installed.version]
    return list(dict.fromkeys([*(version for version in exact if version), *listed]))


def _has_version(offer: Offer, wanted: str | None) -> bool:
    """A toolkit on disk tells its series only, so 12.9 there is what 12.9.1 asks for."""
    return (
        not wanted
        or not offer.version
        or in_series(offer.version, wanted)
        or (offer.origin.name == "existing" and in_series(wanted, offer.version))
    )


def _released(recipe: Recipe, origin: Origin, wishes: Wishes, situation: Situation) -> list[Offer]:
    pins = wishes.pins
    offers = _catalog_releases(origin, situation) + [Offer(origin, v) for v in situation.choose(origin.versions)]
    if pins.sha256 and origin.url and pins.version:
        listed = [offer for offer in offers if in_series(offer.version, pins.version)]
        if listed and all(offer.sha256 not in (None, pins.sha256) for offer in listed):
            raise RailyardError(
                f"railyard_{recipe.name}_sha256 is not the checksum of {recipe.title} {listed[0].version}, which is "
                f"{listed[0].sha256}.\nRemove the variable, or name your own file in railyard_{recipe.name}_source."
            )
        same = [offer for offer in listed if offer.sha256 == pins.sha256 or offer.version == pins.version]
        unlisted_offer = Offer(origin, pins.version, _url(origin.url, pins.version, situation))
        return [replace(same[0] if same else unlisted_offer, sha256=pins.sha256)]
    if pins.sha256:
        missing = "version" if origin.url else "source"
        raise RailyardError(f"railyard_{recipe.name}_sha256 belongs to no file. Set railyard_{recipe.name}_{missing}.")
    preferred = wishes.of_origin(origin.name)
    # A release stays on offer after the catalog has dropped it. An installer has its signature for a checksum.
    is_vouched_for = preferred and (
        preferred.sha256 or (not origin.builder and wishes.installed(origin.name) is preferred)
    )
    is_listed = preferred and any((o.version, o.sha256) == (preferred.version, preferred.sha256) for o in offers)
    if preferred and is_vouched_for and preferred.version and origin.url and not preferred.source and not is_listed:
        offers.append(
            Offer(origin, preferred.version, _url(origin.url, preferred.version, situation), preferred.sha256)
        )
    # The Python index has releases that the catalog has not heard of.
    unlisted = pins.version or (preferred and preferred.version)
    is_asked = origin.requirements and (pins.origin or preferred)
    is_whole = unlisted and unlisted.count(".") > 1
    if is_asked and unlisted and is_whole and not any(in_series(known, unlisted) for known in origin.known_versions):
        offers.append(Offer(origin, unlisted))
    return sorted(offers, key=lambda offer: numbers(offer.version), reverse=True)


def _catalog_releases(origin: Origin, situation: Situation) -> list[Offer]:
    return [
        Offer(
            origin,
            row["version"],
            _url(str(row["url"] or origin.url), row["version"], situation, row["tag"]),
            row["sha256"],
            commit=row["commit"],
        )
        for row in origin.releases
        if situation.holds(row["when"])
    ]


def _url(template: str, version: str, situation: Situation, tag: str | None = None) -> str:
    values = {"version": version, "series": series(version, 2), "tag": tag or version}
    return str(situation.extend(values=values).fill(template))


def _given_source(
    recipe: Recipe, origin: Origin, request: Request, situation: Situation, otherwise: str | None = None
) -> Offer:
    variable, source = f"railyard_{recipe.name}", request.source or ""
    releases = _catalog_releases(origin, situation)
    if source == DISTRO_SOURCE:
        if not origin.source_package:
            raise RailyardError(f"{recipe.title} has no source package. Set {variable}_source to a URL.")
        fallbacks = [offer for offer in releases if _has_version(offer, request.version)]
        fallback = max(fallbacks, key=lambda offer: numbers(offer.version), default=Offer(origin, ""))
        return replace(fallback, version=request.version or "", source=DISTRO_SOURCE)
    file_name = source.rpartition("@")[2] if is_git(source) else urlsplit(source).path
    file_name = source.partition("#")[2] if is_image(source) else file_name
    in_name = re.search(r"(?:^|[-_v])(\d+(?:\.\d+)+)", file_name.rpartition("/")[2])
    named = in_name[1] if in_name and (not request.version or in_series(in_name[1], request.version)) else None
    version = named or request.version or otherwise
    if version is None:
        raise RailyardError(f"{variable}_source does not show its version. Set {variable}_version as well.")
    url = public(source)
    listed = next((offer.sha256 for offer in releases if offer.url == url), None) or known_checksum(url)
    return Offer(origin, version, url, request.sha256 or listed, source)


def no_offer(recipe: Recipe, wishes: Wishes, node: Node) -> str:
    pins, variable = wishes.pins, f"railyard_{recipe.name}"
    wanted = " ".join(filter(None, [recipe.title.removeprefix("the "), pins.version]))
    if pins.origin == "existing":
        found = ", ".join(f"{one['version']} in {one['home']}" for one in node.evidence["installs"][recipe.name])
        return (
            f"{node.host} has no {wanted}{f' in {pins.home}' if pins.home else ''} to use as it is "
            f"(found: {found or 'none'}).\nSet {variable}_home to its directory, or choose another {variable}_origin."
        )
    if pins.origin == "image":
        return f"The origin image needs to know where {wanted} is.\nSet {variable}_source to docker://image:tag#/directory."
    if pins.origin == "distro":
        return (
            f"The packages of {node.platform} do not have {wanted}.\n"
            f"Remove {variable}_version, or choose another {variable}_origin."
        )
    origins = [origin for origin in recipe.origins.values() if pins.origin in (None, origin.name)]
    known = "".join(f"\n  {o.name}: {', '.join(o.known_versions)}" for o in origins if o.known_versions)
    return (
        f"The catalog has no {wanted} for {node.host} ({node.platform}). Not all of these suit every system or CUDA:"
        f"{known}\nChange {variable}_version, or give {variable}_source and {variable}_sha256. To ask a "
        f"repository or the Python index for a release that is not listed, give its whole version "
        f"and {variable}_origin."
    )
