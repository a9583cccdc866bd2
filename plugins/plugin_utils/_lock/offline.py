"""Before an offline run changes a node: all that it would miss."""

from __future__ import annotations

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from .._planner.plan import Plan
from .._planner.sources import is_on_node
from .._planner.system_work import packages_needed
from .._run.action import RailyardAction
from .mirror import Mirror


def files_needed(plan: Plan) -> list[Json]:
    """A package that the lock lacks has no `sha256`."""
    if not plan.settings.offline or not plan.work["pending"]:
        return []
    due = {source["id"] for sources in plan.work["sources"].values() for source in sources}
    sources = [source for step in plan.steps for source in step.sources if step.builds or source["id"] in due]
    sources = [source for source in sources if not source.get("local") and not is_on_node(source, plan.node)]
    packages, unlocked = packages_needed(plan)
    return [
        *({**file, "of": source["what"]} for source in sources for file in source["recorded"]["files"]),
        *({**file, "of": "a system package"} for file in packages),
        *({"name": name, "of": "a system package that is not in the lock"} for name in unlocked),
    ]


def refuse_if_incomplete(action: RailyardAction, mirror: Mirror, files: list[Json]) -> None:
    unlocked = [file for file in files if "sha256" not in file]
    if missing := mirror.missing(action, [file for file in files if "sha256" in file]) + unlocked:
        listed = "".join(f"\n  {file['name']} ({file['of']})" for file in missing)
        playbooks = "playbooks lock, on a node like this one, and mirror" if unlocked else "playbook mirror"
        raise RailyardError(
            f"The mirror {mirror} lacks these files, so {action.host} was not changed:{listed}\n"
            f"Run the {playbooks} where there is a network, and bring the directory over."
        )
