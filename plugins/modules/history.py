#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: history
short_description: List the generations of a node's stacks
description:
  - Shows those of one stack, and writes those of all to C(<host>.generations.json). Changes nothing on the node.
extends_documentation_fragment:
  - railyard.gpu.common
  - railyard.gpu.common.prefix
options:
  stack:
    description: The stack whose generations are checked for damage. The action plugin sets it from the variable.
    type: str
    default: default
  deep:
    description: Hash every file, and not only those whose time differs. The action plugin sets it from the variable.
    type: bool
    default: false
  users_of:
    description: Also find the processes that use the stack, or anything in the prefix.
    type: str
    choices: [stack, everything]
"""

EXAMPLES = r"""
- name: Show the generations
  railyard.gpu.history:
"""

RETURN = r"""
stacks:
  description: The generations of each stack, as in the file.
  type: dict
  returned: success
found:
  description: Whether the node has anything of this prefix.
  type: bool
  returned: success
work:
  description: The C(prefix), C(system_changes) and C(become) for the tasks that change the node.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.layout import DEFAULT_STACK, Layout
from ..module_utils._base.module import PREFIX_OPTION, respond
from ..module_utils._base.records import Json
from ..module_utils._history.survey import survey, survey_users

OPTIONS = {
    **PREFIX_OPTION,
    "stack": {"type": "str", "default": DEFAULT_STACK},
    "deep": {"type": "bool", "default": False},
    "users_of": {"type": "str", "choices": ["stack", "everything"]},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    layout, stack, users_of = Layout(module.params["prefix"]), module.params["stack"], module.params["users_of"]

    def act() -> Json:
        users = {"users": survey_users(layout, stack if users_of == "stack" else None)} if users_of else {}
        return {"survey": {**survey(layout, stack, module.params["deep"]), **users}}

    respond(module, act)


if __name__ == "__main__":
    main()
