"""What a package manager sees during one job: a lock's versions, a scratch configuration, or only local files.

A view is laid over the job's route, so vendors' installers see it too. Nothing of it is in /etc.
"""

from __future__ import annotations

import contextlib
import glob
import json
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from .._base.job import SYSTEM_PATH
from .._base.layout import Layout
from .._probe.reader import TreeReader
from . import dnf_plugin
from .apt_route import NO_HOOKS
from .locked import Versions
from .route import Route

_APT_PARTS = {
    "SourceList": "sources.list",
    "SourceParts": "sources.list.d",
    "PreferencesParts": "preferences.d",
    "NetrcParts": "auth.conf.d",
}
_DNF_REPOSITORIES = ("/etc/yum.repos.d", "/etc/yum/repos.d", "/etc/distro.repos.d")
_CONFIGURATION = (*(f"/etc/apt/{name}" for name in ("apt.conf", *_APT_PARTS.values())), *_DNF_REPOSITORIES)


@dataclass
class View:
    directory: Path
    locked: Versions = field(default_factory=dict)  # no other version of these is on offer
    is_scratch: bool = False  # sources, keys and pins are those below `root`, and the lists are its own
    keeps_downloads: bool = False  # in the node's own cache, though it is a scratch
    is_local: bool = False  # `repository` is the only source
    authorities: Path | None = None  # for a node that has no certificates yet

    @property
    def root(self) -> Path:
        return self.directory / "root"

    @property
    def repository(self) -> Path:
        return self.directory / "repository"


_active: View | None = None


def active() -> View | None:
    return _active


def directory_of(layout: Layout) -> Path:
    return layout.work / "view"


def is_local() -> bool:
    return bool(_active and _active.is_local)


def locked_versions() -> Versions:
    return _active.locked if _active else {}


@contextlib.contextmanager
def unlocked() -> Iterator[None]:
    """For the versions that the node had before."""
    seen, locked = _active or View(Path()), locked_versions()
    seen.locked = {}
    try:
        yield
    finally:
        seen.locked = locked


def rooted(path: Path) -> Path:
    """Where a file of the package manager's configuration is for this job."""
    return _active.root / path.relative_to("/") if _active and _active.is_scratch else path


@contextlib.contextmanager
def opened(layout: Layout, locked: Versions, is_local: bool = False) -> Iterator[View]:
    global _active
    view = View(directory_of(layout), locked, is_local=is_local)
    # A job that was killed left its own.
    shutil.rmtree(view.directory, ignore_errors=True)
    view.directory.mkdir(parents=True)
    _active = view
    try:
        yield view
    finally:
        _active = None
        shutil.rmtree(view.directory, ignore_errors=True)


def make_scratch(keeps_downloads: bool = False) -> None:
    """From here on, the open view has a copy of the node's configuration."""
    assert _active
    _active.is_scratch, _active.keeps_downloads = True, keeps_downloads
    # The node's own directories may be what keeps its passwords private.
    _active.root.mkdir(0o700)
    for original in map(Path, _CONFIGURATION):
        _copy(original)


def _copy(original: Path) -> None:
    (rooted(original) if original.suffix == ".d" else rooted(original).parent).mkdir(parents=True, exist_ok=True)
    for path in original.iterdir() if original.is_dir() else [original]:
        # What this user cannot read, the package manager could not either.
        with contextlib.suppress(FileNotFoundError, IsADirectoryError, PermissionError):
            mode = path.stat().st_mode & 0o777
            content = path.read_bytes()
            rooted(path).touch(mode)
            rooted(path).write_bytes(content)


def lock_pins(locked: Versions) -> str:
    """The first pin that fits a version decides. Below 1000, apt downgrades nothing by itself."""
    rules = [(name, f"version {version}", 999) for name, version in sorted(locked.items())]
    rules += [(" ".join(sorted(locked)), *rule) for rule in (("release a=now", 100), ("version *", -1)) if locked]
    return "".join(f"Package: {names}\nPin: {pin}\nPin-Priority: {priority}\n\n" for names, pin, priority in rules)


