"""What has to be downloaded for a choice, in the form that the fetcher takes.

An id says what the content is. The mirror that it comes through is no part of that.
"""

from __future__ import annotations

import os
import posixpath
from urllib.parse import quote

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json, fingerprint
from ...module_utils._base.versions import in_series
from .._catalog.catalog import profile_sources
from .choice import Choice
from .locations import file_name, is_git, is_local, public, reference_to, referred_to, without_login
from .node import Node
from .repositories import mirrored
from .requests import DEFAULT_INDEX, DISTRO_SOURCE
from .settings import Settings

_TAKE_NO_PATCH = ("wheel", "archive", "runfile")
_RECORD_FIELDS = ("id", "version", "files", "commit", "pins", "kind", "url", "package", "submodules")


def describe_source(choice: Choice, node: Node, settings: Settings) -> Json:
    offer, origin, name = choice.offer, choice.offer.origin, choice.name
    source: Json = {"name": name, "what": f"{choice.recipe.title} {offer.version}".strip(), "version": offer.version}
    if not offer.url and offer.source != DISTRO_SOURCE:
        requirements = choice.situation.choose(origin.requirements)
        source.update(kind="wheels", requirements=requirements, with_dependencies=origin.with_dependencies)
        identity = [requirements, node.situation.values["arch"], choice.situation.values.get("python")]
        index = choice.wishes.index or choice.situation.choose_one(origin.index)
        if origin.index and index not in (None, DEFAULT_INDEX):
            source.update(has_index=True, url=public(index), **_route(name, index, bool(choice.wishes.index), settings))
            identity.append(source["url"])
        return identified(source, identity, node, settings, moves=origin.with_dependencies)
    given = offer.source not in (None, DISTRO_SOURCE, *profile_sources())
    if offer.source != DISTRO_SOURCE:
        location = str(offer.source if given else offer.url)
        return describe_location(source, location, offer.sha256 or offer.commit, given, node, settings)
    released = next((row["version"] for row in origin.releases if row["sha256"] == offer.sha256), "")
    source.update(kind="distro", package=origin.source_package, wanted=offer.version, version=released)
    if offer.url:
        digest = _checksum(offer.url, settings) or offer.sha256
        source.update(url=public(offer.url), sha256=digest, **_route(name, offer.url, given, settings))
    source = identified(source, [DISTRO_SOURCE, node.platform], node, settings, moves=True)
    if source["recorded"] and offer.version and not in_series(source["recorded"]["version"], offer.version):
        source = identified(source, [[DISTRO_SOURCE, node.platform], offer.version], node, settings)
        # A lock that is being changed still has the earlier version.
        is_other = source["recorded"] and not in_series(source["recorded"]["version"], offer.version)
        return {**source, "recorded": None} if is_other else source
    return source


def describe_extras(choice: Choice, node: Node, settings: Settings) -> list[Json]:
    """What a build needs beside its source. `use` says where each goes."""
    origin, situation, extras = choice.offer.origin, choice.situation, []
    rows = [
        (row, {k: row[k] for k in ("into", "file") if k in row}, False) for row in situation.choose(origin.downloads)
    ]
    rows += [(row, {"patch": True}, False) for row in situation.choose(origin.patches)]
    rows += [(row, {"patch": True}, True) for row in choice.wishes.patches]
    _check_patches(choice)
    refuse_lookalikes(
        f"railyard_{choice.name}_patches", [row["url"] for row in choice.wishes.patches if not row["sha256"]]
    )
    for row, use, given in rows:
        what = f"{file_name(row['url'])} for {choice.recipe.title}"
        source: Json = {"name": choice.name, "what": what, "version": "", "use": use}
        extras.append(describe_location(source, row["url"], row.get("sha256"), given, node, settings))
    if requirements := situation.choose(origin.build_requirements):
        source = {"name": choice.name, "what": f"the Python build tools of {choice.recipe.title}", "version": ""}
        source.update(kind="wheels", requirements=requirements, with_dependencies=True, use={"tools": True})
        identity = ["tools", requirements, node.situation.values["arch"], situation.values.get("python")]
        extras.append(identified(source, identity, node, settings))
    return extras


def _check_patches(choice: Choice) -> None:
    variable, offer = f"railyard_{choice.name}", choice.offer
    for url in (row["url"] for row in choice.wishes.patches):
        if is_git(url) or (is_local(url) and os.path.isdir(url)):
            raise RailyardError(f"{variable}_patches has {public(url)}, which is no file.\nList each patch itself.")
        if offer.origin.builder in _TAKE_NO_PATCH or file_name(offer.url or "").endswith(".whl"):
            raise RailyardError(
                f"{choice.recipe.title} comes ready-made, so {variable}_patches would have no effect.\n"
                f"Remove it, or set {variable}_source to its source code."
            )


def refuse_lookalikes(variable: str, locations: list[str]) -> None:
    """A query counts as a credential, so these would be one download."""
    seen: dict[str, str] = {}
    for location in locations:
        if seen.setdefault(public(location), without_login(location)) != without_login(location):
            raise RailyardError(
                f"{variable} has several URLs that differ only in what follows {public(location)}?\n"
                "Download them to the controller, and give their paths."
            )


