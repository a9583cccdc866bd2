"""Has a node find and pull the image of its workload, which under a lock is the locked one."""

from __future__ import annotations

import json
from dataclasses import replace

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from .._lock.lock_file import IMAGES
from .._planner.network import job_network
from .._planner.plan import Plan
from .._planner.settings import Settings
from .._run.action import RailyardAction, plain
from .container import survey_request
from .wishes import read_wishes, tag_search


def image_options(wishes: Json, hardware: Json, settings: Settings) -> Json:
    """Those of the module workload_image."""
    search, reference = tag_search(wishes, hardware), wishes["image"]
    if not (search or reference.tag or reference.digest):
        reference = reference.tagged("latest")
    if settings.lock and not reference.is_local and not reference.digest:
        locked = settings.lock.images.get(name := _name(wishes, hardware))
        if not settings.lock.may_be_new and not locked:
            raise RailyardError(
                f"The workload's image is {name}, and the lock has {', '.join(settings.lock.images) or 'no image'}.\n"
                f"Run the playbook lock to bring {settings.lock.path} in line."
            )
        if locked and not (settings.lock.may_be_new and IMAGES in settings.update):
            search, reference = None, replace(reference, tag=None, digest=locked["digest"])
    route = {key: value for key, value in settings.network.items() if key in ("proxy", "no_proxy", "ca_certificate")}
    return {
        "image": str(reference),
        "search": search,
        **{key: wishes[key] for key in ("pull", "mirror", "insecure_registries", "tries", "retry_wait")},
        "logins": packed(wishes["logins"]),
        "network": job_network(route),
    }


def lock_workload(action: RailyardAction, plan: Plan) -> Json:
    """A registry's tag tells its digest through the node's engine, which pulls the image for that."""
    settings, evidence = plan.settings, plan.node.evidence
    is_named = "workload_image" in settings.workload or any("image" in row for _, row in settings.profile.workload)
    if settings.for_image or not settings.lock or not is_named:
        return {}
    try:
        wishes = read_wishes(settings, evidence)
        if not wishes["image"] or wishes["image"].is_local or wishes["image"].digest:
            return {}
        name, options = _name(wishes, evidence["hardware"]), image_options(wishes, evidence["hardware"], settings)
        survey = action.call("workload_survey", {"prefix": settings.prefix, **survey_request(wishes)})["survey"]
    except RailyardError as error:
        action.say(f"Warning: the workload's image is not locked. Run lock again once it can start.\n{error}")
        return {}
    if "@" in options["image"]:
        return {name: settings.lock.images[name]}
    place = {"prefix": settings.prefix, "engine": survey["engine"]["name"], "pull": "always"}
    return {name: {"digest": plain(action.follow("workload_image", {**options, **place}))["image"]["digest"]}}


def _name(wishes: Json, hardware: Json) -> str:
    search = tag_search(wishes, hardware)
    return f"{wishes['image']}:{search['pattern']}" if search else str(wishes["image"])


def packed(secrets: Json) -> str | None:
    """Ansible blanks each no_log value wherever it occurs, and a short one would garble names and digests."""
    return json.dumps(secrets) if secrets else None
