"""Keeps a job's route in step with the node's sources, which change as it adds vendors' repositories."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from .._base import network
from .._probe.reader import TreeReader
from . import apt_route, dnf_route, view
from .route import Route


class Router(NamedTuple):
    variable: str
    read: tuple[str, ...]
    listed: tuple[str, ...]
    route: Callable[[network.Network, dict[str, str]], Route]


ROUTERS = {
    "deb": Router("railyard_apt_mirror", apt_route.READ, apt_route.LISTED, apt_route.apt_route),
    "rpm": Router("railyard_dnf_mirror", dnf_route.READ, dnf_route.LISTED, dnf_route.dnf_route),
}


def current_route(family: str) -> Route:
    """Lay out the route for the next command. It is empty in a job with no network settings and no view."""
    seen = view.active()
    route = Route() if view.is_local() else _network_route(family)
    return view.lay_over(seen, family, route) if seen else route


def _network_route(family: str) -> Route:
    settings, router, root = network.active(), ROUTERS[family], view.rooted(Path("/"))
    if settings is None:
        return Route()
    reader = TreeReader(str(root))
    found = {path: reader.text(path) or "" for pattern in router.read for path in reader.glob(pattern)}
    found.update({path: "" for pattern in router.listed for path in reader.glob(pattern)})
    route = router.route(settings, found)
    route.copies = {path: (str(view.rooted(Path(old))), edits) for path, (old, edits) in route.copies.items()}
    route.lay_out(settings.directory / "route")
    return route


@contextlib.contextmanager
def routed(family: str) -> Iterator[dict[str, str]]:
    """The environment of a command that may install packages."""
    settings, route = network.active(), current_route(family)
    try:
        yield route.environment
    finally:
        if settings:
            settings.write_bundle()
            # A misspelt key would send the node to the very server that it is to avoid.
            variable = ROUTERS[family].variable
            settings.notes[:] = [f"{variable} names {name}, which this node does not use." for name in route.unused]
