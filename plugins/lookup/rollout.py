# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: rollout
short_description: Give the batches of the playbook upgrade to its play
description:
  - With V(hosts), the nodes that have something to do, in their order. With V(sizes), the play's C(serial).
  - Ansible's own batches would also count the nodes that have nothing to do.
author:
  - The Railyard contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Upgrade the nodes
  hosts: "{{ query('railyard.gpu.rollout', 'hosts') }}"
  serial: "{{ query('railyard.gpu.rollout', 'sizes') }}"
  tasks: []
"""

RETURN = r"""
_raw:
  description: Names of hosts, or sizes of batches.
  type: list
  elements: raw
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._rollout.board import read_schedule


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        batches, refusals = read_schedule()
        if refusals or (variables or {}).get("ansible_check_mode"):
            batches = []
        if terms == ["sizes"]:
            return [len(batch.hosts) for batch in batches]
        return [host for batch in batches for host in batch.hosts] or ["!all"]
