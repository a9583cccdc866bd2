#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: remove
short_description: Remove old generations, a stack, or all of Railyard's files
description:
  - Leaves every file that is not Railyard's. It does not touch system sets, which M(railyard.gpu.system) takes away.
  - A stack or everything goes whatever uses it. The playbook C(railyard.gpu.remove) looks at the processes first.
extends_documentation_fragment:
  - railyard.gpu.common
  - railyard.gpu.common.prefix
  - railyard.gpu.common.job
options:
  scope:
    description:
      - V(unused) collects what no kept generation and no process refers to.
      - V(stack) removes one stack, with the entries and downloads that no other has.
      - V(everything) removes all files, once the system sets have gone.
      - V(python) removes the Python that Railyard brought to the node, through the shell. It follows V(everything).
    type: str
    choices: [unused, stack, everything, python]
    required: true
  stack:
    description: The name of the stack.
    type: str
    default: default
  keep:
    description: How many generations of each stack stay. With V(0), all do.
    type: int
    default: 0
  staged:
    description: Also collect the entries and downloads that no generation has held.
    type: bool
    default: false
  unseen:
    description: Collect even where processes cannot be seen.
    type: bool
    default: false
  system_changes:
    description: With V(false), nothing outside the prefix is removed. The action plugin sets it from the variable.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Keep two generations of each stack
  railyard.gpu.remove:
    scope: unused
    keep: 2
"""

RETURN = r"""
finished:
  description: False if O(wait) ran out first. Call again with the same O(job).
  type: bool
  returned: success
lines:
  description: What was collected, and what stays and why.
  type: list
  elements: str
  returned: when finished, outside check mode
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.job import Job
from ..module_utils._base.layout import DEFAULT_STACK, Layout
from ..module_utils._base.module import JOB_OPTIONS, respond_with_job
from ..module_utils._base.records import Json
from ..module_utils._history import removal
from ..module_utils._history.collection import Collector
from ..module_utils._history.remains import remains, remove_remains
from ..module_utils._history.side_effects import undo_side_effects

OPTIONS = {
    **JOB_OPTIONS,
    "scope": {"type": "str", "choices": ["unused", "stack", "everything", "python"], "required": True},
    "stack": {"type": "str", "default": DEFAULT_STACK},
    "keep": {"type": "int", "default": 0},
    "staged": {"type": "bool", "default": False},
    "unseen": {"type": "bool", "default": False},
    "system_changes": {"type": "bool", "default": True},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    params = module.params
    layout, scope, system_changes = Layout(params["prefix"]), params["scope"], params["system_changes"]
    policy = (params["keep"], params["unseen"], params["staged"])
    if scope == "python":
        module.fail_json(msg="Only the action plugin can remove the Python that modules run on.")

    def describe() -> list[str]:
        if scope == "stack":
            return removal.stack_differences(layout, params["stack"], system_changes)
        if scope == "everything":
            unrecorded = [f"remove {path}" for path in remains(layout)] if system_changes else []
            return unrecorded + removal.all_differences(layout, system_changes)
        return Collector(layout).old(*policy).lines

    def work(job: Job) -> Json:
        if scope == "stack":
            removal.remove_stack(job, layout, params["stack"], system_changes)
            return {"lines": []}
        if scope == "everything":
            if system_changes:
                remove_remains(job, layout)
                undo_side_effects(job, layout)
            return {"lines": removal.remove_all(job, layout, system_changes)}
        collector = Collector(layout)
        garbage = collector.old(*policy)
        collector.remove(garbage, params["staged"])
        return {"lines": garbage.summary or ["Nothing was there to collect."]}

    respond_with_job(module, describe, work)


if __name__ == "__main__":
    main()
