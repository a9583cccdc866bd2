"""The shape of a recipe. Ours and an inventory's pass the same validation."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json

ORIGINS = ("vendor", "distro", "wheel", "archive", "source", "image", "existing")
BUILDERS = ("autotools", "cmake", "meson", "make", "pip", "wheel", "archive", "runfile", "copy", "venv", "models")
OPTION_KINDS = ("requirements", "names", "environment", "files", "models", "directory", "command")
# The components that the engine itself knows.
PYTHON, UV, VENV, APPLICATION = "python", "uv", "venv", "application"

_TEXT: Json = {"type": "str"}
_REQUIRED: Json = {"type": "str", "required": True}
_WHEN: Json = {"type": "raw"}
_WORDS: Json = {"type": "list", "elements": "str", "default": []}
_CONDITIONAL: Json = {"type": "list", "elements": "raw", "default": []}
_MAPPING: Json = {"type": "dict", "default": {}}


def _flag(default: bool = False) -> Json:
    return {"type": "bool", "default": default}


def _rows(**options: Json) -> Json:
    return {"type": "list", "elements": "dict", "default": [], "options": options}


_PROOFS = {
    **_rows(when=_WHEN, run=_WORDS, file=_TEXT, prints=_TEXT, loads=_flag(), device_code=_flag()),
    "required_one_of": [["run", "file"]],
}
_SYSTEM: Json = {
    **dict.fromkeys(("family", "watched", "hold", "bundled", "supersedes"), _CONDITIONAL),
    **dict.fromkeys(("modules", "dkms", "built_against", "load", "blocked", "module_options"), _CONDITIONAL),
    **dict.fromkeys(("kernel_arguments", "groups", "members", "devices"), _CONDITIONAL),
    "when": _WHEN,
    "device": _TEXT,
    "installer": {"type": "dict"},
    "files": _rows(when=_WHEN, path=_REQUIRED, content=_TEXT, script=_TEXT),
    "units": _rows(when=_WHEN, name=_REQUIRED, device=_TEXT, starts=_flag(True)),
    "commands": _rows(when=_WHEN, run=_WORDS),
}
_STEPS = {
    **_rows(
        when=_WHEN,
        run=_CONDITIONAL,
        builder={"type": "str", "choices": BUILDERS},
        subdirectory=_TEXT,
        args=_CONDITIONAL,
        install_args=_CONDITIONAL,
    )
}
_ORIGIN: Json = {
    "limit": _TEXT,
    "version": _TEXT,
    "home": _WHEN,
    "paths": _MAPPING,
    "repositories": _CONDITIONAL,
    "prerequisites": _CONDITIONAL,
    "matched": _CONDITIONAL,
    "matching": _TEXT,
    "system": {"type": "dict", "options": _SYSTEM},
    "builder": {"type": "str", "choices": BUILDERS},
    "on_request": _flag(),
    "when": _WHEN,
    "needs": _CONDITIONAL,
    "url": _TEXT,
    "releases": _rows(
        version={"type": "raw", "required": True}, sha256=_TEXT, commit=_TEXT, tag=_TEXT, url=_TEXT, when=_WHEN
    ),
    "downloads": {
        **_rows(when=_WHEN, url=_REQUIRED, sha256=_TEXT, into=_TEXT, file=_TEXT),
        "required_one_of": [["into", "file"]],
    },
    "patches": _rows(when=_WHEN, url=_REQUIRED, sha256=_TEXT),
    "edits": _rows(when=_WHEN, file=_REQUIRED, find=_REQUIRED, replace={"type": "str", "default": ""}),
    "subdirectory": _WHEN,
    "build_environment": _CONDITIONAL,
    "build_requirements": _CONDITIONAL,
    "prepare": _STEPS,
    "finish": _STEPS,
    "index": _WHEN,
    "into": _TEXT,
    "versions": _CONDITIONAL,
    "requirements": _CONDITIONAL,
    "with_dependencies": _flag(),
    "source_package": _TEXT,
    "packages": _CONDITIONAL,
    "build_packages": _CONDITIONAL,
    "ships": _MAPPING,
    "args": _CONDITIONAL,
    "install_args": _CONDITIONAL,
    "skip": _CONDITIONAL,
    "take": _WORDS,
    "stubs": {"type": "list", "elements": "dict", "default": []},
    "system_copies": _MAPPING,
    "device_code": _flag(),
    "bundles": _CONDITIONAL,
    "disk_mb": {**_CONDITIONAL, "default": [500]},
    "memory_per_job_mb": {"type": "int", "default": 1000},
}
_FEATURE: Json = {"description": _TEXT, "when": _WHEN, "needs": _WORDS, "demanded": _flag(), "proofs": _PROOFS}
_OPTION: Json = {
    "default": {"type": "raw", "required": True},
    "choices": _WORDS,
    "description": _TEXT,
    "kind": {"type": "str", "choices": OPTION_KINDS},
    "enables": _flag(),
}
_RECIPE: Json = {
    "title": _TEXT,
    "description": _TEXT,
    "revision": {"type": "int", "default": 1},
    "node_wide": _flag(),
    "host_only": _flag(),
    "devel_files": _WORDS,
    "essential": _flag(),
    "auto": _WHEN,
    "after": _WORDS,
    "follows": _TEXT,
    "options": _MAPPING,
    "terms": _MAPPING,
    "foreign": _rows(
        when=_WHEN,
        name=_TEXT,
        what=_REQUIRED,
        unless=_WORDS,
        marker=_TEXT,
        packages=_WORDS,
        family=_WORDS,
        uninstall=_WORDS,
        existing=_TEXT,
        tolerated={"type": "bool"},
        unsets=_WORDS,
    ),
    "provides": _WORDS,
    "ignores": _WORDS,
    "private_libraries": _WHEN,
    "homes": _CONDITIONAL,
    "paths": _MAPPING,
    "environment": _MAPPING,
    "newest_gcc": _MAPPING,
    "describe": _MAPPING,
    "origins": {"type": "dict", "required": True},
    "features": _MAPPING,
    "lacks": _rows(feature=_REQUIRED, when=_WHEN, why=_REQUIRED),
    "conflicts": _rows(
        name=_REQUIRED, when=_WHEN, problem=_REQUIRED, fix=_REQUIRED, source=_REQUIRED, refuses=_flag(True)
    ),
    "proofs": _PROOFS,
    "search": {"type": "dict", "options": {"homes": _WORDS, "files": _WORDS, "packages": _WORDS, "version": _WORDS}},
}


@dataclass(frozen=True)
class Origin:
    name: str
    limit: str | None
    version: str | None
    home: Any
    paths: Json
    repositories: list[Any]
    prerequisites: list[Any]
    matched: list[Any]
    matching: str | None
    system: Json | None
    builder: str | None
    on_request: bool
    when: Any
    needs: list[Any]
    url: str | None
    releases: list[Json]
    downloads: list[Json]
    patches: list[Json]
    edits: list[Json]
    subdirectory: Any
    build_environment: list[Any]
    build_requirements: list[Any]
    prepare: list[Json]
    finish: list[Json]
    index: Any
    into: str | None
    versions: list[Any]
    requirements: list[Any]
    with_dependencies: bool
    source_package: str | None
    packages: list[Any]
    build_packages: list[Any]
    ships: dict[str, str]
    args: list[Any]
    install_args: list[Any]
    skip: list[Any]
    take: list[str]
    stubs: list[Json]
    system_copies: dict[str, str]
    device_code: bool
    bundles: list[Any]
    disk_mb: list[Any]  # those that apply are added up
    memory_per_job_mb: int

    @property
    def compiles(self) -> bool:
        return self.name == "source"

    @property
    def changes_the_kernel(self) -> bool:
        return bool(self.system and self.system["modules"])

    @property
    def resolves(self) -> bool:
        """Whether the component's version is that of its matched packages, and so is made exact by them."""
        return bool(self.matched) and self.matching != "*"

    @cached_property
    def known_versions(self) -> list[str]:
        released = [release["version"] for release in self.releases]
        return list(dict.fromkeys(released + _words([*self.versions, *self.ships.values()])))


