"""Plans identical nodes once, although each is planned in a fork of its own.

A shared plan is made from the very inputs that its key hashes: the settings, and evidence without what tells one such
node from the next. So it cannot depend on anything that the key leaves out.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json, file_sha256
from .._catalog.catalog import added_recipes
from .._lock.lock_file import Lock
from .._lock.offline import files_needed
from .._planner.plan import Plan, make_plan
from .._planner.settings import Settings
from .._rollout.live import live_work

_ANY_HOST = "<any host with this evidence>"
# More than the planner adds for compilers.
_SPARE_MB = 1024


@dataclass(frozen=True)
class Outcome:
    """What leaves the planner. Unlike a Plan, it holds no credentials."""

    document: Json
    work: Json
    live_work: Json | None  # the part that needs no drain, if that was asked for
    from_mirror: list[Json]  # the files that an offline run needs
    is_reused: bool = False

    @classmethod
    def of(cls, plan: Plan, live: bool) -> Outcome:
        return cls(plan.document, plan.work, live_work(plan) if live else None, files_needed(plan))


def plan_once(
    directory: Path,
    host: str,
    evidence: Json,
    settings: Settings,
    roles: list[str] | None = None,
    origins: dict[str, str] | None = None,
    live: bool = False,
) -> Outcome:
    """As make_plan. `directory` is one that the forks of a run share."""
    common = _common(evidence)
    if key := _key([_given(settings), roles, origins, live, common]):
        with open(directory / key, "a+", encoding="utf-8") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX)
            stream.seek(0)
            shared = _still_valid(stream.read(), host, settings)
            if not (is_reused := shared is not None):
                text = _make(common, settings, roles, origins, live)
                stream.truncate(0)
                stream.write(text)
                shared = _for_host(text, host)
        if shared and shared["plan"] and _has_room(evidence, shared["room_mb"]):
            return Outcome(**{**shared["plan"], "is_reused": is_reused})
    return Outcome.of(make_plan(host, evidence, settings, roles, origins), live)


def _common(evidence: Json) -> Json:
    """Of a boot, the planner needs to know only whether it is the current one."""
    boot, state = evidence["kernel"]["boot_id"], evidence["state"]
    system = {
        name: {**receipt, "boot_id": "current" if receipt["boot_id"] == boot else "earlier"}
        for name, receipt in state["system"].items()
    }
    return {
        **{key: value for key, value in evidence.items() if key != "health"},
        "kernel": {**evidence["kernel"], "boot_id": "current"},
        "space": dict.fromkeys(evidence["space"]),
        "state": {**state, "system": system},
    }


def _given(settings: Settings) -> Json:
    """The shipped recipes and the controller's files are the same for a whole run. _make notes the known sources."""
    return {
        **vars(settings),
        "catalog": added_recipes(settings.catalog),
        "local_file": None,
        "known_source": bool(settings.known_source),
    }


def _key(inputs: list[Any]) -> str | None:
    """None for a plan that cannot be shared."""
    try:
        text = json.dumps(inputs, default=_content)
    except TypeError:
        return None
    # A recipe of the inventory can put the host's name anywhere, even into an entry's key.
    return None if "{host}" in text else hashlib.sha256(text.encode()).hexdigest()


def _content(value: Any) -> Any:
    # An earlier play of the run may have written the lock.
    if isinstance(value, Lock):
        with contextlib.suppress(OSError):
            return [value.path, value.may_be_new, file_sha256(value.path)]
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    return os.fspath(value)


def _make(evidence: Json, settings: Settings, roles: list[str] | None, origins: Json | None, live: bool) -> str:
    answers: Json = {}

    def known_source(source_id: str) -> Json | None:
        if source_id not in answers:
            answers[source_id] = settings.known_source and settings.known_source(source_id)
        return answers[source_id]

    try:
        noting = replace(settings, known_source=settings.known_source and known_source)
        plan = make_plan(_ANY_HOST, evidence, noting, roles, origins)
    except RailyardError:
        # A refusal may quote the variables, and lists a lack of space with the rest. Each node gets its own.
        return json.dumps({"answers": answers, "plan": None})
    return json.dumps({"answers": answers, "plan": vars(Outcome.of(plan, live)), "room_mb": _room_mb(plan)})


def _still_valid(text: str, host: str, settings: Settings) -> Json | None:
    shared = _for_host(text, host)
    ask = settings.known_source
    is_stale = shared and ask and any(ask(source_id) != answer for source_id, answer in shared["answers"].items())
    return None if is_stale else shared


def _for_host(text: str, host: str) -> Json | None:
    """None before the first fork has written it, and if that was killed."""
    try:
        return dict(json.loads(text.replace(_ANY_HOST, json.dumps(host)[1:-1])))
    except ValueError:
        return None


def _room_mb(plan: Plan) -> int:
    """With this much free space the planner would not refuse. With less, it must look at the node itself."""
    growing = [step for step in plan.steps if step.builds or plan.node.missing(step.packages)]
    return sum(step.choice.disk_mb for step in growing) + _SPARE_MB if plan.work["pending"] else 0


def _has_room(evidence: Json, megabytes: int) -> bool:
    return all(place["free_mb"] >= megabytes for place in evidence["space"].values() if place)
