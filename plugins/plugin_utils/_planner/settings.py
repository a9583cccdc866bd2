"""Reads the railyard_ variables. Nothing else looks at them raw."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.layout import DEFAULT_PREFIX, DEFAULT_STACK
from ...module_utils._base.records import Json
from .._benchmark.variables import BENCHMARK
from .._cache.variables import CACHE
from .._catalog.catalog import Catalog, load_catalog
from .._catalog.conditions import Situation
from .._catalog.recipe import long_form
from .._history.variables import HISTORY
from .._image.variables import IMAGE
from .._lock.lock_file import IMAGES, Lock, Section
from .._lock.mirror import Mirror
from .._lock.variables import LOCK
from .._machine.variables import MACHINE
from .._rollout.variables import ROLLOUT
from .._run.local_files import LocalFiles
from .._workload.variables import WORKLOAD
from . import described_hardware, spelling
from .network import NETWORK
from .options import Reader
from .overrides import read_overrides
from .profiles import Profile, read_profile
from .refusal import Problems
from .requests import Request, component_options, make_request, read_values


@dataclass(frozen=True)
class Settings:
    catalog: Catalog
    profile: Profile
    requests: dict[str, Request]
    target: str | None = None
    hardware: list[Json] | None = None
    devices: Json = field(default_factory=dict)
    gpu_targets: list[str] | None = None
    stack: str = DEFAULT_STACK
    prefix: str = DEFAULT_PREFIX
    system_changes: bool = True
    sysroot: str | None = None
    output_dir: str = "railyard-output"
    mirror: str | None = None  # of the vendors' URLs
    mirror_dir: str | None = None
    offline: Mirror | None = None
    lock: Lock | None = None
    build_jobs: int = 0
    verify_deep: bool = False
    check_user: str | None = None
    check_timeout: int = 0
    active_tests: bool = False
    waive: list[str] = field(default_factory=list)
    replace: list[str] = field(default_factory=list)
    reboot: bool = False
    repositories: Json = field(default_factory=dict)
    update: list[str] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)
    network: Json = field(default_factory=dict)
    image: Json = field(default_factory=dict)
    workload: Json = field(default_factory=dict)
    machine: Json = field(default_factory=dict)
    benchmark: Json = field(default_factory=dict)
    cache: Json = field(default_factory=dict)
    rollout: Json = field(default_factory=dict)
    history: Json = field(default_factory=dict)
    # These come from the run, and not from variables.
    for_image: bool = False
    run: str = "plan"
    local_file: Callable[[str], Json] = field(default_factory=LocalFiles)
    known_source: Callable[[str], Json | None] | None = None  # the record of a download that another node made
    defers_sources: bool = True  # one that is known is downloaded by the node that builds it
    newer: list[str] = field(default_factory=list)  # to move from what is installed to the newest that works
    decided: Json = field(default_factory=dict)  # the origin and version that the run's first plan moved those to
    locked: Section = field(default_factory=Section)

    @property
    def locked_packages(self) -> Json:
        return self.locked.packages

    def moving(self) -> Settings:
        """For the first plan of an upgrade. Under a lock, only the lock moves anything."""
        return self if self.lock else replace(self, newer=self.update or list(self.catalog.recipes))

    def online(self) -> Settings:
        """For the playbooks that prepare an air gap, with the inventory that is used behind it."""
        return replace(self, offline=None, image={key: v for key, v in self.image.items() if key != "offline"})

    def relocking(self) -> Settings:
        """For the playbook lock. What the lock has stays, unless a variable or railyard_update moves it."""
        lock, image = self.lock and replace(self.lock, may_be_new=True), self.online().image
        if lock:
            image.update({"lock": None, "image_refresh": True} if IMAGES in self.update else {"lock": lock})
        return replace(self.online(), lock=lock, image=image, newer=self.update, reboot=False)

    def continuing(self, first: Json) -> Settings:
        """`first` is what the run's first plan has kept."""
        versions = first.get("versions", {}).items()
        return replace(self, decided={name: {"origin": first["origins"][name], "version": v} for name, v in versions})

    def takes_away(self, name: str) -> bool:
        """Whether a node-wide component is to leave the node. Only the default stack speaks for that."""
        is_disabled = name in self.requests and self.requests[name].enabled is False
        return is_disabled and self.stack == DEFAULT_STACK and self.system_changes

    def is_the_hosts(self, name: str) -> bool:
        """Whether this is an image's plan, and the component is left to the host that will run it."""
        return self.for_image and self.catalog.recipes[name].host_only

    def of_checks(self) -> Json:
        """What railyard-check must know to answer as verify does."""
        given = {"user": self.check_user, "timeout": self.check_timeout, "hardware": self.hardware}
        return {name: value for name, value in {**given, "waive": self.waive, "devices": self.devices}.items() if value}

    def as_image(self) -> Settings:
        """The variables of the hosts, as they apply to an image."""
        return replace(self, for_image=True, target="container", system_changes=True, reboot=False)

    def narrowed(self, situation: Situation) -> Settings:
        """With what the profile says of this kind of node."""
        replaced = [*self.replace, *situation.choose(self.profile.replace)]
        return replace(self, profile=self.profile.narrowed(self.catalog, situation), replace=replaced)

    def given(self, component: str, key: str) -> list[Any]:
        """What the variables and the profile give for one of a component's settings."""
        return [value for value in [vars(self.requests[component])[key], *self.profile.given(component, key)] if value]


