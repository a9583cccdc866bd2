#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: history_plan
short_description: Decide what a rollback or a removal does, and judge the result
description:
  - Reads the node's generations and the C(railyard_) variables, says what will happen, and refuses what cannot.
  - Changes nothing on the node.
extends_documentation_fragment:
  - railyard.gpu.common
options:
  purpose:
    description:
      - V(rollback) and V(remove) decide the work of those playbooks.
      - V(reboot) finds the reasons for a reboot that is due and allowed.
      - V(outcome) runs the checks, and says what the next C(site) will change.
    type: str
    choices: [rollback, remove, reboot, outcome]
    required: true
  prefix:
    description: Where M(railyard.gpu.history) found a prefix that starts with a tilde.
    type: str
  found:
    description: What M(railyard.gpu.history) returned. With V(false), only the variables are judged.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Decide where a rollback goes
  railyard.gpu.history_plan:
    purpose: rollback
"""

RETURN = r"""
work:
  description: The arguments of the tasks that follow.
  type: dict
  returned: unless O(purpose=outcome)
findings:
  description: For M(railyard.gpu.verdict).
  type: list
  elements: dict
  returned: when O(purpose=outcome)
"""