def describe_location(
    source: Json, location: str, digest: str | None, given: bool, node: Node, settings: Settings
) -> Json:
    """`given` means that a variable names it, and not the catalog."""
    digest = digest if given and digest else _checksum(location, settings) or digest
    if is_local(location):
        try:
            frozen = settings.local_file(location)
        except RailyardError as error:
            raise RailyardError(f"{error}\nCorrect the path in the railyard_{source['name']}_ variables.") from error
        if digest not in (None, frozen["sha256"]):
            raise RailyardError(f"{location} has the SHA-256 {frozen['sha256']}, not {digest}.\nCorrect the checksum.")
        url = f"file:///{quote(posixpath.basename(frozen['copy']))}"
        local = {**source, "kind": "url", "url": url, "sha256": frozen["sha256"], "local": location}
        return identified(local, frozen["sha256"], node, settings)
    url = public(location)
    if "://" not in url:
        raise RailyardError(
            f"railyard_components.{source['name']} has the url '{url}'.\n"
            "Write a whole URL, or an absolute path on the controller."
        )
    source = {**source, "url": url, **_route(source["name"], location, given, settings)}
    if not is_git(url):
        # The query of a recipe's URL may hold the version. That of a variable's may be signed anew for each run.
        identity = digest or (url if given else without_login(location))
        return identified({**source, "kind": "url", "sha256": digest}, identity, node, settings)
    if digest and len(digest) != 40:
        raise RailyardError(f"A checksum cannot vouch for {url}.\nRemove it, and write the commit after the @.")
    return identified({**source, "kind": "git", "commit": digest}, [url, digest], node, settings, moves=not digest)


def identified(source: Json, identity: object, node: Node, settings: Settings, moves: bool = False) -> Json:
    """Add its id, and what an earlier download gave. railyard_update has one that `moves` fetched anew, once a run."""
    source_id = f"{source['name']}-{fingerprint(identity)}"
    kept = node.state["sources"].get(source_id)
    if moves and source["name"] in settings.update:
        source = {**source, "refresh": settings.run}
        record = kept if kept and kept.get("refresh") == settings.run else None
    elif not (record := settings.locked.record_of({**source, "id": source_id})):
        # A receipt remembers its download after that was deleted, or moved by another stack.
        active = node.state["entries"].get(node.active.get(source["name"], {}).get("entry"))
        records = [*downloads_of(active), kept, *(r for e in node.state["entries"].values() for r in downloads_of(e))]
        record = next((record for record in records if record and record["id"] == source_id), None)
        if not record and settings.known_source and (source.get("sha256") or source.get("commit")):
            record = None if source["kind"] == "distro" else settings.known_source(source_id)
    return {**source, "id": source_id, "recorded": record and {k: record[k] for k in _RECORD_FIELDS if k in record}}


def downloads_of(receipt: Json | None) -> list[Json]:
    return [record for record in [receipt["source"], *receipt.get("extras", [])] if record] if receipt else []


def is_on_node(source: Json, node: Node) -> bool:
    kept, recorded = node.state["sources"].get(source["id"]), source["recorded"]
    return bool(kept and recorded and kept["files"] == recorded["files"])


def _checksum(location: str, settings: Settings) -> str | None:
    by_public_url = {public(url): digest for url, digest in settings.checksums.items() if "?" not in url}
    return settings.checksums.get(location) or by_public_url.get(public(location))


def _route(name: str, url: str, given: bool, settings: Settings) -> Json:
    """A plan holds no credentials. `secret` tells the download where in the settings they are."""
    if given:
        return {"secret": "source"}
    route: Json = {"secret": "mirror"} if settings.mirror and url == without_login(url) else {}
    if reference := public(url) != url and reference_to(url, settings.catalog.recipes[name]):
        return {"secret": "recipe", **route, "reference": reference}
    return route


def address_with_credentials(source: Json, settings: Settings) -> str | None:
    name, route = source["name"], source.get("secret")
    if route == "source":
        return next((url for url in _given_urls(source, settings) if public(url) == source["url"]), None)
    if not route:
        return None
    url = referred_to(source["reference"], settings.catalog.recipes[name]) if "reference" in source else source["url"]
    if route == "recipe":
        return url
    if is_git(url):
        is_mirrored = not url.startswith(("git+ssh:", "git+file:"))
        return f"git+{mirrored(url.removeprefix('git+'), settings)}" if is_mirrored else None
    return mirrored(url, settings)


def address_of_locked(locked: Json, settings: Settings) -> Json:
    """A download of a lock as a source, with the `secret_url` that these settings give it."""
    source = {**locked, "name": locked["component"], "sha256": next(iter(locked["files"].values()), None)}
    if source["name"] in settings.requests:
        given = {**source, "secret": "source"}
        if address := address_with_credentials(given, settings):
            return {**given, "secret_url": address}
    if "reference" in source and source["name"] in settings.requests:
        has_login = (
            without_login(url := referred_to(source["reference"], settings.catalog.recipes[source["name"]])) != url
        )
        source["secret"] = "mirror" if settings.mirror and not has_login else "recipe"
    elif settings.mirror:
        source = {**{key: value for key, value in source.items() if key != "reference"}, "secret": "mirror"}
    return {**source, "secret_url": address_with_credentials(source, settings)}


def _given_urls(source: Json, settings: Settings) -> list[str]:
    name = source["name"]
    patches = [patch for listed in settings.given(name, "patches") for patch in listed]
    # Only their checksums tell apart patches whose URLs differ in the query.
    patches.sort(key=lambda patch: patch["sha256"] != source.get("sha256"))
    lists = [settings.requests[name].options.get("files", []), *settings.profile.given(name, "files")]
    files = [file["src"] for listed in lists for file in listed if "src" in file]
    return [*settings.given(name, "source"), *settings.given(name, "index"), *(p["url"] for p in patches), *files]