@dataclass(frozen=True)
class Recipe:
    name: str
    title: str
    description: str | None
    revision: int
    node_wide: bool
    host_only: bool
    devel_files: list[str]
    essential: bool
    auto: Any
    after: list[str]
    follows: str | None
    options: dict[str, Json]
    terms: Json
    foreign: list[Json]
    provides: list[str]
    ignores: list[str]
    private_libraries: Any
    homes: list[Any]
    paths: dict[str, list[str]]
    environment: Json
    newest_gcc: dict[str, int]
    describe: Json
    origins: dict[str, Origin]
    features: dict[str, Json]
    lacks: list[Json]
    conflicts: list[Json]
    proofs: list[Json]
    search: Json | None

    @property
    def subject(self) -> str:
        """The title at the start of a sentence. Names such as amdgpu keep their case."""
        return f"T{self.title[1:]}" if self.title.startswith("the ") else self.title

    @cached_property
    def possible_needs(self) -> set[str]:
        lists = [origin.needs for origin in self.origins.values()] + [f["needs"] for f in self.features.values()]
        return set(_words(lists))

    @cached_property
    def earlier(self) -> set[str]:
        """The components that are decided and applied first. Its conditions can test them."""
        return self.possible_needs | set(self.after)

    @cached_property
    def known_versions(self) -> list[str]:
        return [version for origin in self.origins.values() for version in origin.known_versions]


