"""Has Ansible pack the modules of later tasks while the earlier ones wait for the node.

Ansible packs a module at its first use in a run, which takes as long as a call, and keeps it under a lock.
"""

from __future__ import annotations

import os
import shutil

from ansible import constants

from ...module_utils._base.records import Json
from . import play_run
from .action import RailyardAction


def modules_for(work: Json) -> list[str]:
    """In the order of their use. The lease is taken too soon to gain anything."""
    needed = {
        "download": any(work["sources"].values()),
        "system": work["system"]["pending"],
        "store_entry": work["entries"] or work["unresolved"],
        "generation": work["activate"] or work["unresolved"] or work["checker"],
    }
    return [module for module, is_needed in needed.items() if is_needed]


def pack_ahead(action: RailyardAction, modules: list[str]) -> None:
    """Returns at once. Nothing depends on it: a task packs what it does not find."""
    claims, own = play_run.shared_directory("packed"), str(os.getpid())
    modules = [module for module in modules if play_run.claim(claims / module, own) == own]
    if not modules or action._task.delegate_to or os.fork():
        return
    try:
        # With an interpreter named, the node is not asked for one. What is kept does not depend on it.
        variables = {**action.task_vars, "ansible_python_interpreter": "/usr/bin/python3"}
        for module in modules:
            if claims.exists():
                action._configure_module(f"railyard.gpu.{module}", {}, variables)
    finally:
        try:
            # The run has ended meanwhile, and packing has made its directory again.
            if not claims.exists():
                shutil.rmtree(os.path.join(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache"))
                os.rmdir(constants.DEFAULT_LOCAL_TMP)
        finally:
            os._exit(0)