def _checksums(name: str, value: Any) -> dict[str, str]:
    def digest(url: str, given: Any) -> str:
        if not url.startswith("git+"):
            return spelling.checksum(f"{name}[{url}]", given)
        if not re.fullmatch(r"[0-9a-f]{40}", str(given).strip().lower()):
            raise RailyardError(f"{name}[{url}] is not a commit. Set it to all of its 40 hexadecimal digits.")
        return str(given).strip().lower()

    return {url.strip(): digest(url.strip(), given) for url, given in spelling.mapping(name, value).items()}


GENERAL: dict[str, Reader] = {
    "target": partial(spelling.choice, choices=("host", "machine_image", "container")),
    "hardware": described_hardware.read_hardware,
    "devices": described_hardware.read_devices,
    "gpu_targets": spelling.gpu_targets,
    "stack": spelling.label,
    "prefix": spelling.directory,
    "system_changes": spelling.boolean,
    "sysroot": spelling.text,
    "output_dir": spelling.text,
    "build_jobs": spelling.count,
    "verify_deep": spelling.boolean,
    "check_user": spelling.text,
    "check_timeout": spelling.count,
    "active_tests": spelling.boolean,
    "waive": spelling.names,
    "replace": spelling.names,
    "reboot": spelling.boolean,
    "repositories": read_overrides,
    "update": spelling.names,
    "checksums": _checksums,
    **LOCK,
}
# Each becomes one mapping of the settings.
GROUPS = {
    "network": NETWORK,
    "image": IMAGE,
    "workload": WORKLOAD,
    "machine": MACHINE,
    "benchmark": BENCHMARK,
    "cache": CACHE,
    "rollout": ROLLOUT,
    "history": HISTORY,
}
CATALOG_VARIABLES = ("profile", "profiles", "components")
# In the short form of a component, these are the defaults of its variables.
_SHORT_FORM = ("enabled", "source", "version", "sha256", "patches")


def read_settings(variables: Mapping[str, Any]) -> Settings:
    """`variables` holds every variable whose name starts with railyard_. All faults are reported at once."""
    given = {name.removeprefix("railyard_"): value for name, value in spelling.lower_keys(variables).items()}
    components, defaults = _expand(_optional_mapping(given, "components"))
    given.update({name: value for name, value in defaults.items() if spelling.is_empty(given.get(name))})
    catalog = load_catalog(components, _optional_mapping(given, "profiles"))
    options = {name: component_options(recipe) for name, recipe in catalog.recipes.items()}
    known = [*GENERAL, *CATALOG_VARIABLES, *(name for readers in GROUPS.values() for name in readers)]
    known += [f"{name}_{key}" for name in options for key in options[name]]
    problems = Problems()
    for name in sorted(given.keys() - known):
        hint = spelling.suggestion(name, known).replace("mean ", "mean railyard_")
        problems.add(f"railyard_{name} is not a Railyard variable.{hint} docs/variables.md lists them all.")
    general = read_values(GENERAL, given, "", "railyard_", problems)
    groups: Json = {name: read_values(readers, given, "", "railyard_", problems) for name, readers in GROUPS.items()}
    requests = {
        name: make_request(recipe, read_values(options[name], given, f"{name}_", "railyard_", problems))
        for name, recipe in catalog.recipes.items()
    }
    profile = Profile("none")
    named = read_values(
        {"profile": partial(spelling.choice, choices=catalog.profiles)}, given, "", "railyard_", problems
    )
    with problems.collected():
        profile = read_profile(catalog, named.get("profile", "auto"), problems)
    problems.raise_any()
    if "all" in general.get("update", []):
        general["update"] = list(catalog.recipes)
    general.update(_mirrors(general, groups["network"]))
    groups["image"].update({key: general[key] for key in ("lock", "offline") if general.get(key)})
    return Settings(catalog, profile, requests, **groups, **general)


def _mirrors(general: Json, network: Json) -> Json:
    """railyard_mirror is a copy of the vendors' servers, or else what the playbook mirror makes."""
    location = general.get("mirror", "")
    if general.get("offline") and not (location and "lock" in general):
        raise RailyardError(
            "railyard_offline needs railyard_lock, and a railyard_mirror that the playbook mirror made."
        )
    is_made = general.get("offline") or location.startswith("/")
    return {
        "mirror": None if is_made else location or None,
        "mirror_dir": general.get("mirror_dir") or (location if location.startswith("/") else None),
        "offline": Mirror(location, network) if general.get("offline") else None,
    }


def _expand(components: Json) -> tuple[Json, Json]:
    """The recipes in their long form, and the variables that the short ones imply."""
    recipes, defaults = dict(components), {}
    for name, data in components.items():
        if isinstance(data, dict) and "origins" not in data:
            if not data.get("source") or not data.get("builder"):
                raise RailyardError(f"railyard_components.{name} needs a `source` and a `builder`, or else `origins`.")
            defaults.update({f"{name}_{k}": v for k, v in {"enabled": True, **data}.items() if k in _SHORT_FORM})
            recipes[name] = long_form({key: value for key, value in data.items() if key not in _SHORT_FORM})
    return recipes, defaults


def _optional_mapping(given: Json, name: str) -> Json:
    return {} if spelling.is_empty(given.get(name)) else spelling.mapping(f"railyard_{name}", given[name])