def apt_view(view: View, below: Route, found: dict[str, str]) -> Route:
    """`found` has the text of the node's apt.conf and preferences, where it has them."""
    home, is_apart = view.directory / "route", view.is_scratch or view.is_local
    if not is_apart and not view.locked:
        return below
    route = Route(environment={"APT_CONFIG": str(home / "first.conf")})
    # What an installer would take along as a recommendation is in no lock.
    settings: dict[str, object] = {"APT::Install-Recommends": "false", "Dir::Etc::Preferences": home / "preferences"}
    route.files[home / "preferences"] = lock_pins(view.locked) + found.get("/etc/apt/preferences", "")
    if is_apart:
        route.directories += [view.directory / "lists/partial", view.directory / "archives/partial"]
        settings.update({f"Dir::Cache::{name}": view.directory / f"{name}.bin" for name in ("pkgcache", "srcpkgcache")})
        settings.update({"Dir::State::Lists": view.directory / "lists", "APT::Sandbox::User": "root"})
    if is_apart and not view.keeps_downloads:
        settings["Dir::Cache::Archives"] = view.directory / "archives"
    if view.is_scratch:
        # A mirror has copies of its own, of all but the pins.
        parts = ["PreferencesParts"] if below.copies else _APT_PARTS
        settings.update({f"Dir::Etc::{part}": view.root / "etc/apt" / _APT_PARTS[part] for part in parts})
    if view.is_local:
        route.directories.append(home / "none")
        route.files[home / "sources.list"] = f"deb [trusted=yes] file:{quote(str(view.repository))} ./\n"
        settings.update({"Dir::Etc::SourceList": home / "sources.list", "Dir::Etc::SourceParts": home / "none"})
    if view.authorities:
        settings["Acquire::https::CaInfo"] = view.authorities
    earlier = [path for path in below.files if path.name == "last.conf"] or found.keys() & {"/etc/apt/apt.conf"}
    route.files[home / "first.conf"] = f'Dir::Etc::Main "{home}/last.conf";\n'
    route.files[home / "last.conf"] = (
        "".join(f'#include "{path}";\n' for path in earlier)
        + NO_HOOKS * is_apart
        + "".join(f'{name} "{value}";\n' for name, value in settings.items())
    )
    return route


def dnf_view(view: View, below: Route, found: dict[str, str]) -> Route:
    home, route = view.directory / "route", Route()
    plugins = [*sorted(glob.glob("/usr/lib/python3*/*-packages/dnf-plugins")), f"{home}/plugins"]
    settings: dict[str, object] = {"pluginpath": ",".join(plugins), "plugins": 1}
    route.files[home / "plugins/railyard.py"] = dnf_plugin.SOURCE
    route.files[home / "plugins/locked.json"] = json.dumps(view.locked)
    if view.locked:
        settings["install_weak_deps"] = False
    if (view.is_scratch or view.is_local) and not view.keeps_downloads:
        settings["cachedir"] = view.directory / "cache"
    if view.is_scratch and not below.copies:
        settings["reposdir"] = ",".join(f"{view.root}{path}" for path in _DNF_REPOSITORIES)
    if view.authorities:
        settings["sslcacert"] = view.authorities
    options = []
    if view.is_local:
        # The SHA-256 of each file was checked, and stands in for a signature whose key the node cannot fetch.
        fields = f"name=Railyard\nbaseurl=file://{quote(str(view.repository))}\ngpgcheck=0\nrepo_gpgcheck=0\n"
        route.files[home / "repos/local.repo"] = f"[railyard-local]\n{fields}module_hotfixes=1\nskip_if_unavailable=0\n"
        settings["reposdir"] = home / "repos"
        # These ask a server which repositories there are.
        asking = ("subscription-manager", "product-id", "amazon-id")
        options += [f"--disableplugin={n}" for n in asking if any(Path(at, f"{n}.py").exists() for at in plugins)]
    options += [f"--setopt={name}={value}" for name, value in settings.items()]
    # The last of two settings wins, so the route's program must come in between.
    program = f'#!/bin/sh\nPATH={below.environment.get("PATH", SYSTEM_PATH)}\nexec dnf {shlex.join(options)} "$@"\n'
    route.programs = {home / "bin" / name: program for name in ("dnf", "yum")}
    route.environment["PATH"] = f"{home}/bin:{SYSTEM_PATH}"
    return route


def lay_over(view: View, family: str, below: Route) -> Route:
    texts = {path: TreeReader().text(path) for path in ("/etc/apt/apt.conf", "/etc/apt/preferences")}
    found = {path: text for path, text in texts.items() if text is not None}
    route = (apt_view if family == "deb" else dnf_view)(view, below, found)
    if route is not below:
        route.lay_out(view.directory / "route")
    route.unused = below.unused
    return route
