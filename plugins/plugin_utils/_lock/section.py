"""A resolved plan as a section of the lock."""

from __future__ import annotations

from ...module_utils._base.records import Json
from .._planner.entries import asked_options
from .._planner.locations import is_local
from .._planner.plan import Plan
from .._planner.step import Step

# Where it came from, and what the mirror needs to fetch it again.
_OF_SOURCE = ("what", "model", "reference")
_OF_RECORD = ("kind", "version", "url", "commit", "submodules", "pins", "package")


def section_of(plan: Plan, packages: Json) -> Json:
    return {
        "components": {step.choice.name: _component(step) for step in plan.steps},
        "downloads": {source["id"]: _download(source, plan) for source in plan.sources},
        "packages": packages,
    }


def found_at(source: Json, plan: Plan) -> str | None:
    """Where the distribution's mirror had a source package's tarball."""
    records = [plan.node.state["sources"].get(source["id"]), plan.settings.locked.record_of(source)]
    same = (record for record in records if record and record["files"] == source["recorded"]["files"])
    return next((record["found_at"] for record in same if record.get("found_at")), None)


def _component(step: Step) -> Json:
    offer = step.choice.offer
    asked = {key: value for key, value in asked_options(step.choice).items() if key in ("source", "sha256")}
    locked = {"origin": offer.origin.name, "version": step.version, **asked}
    # A path means nothing on another controller. Its content is among the downloads.
    return {key: value for key, value in locked.items() if value and not (key == "source" and is_local(value))}


def _download(source: Json, plan: Plan) -> Json:
    record = {"kind": source["kind"], **source["recorded"]}
    # The same file may first have come from a place that the variables no longer name.
    if record["kind"] == source["kind"] == "url" and not source.get("local"):
        record["url"] = source["url"]
    elif source.get("local"):
        record.update(kind="local", url=None)
    locked = {
        "component": source["name"],
        **{key: source.get(key) for key in _OF_SOURCE},
        **{key: record.get(key) for key in _OF_RECORD},
        "files": {file["name"]: file["sha256"] for file in record["files"]},
        "requirements": sorted(source["requirements"]) if "requirements" in source else None,
        "source_package": source.get("package"),
        "found_at": found_at(source, plan),
    }
    return {key: value for key, value in locked.items() if value is not None}
