#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: lock
short_description: Make the lock file, step by step
description:
  - These are the steps of the playbook C(railyard.gpu.lock). Each must end on all hosts before the next begins.
  - One node of each kind resolves for the others. No stack and no driver changes.
extends_documentation_fragment:
  - railyard.gpu.common
options:
  step:
    description:
      - V(survey) plans the node, and V(choose) picks the node that resolves for its kind.
      - V(resolve) downloads there what has no checksum yet, and finds the exact packages.
      - V(write) writes C(railyard_lock), and V(confirm) fails if the node's variables disagree with it.
    type: str
    choices: [survey, choose, resolve, write, confirm]
    required: true
"""

EXAMPLES = r"""
- name: Make sure that the lock suits this node
  railyard.gpu.lock:
    step: confirm
"""

RETURN = r"""
resolves:
  description: Whether this node resolves for its kind.
  type: bool
  returned: when O(step=choose)
"""
