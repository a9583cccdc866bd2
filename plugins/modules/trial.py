#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: trial
short_description: Note on a node that its upgrade is not yet verified
description:
  - The note outlives the controller, so that a later run verifies the node, and knows which generation to put back.
  - It is no change to the node, and is never reported as one.
extends_documentation_fragment:
  - railyard.gpu.common
  - railyard.gpu.common.prefix
options:
  stack:
    description: The name of the stack.
    type: str
    default: default
  state:
    description: Whether to read the note, to write it before the first change, or to take it away.
    type: str
    choices: [seen, begun, ended]
    default: seen
  disruptive:
    description: Whether the change is one that needs a drain.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: See whether an upgrade was left unfinished
  railyard.gpu.trial:
  register: found
"""

RETURN = r"""
trial:
  description: The C(earlier) generation, and whether the change was C(disruptive). Null if there is no note.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.layout import DEFAULT_STACK, Layout
from ..module_utils._base.module import PREFIX_OPTION, respond
from ..module_utils._base.records import Json
from ..module_utils._store.trials import begin_trial, read_trial, trial_path

OPTIONS = {
    **PREFIX_OPTION,
    "stack": {"type": "str", "default": DEFAULT_STACK},
    "state": {"type": "str", "choices": ["seen", "begun", "ended"], "default": "seen"},
    "disruptive": {"type": "bool", "default": False},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    params = module.params
    place = (Layout(params["prefix"]), params["stack"])

    def act() -> Json:
        if params["state"] == "seen" or module.check_mode:
            return {"trial": read_trial(*place)}
        if params["state"] == "begun":
            return {"trial": begin_trial(*place, params["disruptive"])}
        trial_path(*place).unlink(missing_ok=True)
        return {"trial": None}

    respond(module, act)


if __name__ == "__main__":
    main()
