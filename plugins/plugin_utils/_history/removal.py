"""Decides what railyard_remove takes from a node, and refuses what would break the rest."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.layout import DEFAULT_STACK
from ...module_utils._base.records import Json
from ...module_utils._history.system_record import component_of, stack_of
from .._catalog.recipe import APPLICATION
from .._planner import spelling
from .._planner.settings import Settings
from .listing import numbered, parts_of
from .variables import collection_options

EVERYTHING, STACK, OLD, STAGED = "everything", "stack", "old_generations", "staged"
_SCOPES = (EVERYTHING, STACK, OLD, STAGED)
_WHOLE = {"keep": 0, "staged": False, "unseen": False}
_USAGE = (
    f"Set railyard_remove to the names of components, or to {STACK} (that of railyard_stack), {OLD}, {STAGED} "
    f"or {EVERYTHING}. Nothing was changed."
)


@dataclass(frozen=True)
class Scope:
    words: set[str]
    components: list[str]

    @property
    def is_everything(self) -> bool:
        return EVERYTHING in self.words


def read_scope(settings: Settings, survey: Json | None) -> Scope:
    """A component that the node has counts as known, whatever the inventory defines today."""
    if not settings.history.get("remove"):
        raise RailyardError(f"remove needs to be told what to take away.\n{_USAGE}")
    generations = [one for stack in (survey or {}).get("stacks", {}).values() for one in stack["generations"]]
    on_node = [
        *(name for one in generations for name in parts_of(one)),
        *map(component_of, (survey or {}).get("sets", {})),
    ]
    known = dict.fromkeys([*_SCOPES, *settings.catalog.recipes, *on_node])
    names = []
    for word in settings.history["remove"]:
        try:
            names.append(spelling.choice("railyard_remove", word, known))
        except RailyardError:
            raise RailyardError(
                f"railyard_remove has '{word}', which is unknown.{spelling.suggestion(word, known)}\n{_USAGE}"
            ) from None
    scope = Scope({*names} & {*_SCOPES}, [name for name in dict.fromkeys(names) if name not in _SCOPES])
    if scope.words & {EVERYTHING, STACK} and len(set(names)) > 1:
        raise RailyardError(
            f"railyard_remove has {' and '.join(names)}. {EVERYTHING} and {STACK} stand alone: "
            "a stack's name goes into railyard_stack. Nothing was changed."
        )
    if OLD in scope.words and not collection_options(settings.history)["keep"]:
        raise RailyardError(f"railyard_keep_generations is all, so {OLD} would remove none. Set it to a number.")
    return scope


def plan_removal(host: str, scope: Scope, survey: Json, settings: Settings) -> Json:
    """`lines` say what happens, and the rest is for the tasks."""
    work: Json = {"dropped": [], "dropped_after": [], "content": {}, "absent": False, "files": {}, "lines": []}
    work.update(last_step=scope.is_everything, has_outlook=bool(scope.components))
    if scope.is_everything:
        leaving = list(survey["sets"])
        work.update(absent=settings.system_changes, files={**_WHOLE, "scope": EVERYTHING})
        work["lines"] = [f"everything of Railyard's in and from {settings.prefix} goes"]
    elif STACK in scope.words:
        leaving = [name for name in survey["sets"] if stack_of(name) == settings.stack]
        work.update(dropped=leaving, files={**_WHOLE, "scope": STACK}, lines=_stack_lines(survey, settings))
    else:
        work.update(_plan_components(host, scope.components, survey, settings))
        leaving = work["dropped"] + work["dropped_after"]
        if scope.words:
            options = collection_options(settings.history)
            options["keep"] *= OLD in scope.words
            work["files"] = {"scope": "unused", "staged": STAGED in scope.words, **options}
    packages = {p for name in leaving for p in survey["sets"][name]["packages"]}
    packages |= set(survey["installed"] if scope.is_everything else [])
    if (leaving or packages) and not settings.system_changes:
        raise RailyardError(
            f"This would remove packages or system files of {host}, and railyard_system_changes is false.\n"
            "Set it to true, and run as a user who can become root."
        )
    work["lines"] += _in_use(host, scope, survey["users"], packages, settings)
    work["lines"] += _what_stays([survey["sets"][name]["spec"] for name in leaving])
    return work


def _stack_lines(survey: Json, settings: Settings) -> list[str]:
    if settings.stack not in survey["stacks"]:
        return [f"there is no stack {settings.stack}; the node has: {', '.join(survey['stacks']) or 'none'}"]
    shared = [name for name in survey["sets"] if not stack_of(name)]
    lines = [f"the stack {settings.stack} goes, with all its generations"]
    lines += [f"These are node-wide, and stay: {', '.join(shared)}."] * bool(shared)
    return lines + ["Compilers and other packages for builds stay until everything goes."] * bool(survey["installed"])


def _plan_components(host: str, names: list[str], survey: Json, settings: Settings) -> Json:
    current = {name: numbered(stack, stack["current"]) for name, stack in survey["stacks"].items()}
    own = current.get(settings.stack)
    parts = parts_of(own)
    sets = [name for name in survey["sets"] if component_of(name) in names and stack_of(name) in (None, settings.stack)]
    present = [name for name in names if name in parts or name in map(component_of, sets)]
    for name in present:
        if name in sets and settings.stack != DEFAULT_STACK and DEFAULT_STACK in current:
            raise RailyardError(
                f"{name} is node-wide, so only the default stack can give it up. Remove railyard_stack."
            )
        if users := _users(name, names, current, survey, settings):
            raise RailyardError(
                f"{name} cannot be removed from {host}, because it is needed by {', '.join(users)}.\n"
                "Add those of this stack to railyard_remove, or have site build them without it. Nothing was changed."
            )
    lines = [f"{', '.join(present)} {'goes' if len(present) == 1 else 'go'}"] * bool(present)
    lines += [f"{name} is not in the stack {settings.stack}" for name in names if name not in present]
    if any(parts.get(name, {}).get("entry") for name in present):
        lines.append("Earlier generations keep its store entry, for a rollback, until they are collected.")
    lines += [
        f"Railyard did not install {name}, so its files stay."
        for name in present
        if parts.get(name, {}).get("origin") == "existing"
    ]
    return {
        "dropped": [name for name in sets if not stack_of(name)],
        "dropped_after": [name for name in sets if stack_of(name)],
        "content": _without(own["content"], names) if own and parts.keys() & names else {},
        "lines": lines,
    }


def _users(name: str, leaving: list[str], current: Json, survey: Json, settings: Settings) -> list[str]:
    """A node-wide component serves every stack."""
    recipes = settings.catalog.recipes

    def needs(user: Json) -> set[str | None]:
        found = {*survey["needs"].get(user.get("entry"), []), user.get("follows"), *user.get("built_against", [])}
        if (recipe := recipes.get(user["name"])) and (origin := recipe.origins.get(user.get("origin", ""))):
            proven = {proof.get("feature") for proof in user.get("proofs", [])}
            features = {feature: row for feature, row in recipe.features.items() if feature in proven}
            found |= replace(recipe, origins={origin.name: origin}, features=features).possible_needs
        return found

    is_node_wide = name in survey["sets"]
    candidates = [(stack_of(receipt), one["spec"]) for receipt, one in survey["sets"].items()]
    candidates += [(stack, part) for stack, generation in current.items() for part in parts_of(generation).values()]
    users = []
    for stack, user in candidates:
        # Every stack lists the node-wide components that it was planned with.
        is_here = stack in (None, settings.stack) or user["name"] in survey["sets"]
        is_counted = user["name"] not in leaving if is_here else is_node_wide
        if is_counted and (is_node_wide or stack == settings.stack) and name in needs(user):
            users.append(user["name"] if is_here else f"{user['name']} of the stack {stack}")
    return list(dict.fromkeys(users))


def _without(content: Json, names: list[str]) -> Json:
    """The variables that were set for the fabric stay until the next site works them out anew."""
    parts = {part["name"]: part for part in content["components"]}
    content = {**content, "components": [part for name, part in parts.items() if name not in names]}
    if APPLICATION in names and APPLICATION in parts:
        given = parts[APPLICATION]["options"].get("options", {}).get("environment", [])
        content.update(run={}, settings=[setting for setting in content["settings"] if setting not in given])
    return content


def _in_use(host: str, scope: Scope, users: Json, packages: set[str], settings: Settings) -> list[str]:
    mapping = list(dict.fromkeys(process for name in packages for process in users["packages"].get(name, [])))
    names = ", ".join(sorted(packages & users["packages"].keys()))
    lines = [f"Warning: {_some(mapping)} use files of {names}. Restart them if those packages go."] * bool(mapping)
    if not scope.words & {EVERYTHING, STACK}:
        return lines
    if users["python"]:
        raise RailyardError(
            f"Ansible runs on {users['python']}, which this would remove from {host}.\n"
            "Set ansible_python_interpreter to the system's Python. Nothing was changed."
        )
    if users["holding"] and not settings.history.get("remove_in_use"):
        raise RailyardError(
            f"These processes of {host} use files that would go: {_some(users['holding'])}.\n"
            "End them, or set railyard_remove_in_use: true. Nothing was changed."
        )
    lines += [f"Warning: {_some(users['holding'])} lose files that they use."] * bool(users["holding"])
    lines += [f"Warning: {_some(users['naming'])} entered a stack that goes."] * bool(users["naming"])
    return lines + [f"Warning: other processes may lose files too, because {users['unseen']}."] * bool(users["unseen"])


def _what_stays(specs: list[Json]) -> list[str]:
    def names(*keys: str) -> str:
        return ", ".join(spec["name"] for spec in specs if any(map(spec.get, keys)))

    accounts = sorted({name for spec in specs for name in [spec.get("user"), *spec.get("groups", [])] if name})
    lines = {
        f"The accounts and groups {', '.join(accounts)} stay, because they may own files.": accounts,
        **{f"{spec['workdir']} stays, with what was written there.": True for spec in specs if spec.get("workdir")},
        f"What the commands of {names('commands')} changed in other programs' settings stays.": names("commands"),
        "Loaded modules, kernel arguments and kernel settings stay in effect until a reboot.": names("running"),
    }
    return [line for line, applies in lines.items() if applies]


def _some(processes: list[str]) -> str:
    return ", ".join(processes[:10]) + f" and {len(processes) - 10} more" * (len(processes) > 10)
