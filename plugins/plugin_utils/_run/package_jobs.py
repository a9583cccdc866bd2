"""Runs a job that may install packages, with what a plan leaves out: credentials, the network and the mirror."""

from __future__ import annotations

from ...module_utils._base.records import Json
from ...module_utils._system.locked import file_of
from .._planner.network import for_packages, job_network
from .._planner.repositories import secret_urls
from .._planner.settings import Settings
from .action import RailyardAction


def follow_package_job(action: RailyardAction, settings: Settings, module: str, args: Json) -> Json:
    """Offline, the node first says which of the locked files it lacks, so that none is sent twice."""
    network = job_network(for_packages(settings.network))
    args = {"secret_urls": secret_urls(settings), "network": network, "offline": bool(settings.offline), **args}
    result = action.follow(module, args)
    if settings.offline and (lacking := result.get("lacking")):
        files = [file_of(entry) for name, entry in args["locked"].items() if name in lacking and entry.get("sha256")]
        return action.follow(module, {**args, "mirror": settings.offline.address(action, files)})
    return result
