#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: plan
short_description: Plan a node's GPU stack
description:
  - Probes the node, and decides on the controller what it should have, from the C(railyard_) variables.
  - Shows a table, writes C(<host>.plan.json), and fails with every conflict at once. Changes nothing on the node.
  - Also works on a node that has no Python yet.
  - In check mode it reports a change if the node differs from the plan.
extends_documentation_fragment:
  - railyard.gpu.common
options:
  roles:
    description: Components that join the node's stack. By default the profile decides on the whole stack.
    type: list
    elements: str
    default: []
  purpose:
    description:
      - V(show) is a plan for people, and the only one that may read C(railyard_sysroot).
      - V(apply) is shown too, and is about to be carried out.
      - V(resolve) follows the downloads, and fills the versions and paths that they fixed into the file.
      - V(confirm) follows the changes, and fails if the node still differs.
    type: str
    choices: [show, apply, resolve, confirm]
    default: show
  first:
    description: The C(kept) of the run's first plan. It holds its origins, and where it found a prefix below C(~).
    type: dict
  newer:
    description:
      - Move what no variable, lock or profile pins from what is installed to the newest that works.
      - C(railyard_update) limits that to some components. The C(kept) of this plan then has their C(versions).
    type: bool
    default: false
  live:
    description: Leave out of RV(work) what would disturb a running job, and say there why a drain is needed.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Plan the starter stack
  railyard.gpu.plan:
  vars:
    railyard_profile: starter
  register: planned
"""

RETURN = r"""
plan:
  description: The content of C(<host>.plan.json).
  type: dict
  returned: success
work:
  description: The arguments for the modules that apply the plan. Its keys are private to the collection.
  type: dict
  returned: success
findings:
  description: The results of the checks, for the node as it is. V(show) and V(resolve) give only the stack's own.
  type: list
  elements: dict
  returned: success
node:
  description: As M(railyard.gpu.verify) returns it. Empty for V(show) and V(resolve).
  type: dict
  returned: success
"""