def read_recipe(name: str, data: Any, where: str) -> Recipe:
    fields = validated(_RECIPE, data, where)
    fields["title"] = fields["title"] or name
    fields["features"] = {
        key: validated(_FEATURE, f, f"{where}.features.{key}") for key, f in fields["features"].items()
    }
    fields["options"] = {key: validated(_OPTION, o, f"{where}.options.{key}") for key, o in fields["options"].items()}
    fields["origins"] = {key: _read_origin(key, o, f"{where}.origins.{key}") for key, o in fields["origins"].items()}
    if "existing" in fields["origins"] and not fields["search"]:
        raise RailyardError(f"{where} offers the origin existing, so it needs a `search`.")
    return Recipe(name=name, **fields)


def long_form(short: Json) -> Json:
    """A component with one source may be written as that origin alone."""
    of_origin = {key: value for key, value in short.items() if key in _ORIGIN}
    others = {key: value for key, value in short.items() if key not in _ORIGIN}
    return {**others, "origins": {"source": {"versions": ["0"], **of_origin}}}


def _read_origin(name: str, data: Any, where: str) -> Origin:
    if name not in ORIGINS:
        raise RailyardError(f"{where} is not an origin. Use one of: {', '.join(ORIGINS)}.")
    fields = validated(_ORIGIN, data, where)
    if fields["builder"] == "pip" and PYTHON not in _words(fields["needs"]):
        fields["needs"] = [*fields["needs"], {"when": {"wanted": PYTHON}, "then": PYTHON}]
    origin = Origin(name=name, **fields)
    if any(bool(step["run"]) == bool(step["builder"]) for step in [*origin.prepare, *origin.finish]):
        raise RailyardError(f"Each step of {where} needs either `run` or `builder`.")
    if name in ("wheel", "archive", "source", "image") and not origin.builder:
        raise RailyardError(f"{where} needs a `builder`, one of: {', '.join(BUILDERS)}.")
    if name == "distro" and not (origin.packages or origin.matched or origin.version):
        raise RailyardError(f"{where} needs `packages`.")
    if not all(size.isdecimal() for size in _words(origin.disk_mb)):
        raise RailyardError(f"{where}.disk_mb must hold whole numbers of megabytes.")
    for release in origin.releases:
        if not isinstance(release["version"], str):
            raise RailyardError(f"{where} has the unquoted version {release['version']}. Put it in quotes.")
        if not release["url"] and not origin.url:
            raise RailyardError(f"{where} needs a `url`, for itself or for release {release['version']}.")
    return origin


def validated(spec: Json, data: Any, where: str) -> Json:
    if not isinstance({} if data is None else data, dict):
        raise RailyardError(f"{where} must be a mapping, with keys among: {', '.join(spec)}.")
    spelled = {key: str(key).strip().lower() for key in data or {}}
    known = {name if name in spec and name not in data else key: data[key] for key, name in spelled.items()}
    result = ArgumentSpecValidator(spec).validate(known)
    if result.error_messages:
        raise RailyardError(f"{where} is not valid: {'; '.join(result.error_messages)}")
    return dict(result.validated_parameters)


def _words(items: Any) -> list[str]:
    """All that a conditional list could yield."""
    if isinstance(items, dict):
        return _words([items.get("then", []), items.get("else", [])])
    return [word for item in items for word in _words(item)] if isinstance(items, list) else [str(items)]
