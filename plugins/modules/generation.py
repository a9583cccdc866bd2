#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: generation
short_description: Switch a stack to a new generation
description:
  - Links the components into a new generation, checks them together, and only then moves C(current) to it.
  - Writes the file to source and, for the node's default stack, the files for login shells and the loader.
  - Records the node's system sets with it, for a rollback, and then collects old generations that nothing uses.
extends_documentation_fragment:
  - railyard.gpu.common
  - railyard.gpu.common.prefix
  - railyard.gpu.common.job
options:
  stack:
    description: The name of the stack.
    type: str
    default: default
  content:
    description: The components, as M(railyard.gpu.plan) describes them.
    type: dict
    required: true
  checker:
    description: The C(railyard-check) to install with it, as M(railyard.gpu.plan) describes it.
    type: dict
    default: {}
  keep:
    description:
      - After a new generation, collect all but this many of each stack. With V(0), all stay.
      - The action plugin sets it from C(railyard_keep_generations).
    type: int
    default: 0
  unseen:
    description: Collect even where processes cannot be seen. The action plugin sets it from C(railyard_collect_unseen).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Activate the planned stack
  railyard.gpu.generation:
    content: "{{ planned.work.content }}"
"""

RETURN = r"""
finished:
  description: False if O(wait) ran out first. Call again with the same O(job).
  type: bool
  returned: success
generation:
  description: The directory of the current generation.
  type: str
  returned: when finished, outside check mode
environment_file:
  description: The file to source.
  type: str
  returned: when finished, outside check mode
collection:
  description: What was collected, and why an old generation stays.
  type: list
  elements: str
  returned: after a new generation
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.job import Job
from ..module_utils._base.layout import DEFAULT_STACK, Layout
from ..module_utils._base.module import JOB_OPTIONS, respond_with_job
from ..module_utils._base.records import Json
from ..module_utils._history.collection import collect_after_activation
from ..module_utils._history.system_record import complete_records, sets_of
from ..module_utils._store.checker import checker_differences, install_checker
from ..module_utils._store.generations import activate, differences

OPTIONS = {
    **JOB_OPTIONS,
    "stack": {"type": "str", "default": DEFAULT_STACK},
    "content": {"type": "dict", "required": True},
    "checker": {"type": "dict", "default": {}},
    "keep": {"type": "int", "default": 0},
    "unseen": {"type": "bool", "default": False},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    place = (Layout(module.params["prefix"]), module.params["stack"])
    content, checker = module.params["content"], module.params["checker"]

    def describe() -> list[str]:
        return differences(*place, content) + (checker_differences(*place, checker) if checker else [])

    def work(job: Job) -> Json:
        is_new = bool(differences(*place, content))
        result = activate(job, *place, content, sets=sets_of(*place, content) if is_new else None)
        if not is_new:
            complete_records(place[0])
        if checker:
            install_checker(job, *place, checker)
        if is_new and module.params["keep"]:
            result["collection"] = collect_after_activation(place[0], module.params["keep"], module.params["unseen"])
        return result

    respond_with_job(module, describe, work)


if __name__ == "__main__":
    main()
