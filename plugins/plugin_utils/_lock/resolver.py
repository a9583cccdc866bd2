"""Fixes on one node all that only the network knows. It activates nothing, and installs no driver or toolkit."""

from __future__ import annotations

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from ...module_utils._system.sets import TOOLS
from .._catalog.recipe import PYTHON, UV, VENV
from .._planner.plan import Plan, make_plan
from .._planner.python import layers
from .._planner.settings import Settings
from .._planner.sources import is_on_node
from .._planner.step import Step, with_needs
from .._planner.system_work import resolution_work, uses_download
from .._planner.work import DOWNLOAD_TOOLS
from .._run.action import RailyardAction, plain
from .._run.downloads import download
from .._run.package_jobs import follow_package_job
from .._workload.image import lock_workload
from .images import lock_images
from .section import found_at, section_of


class Resolver:
    def __init__(self, action: RailyardAction, settings: Settings) -> None:
        self._action, self._settings = action, settings
        self._fetched: set[str] = set()
        self._origins: dict[str, str] = {}
        self._packages: Json | None = None

    def resolve(self) -> tuple[Json, Json]:
        """The node's section of the lock, and its images."""
        while True:
            plan = make_plan(self._action.host, self._action.probe(self._settings), self._settings, [], self._origins)
            self._origins = plan.work["kept"]["origins"]
            if not (self._download(plan) or self._resolve_packages(plan) or self._stage(plan)):
                break
        section = section_of(plan, self._packages or {})
        return section, {**lock_images(plan), **lock_workload(self._action, plan)}

    def _download(self, plan: Plan) -> bool:
        due = [
            (step, source)
            for step in plan.steps
            for source in step.sources
            if source["id"] not in self._fetched and not source.get("waits") and _is_due(step, source, plan)
        ]
        if due:
            tools = [name for step, _ in due for name in step.choice.tools(plan.node) if name in DOWNLOAD_TOOLS]
            self._install(plan, tools)
            # A record that is there is enforced, and made anew.
            sources = [{**source, "refresh": self._settings.run} for _, source in due]
            download(self._action, {"prefix": plan.work["prefix"], "sources": sources})
            self._fetched.update(source["id"] for source in sources)
        return bool(due)

    def _resolve_packages(self, plan: Plan) -> bool:
        """Returns whether that made a version exact, and so calls for another plan."""
        if self._packages is not None:
            return False
        if not self._settings.system_changes:
            self._packages = {}
            return False
        locked, planned = plan.settings.locked.components, {step.choice.name: step.version for step in plan.steps}
        was_locked = plan.settings.locked.packages
        newer = [name for name in planned if name in plan.settings.newer or (was_locked and name not in locked)]
        newer += [TOOLS] * (plan.settings.catalog.recipes.keys() <= set(plan.settings.newer))
        result = plain(self._system(plan, {**resolution_work(plan), "state": "resolved", "newer": newer}))
        for note in result.get("notes", []):
            self._action.say(f"Warning: {note}")
        self._packages = result["packages"]
        exact = {name: version for name, version in result["versions"].items() if name in planned}
        if all(planned[name] == version for name, version in exact.items()) or self._settings.decided:
            return False
        self._settings = self._settings.continuing({"origins": self._origins, "versions": exact})
        self._packages = None
        return True

    def _stage(self, plan: Plan) -> bool:
        """Wheels are chosen by the stack's own Python, and an environment is resolved around what is built."""
        waiting = {source["name"] for source in plan.sources if not source["recorded"]}
        if not waiting:
            return False
        steps = {step.choice.name: step for step in plan.steps}
        members = [step.choice.name for step in layers(steps)] if waiting == {VENV} else []
        needed = with_needs({PYTHON, UV, *members}, steps)
        entries = [entry for entry in plan.work["entries"] if entry["name"] in {step.choice.name for step in needed}]
        packaged = [
            s.choice.name for s in needed if not s.choice.offer.origin.builder and plan.node.missing(s.packages)
        ]
        if packaged or not entries:
            raise RailyardError(
                f"The downloads of {', '.join(sorted(waiting))} can only be chosen on a node that has "
                f"{', '.join(packaged) or 'the stack'}.\nRun site on {plan.node.host} with no railyard_lock, then lock."
            )
        building = [steps[entry["name"]] for entry in entries]
        self._install(plan, [name for step in building for name in [*step.packages, *step.choice.tools(plan.node)]])
        place = {"prefix": plan.work["prefix"]}
        download(self._action, {**place, "sources": [source for step in building for source in step.sources]})
        self._action.follow("store_entry", {**place, "entries": entries})
        return True

    def _install(self, plan: Plan, tools: list[str]) -> None:
        if missing := plan.node.missing(sorted(set(tools))):
            self._action.say(f"installing what it takes to resolve: {' '.join(missing)}")
            for state in ("staged", "present"):
                self._system(plan, {"tools": missing, "state": state})

    def _system(self, plan: Plan, args: Json) -> Json:
        place = {"prefix": plan.work["prefix"], "locked": plan.settings.locked_packages}
        return follow_package_job(self._action, self._settings, "system", {**place, **args})


def _is_due(step: Step, source: Json, plan: Plan) -> bool:
    if not source["recorded"]:
        return True
    if source["recorded"].get("kind") == "distro":
        return not found_at(source, plan)
    # Its packages are read from the file itself.
    return uses_download(step) and not is_on_node(source, plan.node)
