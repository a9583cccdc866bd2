"""What every module that changes a node shares: its options, the lease, and errors without tracebacks."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable

from ansible.module_utils.basic import AnsibleModule

from .._store import lease
from . import network
from .detach import Work, run_detached
from .errors import RailyardError, explain
from .job import Job
from .layout import DEFAULT_PREFIX, Layout
from .records import Json

PREFIX_OPTION: Json = {"prefix": {"type": "path", "default": DEFAULT_PREFIX}}
JOB_OPTIONS: Json = {
    **PREFIX_OPTION,
    "run": {"type": "str"},
    "job": {"type": "str"},
    "wait": {"type": "float"},
    "network": {"type": "dict", "default": {}, "no_log": True},
}


def respond(module: AnsibleModule, act: Callable[[], Json]) -> None:
    os.umask(0o022)
    try:
        result = act()
    except (RailyardError, OSError) as error:
        module.fail_json(msg=explain(error))
    module.exit_json(**result)


def respond_with_job(module: AnsibleModule, differences: Callable[[], list[str]], work: Work) -> None:
    """Do `work` in a detached job. The differences behind `changed` and the diff are taken once, before it."""
    params = module.params
    layout = Layout(params["prefix"])

    def describe() -> Json:
        lines = differences()
        return {"changed": bool(lines), "diff": {"before": "", "after": "".join(f"{line}\n" for line in lines)}}

    def carry_out(job: Job) -> Json:
        with network.applied(layout, params.get("network") or {}) as notes:
            result = {**describe(), **work(job)}
        return {**result, "notes": [*result.get("notes", []), *notes]} if notes else result

    def act() -> Json:
        if module.check_mode:
            return {**describe(), "finished": True}
        lease.renew(layout, params["run"])
        wait = float("inf") if params["wait"] is None else params["wait"]
        return run_detached(layout, params["job"] or uuid.uuid4().hex, carry_out, wait)

    respond(module, act)
