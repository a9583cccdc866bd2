"""Finds a node's section of the lock, and says where the lock and the variables disagree."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.records import Json
from ...module_utils._base.versions import in_series
from .._lock.lock_file import Section
from .locations import is_local, public
from .node import Node
from .refusal import Problems
from .requests import Request
from .settings import Settings
from .step import Step


def kind_of(node: Node, settings: Settings) -> str:
    """Nodes of one kind share a section. Counts are left out, so a node that lost a GPU keeps its own."""
    facts = node.situation.facts
    devices = [*sorted(facts["gpu_model"]), *(["NVSwitch"] if facts["nvlink"] else []), *sorted(facts["nic"])]
    target = "image" if settings.for_image else node.target
    system = f"{node.platform.replace(':', ' ')} {node.situation.values['arch']} {target}"
    return f"{system}, {' '.join(devices) or 'no GPU'}, profile {settings.profile.name}, stack {settings.stack}"


def with_lock(settings: Settings, node: Node, problems: Problems) -> Settings:
    if not settings.lock:
        return settings
    kind, sections = kind_of(node, settings), settings.lock.sections
    section = Section(**{key: sections.get(kind, {}).get(key, {}) for key in ("components", "downloads", "packages")})
    disputed = {
        name: rows
        for name, locked in section.components.items()
        if name in settings.requests and (rows := disagreements(settings.requests[name], locked))
    }
    recipes = settings.catalog.recipes
    unknown = {
        n: o["origin"] for n, o in section.components.items() if n in recipes and o["origin"] not in recipes[n].origins
    }
    if settings.lock.may_be_new:
        kept = {name: locked for name, locked in section.components.items() if name not in {*disputed, *unknown}}
        return replace(settings, locked=replace(section, components=kept))
    if kind not in sections:
        listed = "".join(f"\n  {other}" for other in sections) or " none"
        problems.add(f"{node.host} is\n  {kind}\nand the lock has only:{listed}\n{_fix(settings)}")
    if settings.update:
        problems.add(f"railyard_update cannot move what {settings.lock.path} holds.\nGive it to the playbook lock.")
    for name, origin in unknown.items():
        problems.add(f"The lock has {name} from {origin}, and its recipe has no such origin.\n{_fix(settings)}")
    for name, rows in disputed.items():
        found = (f"railyard_{name}_{key} is {asked}, and the lock has {held}." for key, asked, held in rows)
        problems.add("\n".join([*found, _fix(settings)]))
    return replace(settings, locked=replace(section, binding=True))


def disagreements(request: Request, locked: Json) -> list[tuple[str, str, str]]:
    """Each is the option, what is asked, and what is locked. A path's content shows in its download."""
    version, source = locked.get("version"), request.source and not is_local(request.source) and public(request.source)
    fits = not (request.version and version) or in_series(str(version), request.version)
    # What is there may tell only its series.
    fits = fits or (locked["origin"] == "existing" and in_series(str(request.version), str(version)))
    rows = [
        ("enabled", "false", f"it at {version or 'some version'}", request.enabled is not False),
        ("version", request.version, version, fits),
        ("origin", request.origin, locked["origin"], request.origin in (None, locked["origin"])),
        ("source", source, locked.get("source", "no source of its own"), not source or source == locked.get("source")),
        ("sha256", request.sha256, locked.get("sha256", "none"), request.sha256 in (None, locked.get("sha256"))),
    ]
    return [(key, str(asked), str(held)) for key, asked, held, agrees in rows if not agrees]


def check_lock(steps: dict[str, Step], settings: Settings, by_role: bool, problems: Problems) -> None:
    """A plan under a lock has the lock's components, and no download but the lock's."""
    section = settings.locked
    if not section.binding:
        return
    for name, step in steps.items():
        if name not in section.components:
            problems.add(f"The variables ask for {name}, and the lock does not have it.\n{_fix(settings)}")
            continue
        for source in (source for source in step.sources if not section.record_of(source)):
            held = [_describe(one) for one in section.downloads.values() if one["component"] == name]
            problems.add(
                f"{name} needs {_describe(source)},\nand the lock has {'; '.join(held) or 'no download for it'}.\n"
                f"{_fix(settings)}"
            )
    for name in [] if by_role else sorted(section.components.keys() - steps.keys()):
        problems.add(f"The lock has {name}, and the variables do not ask for it.\n{_fix(settings)}")


def lock_warnings(steps: dict[str, Step], missing: list[str], settings: Settings) -> list[str]:
    """What a lock records and cannot choose: the kernel, and what someone else installed."""
    section = settings.locked
    if settings.mirror_dir and not (
        settings.mirror or settings.offline or (settings.lock and settings.lock.may_be_new)
    ):
        return [f"{settings.mirror_dir} is not used. Set railyard_offline: true to install from it."]
    if not section.binding:
        return []
    versions = ((name, step.version, section.components[name].get("version")) for name, step in steps.items())
    warnings = [
        f"The lock was made with {name} {held}, and this node has {found}."
        for name, found, held in versions
        if found and held and not in_series(held, found) and not in_series(found, held)
    ]
    if unlocked := [name for name in missing if name not in section.packages]:
        warnings.append(f"The lock has no version for the packages {' '.join(unlocked)}. Run the playbook lock here.")
    return warnings


def _describe(source: Json) -> str:
    if source.get("requirements") is not None:
        return f"the Python packages {', '.join(sorted(source['requirements'])) or '(none)'}"
    digests = [source["sha256"]] if source.get("sha256") else list(source.get("files", {}).values())
    place = None if source.get("local") else source.get("url")
    return (place or source["what"]) + (f" with the SHA-256 {digests[0]}" if len(digests) == 1 else "")


def _fix(settings: Settings) -> str:
    return f"Change the variables, or run the playbook lock to bring {settings.lock and settings.lock.path} in line."
