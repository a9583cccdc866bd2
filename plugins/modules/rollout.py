#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rollout
short_description: Make the decisions of the playbook upgrade
description:
  - Keeps, on the controller, what each host has to do and how that went. It is of use only inside that playbook.
extends_documentation_fragment:
  - railyard.gpu.common
options:
  step:
    description:
      - V(join), V(observe) and V(staged) note a host's plan and its standing with the scheduler.
      - V(decide), V(begin), V(test) and V(verified) accompany its upgrade, and V(failed), V(put_back) and
        V(recovered) its failure.
      - V(fate) says what the scheduler is told, and V(judge) writes C(<host>.upgrade.json) and fails for a host that
        stopped the rollout.
      - V(schedule), V(gate) and V(summary) run once for all hosts. They make the batches, say whether the next may
        begin, and show the result.
    type: str
    choices:
      [join, observe, staged, decide, begin, test, verified, failed, put_back, recovered, fate, judge, schedule,
       gate, summary]
    required: true
  result:
    description: The result of the task that the step follows.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Make the batches
  railyard.gpu.rollout:
    step: schedule
  run_once: true
"""

RETURN = r"""
stops:
  description: Whether a node of this batch was not upgraded. The keys of the other steps are private to the collection.
  type: bool
  returned: when O(step=gate)
"""
