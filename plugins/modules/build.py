#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: build
short_description: Share out the builds of a play among its hosts
description:
  - One round is a V(start) task and a V(finish) task. Repeat it while RV(remaining) is not empty.
  - What the build cache holds is received. C(railyard_cache) and C(railyard_build_host) apply.
  - Of the hosts that planned any other key, one compiles, and the others receive its result in the next round.
  - No host holds a fork while it waits for another host of the play.
extends_documentation_fragment:
  - railyard.gpu.common
  - railyard.gpu.common.prefix
options:
  entries:
    description: The entries, as M(railyard.gpu.plan) describes them, each after those that it needs.
    type: list
    elements: dict
    required: true
  phase:
    description: V(start) unpacks what is ready and starts one build. V(finish) follows that build to its end.
    type: str
    choices: [start, finish]
    required: true
"""

EXAMPLES = r"""
- name: Start a round
  railyard.gpu.build:
    entries: "{{ planned.work.entries }}"
    phase: start

- name: Finish it
  railyard.gpu.build:
    entries: "{{ planned.work.entries }}"
    phase: finish
"""

RETURN = r"""
remaining:
  description: The ids of the entries that this host still lacks.
  type: list
  elements: str
  returned: success
"""
