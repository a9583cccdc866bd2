#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rollback
short_description: Switch a stack's libraries to an earlier generation
description:
  - Moves C(current), and with it the default modulefile. For the node's default stack it also updates the loader.
  - Refuses a generation whose files or store entries differ from their records. It downloads and builds nothing.
  - Leaves system packages as they are. The playbook C(railyard.gpu.rollback) restores those too.
extends_documentation_fragment:
  - railyard.gpu.common
  - railyard.gpu.common.prefix
  - railyard.gpu.common.job
options:
  stack:
    description: The name of the stack.
    type: str
    default: default
  generation:
    description: Its number.
    type: int
    required: true
  state:
    description:
      - V(current) switches to it.
      - V(chosen) only notes it, so that a rollback that is interrupted goes to the same generation when run again.
    type: str
    choices: [chosen, current]
    default: current
  way:
    description: The generations that were current before, latest first, if not those that the records name.
    type: list
    elements: int
  system_changes:
    description: With V(false), nothing outside the prefix is written. The action plugin sets it from the variable.
    type: bool
    default: true
  deep:
    description: Hash every file, and not only those whose time differs. The action plugin sets it from the variable.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Go back to the third generation
  railyard.gpu.rollback:
    generation: 3
"""

RETURN = r"""
finished:
  description: False if O(wait) ran out first. Call again with the same O(job).
  type: bool
  returned: success
generation:
  description: The directory of the generation.
  type: str
  returned: when finished, outside check mode
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.job import Job
from ..module_utils._base.layout import DEFAULT_STACK, Layout
from ..module_utils._base.module import JOB_OPTIONS, respond_with_job
from ..module_utils._base.records import Json
from ..module_utils._history.switch import note_rollback, switch, switch_differences

OPTIONS = {
    **JOB_OPTIONS,
    "stack": {"type": "str", "default": DEFAULT_STACK},
    "generation": {"type": "int", "required": True},
    "state": {"type": "str", "choices": ["chosen", "current"], "default": "current"},
    "way": {"type": "list", "elements": "int"},
    "system_changes": {"type": "bool", "default": True},
    "deep": {"type": "bool", "default": False},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    params = module.params
    layout, stack, number = Layout(params["prefix"]), params["stack"], params["generation"]
    switches = params["state"] == "current"

    def describe() -> list[str]:
        return switch_differences(layout, stack, number, params["system_changes"]) if switches else []

    def work(job: Job) -> Json:
        if switches:
            switch(job, layout, stack, number, params["system_changes"], params["deep"])
        else:
            note_rollback(layout, stack, number, params["way"])
        return {"generation": str(layout.generation(stack, number))}

    respond_with_job(module, describe, work)


if __name__ == "__main__":
    main()
