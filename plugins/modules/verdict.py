#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: verdict
short_description: Report the findings of the checks
description:
  - Shows warnings and failures, writes C(<host>.verify.json), and fails if a check failed. Does not touch the node.
extends_documentation_fragment:
  - railyard.gpu.common
options:
  findings:
    description: The findings that M(railyard.gpu.plan) returned.
    type: list
    elements: dict
    required: true
  node:
    description: The C(node) that it returned, for the report.
    type: dict
  sum_up:
    description: Also say what the run's plan has changed, and what to do next.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Fail on a failed check
  railyard.gpu.verdict:
    findings: "{{ planned.findings }}"
"""

RETURN = r"""
path:
  description: The file that was written on the controller.
  type: str
  returned: success
"""
