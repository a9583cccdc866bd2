#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bootstrap
short_description: Install Python on a node that has none
description:
  - Needs only a shell and the package manager.
  - Goes through the mirror, the proxy and the certificate authority of the C(railyard_) variables, and leaves
    none of them on the node.
extends_documentation_fragment:
  - railyard.gpu.common
options:
  command:
    description: The command that installs Python, as M(railyard.gpu.plan) gives it.
    type: str
    required: true
  locked:
    description: >-
      The lock's packages, as M(railyard.gpu.system) takes them. Python and what it needs come at these versions, and
      with C(railyard_offline) from the mirror.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Install Python
  railyard.gpu.bootstrap:
    command: "{{ planned.work.install_python }}"
  when: planned.work.install_python != ""
"""

RETURN = r"""
changed:
  description: Always true, because the command is run whenever the task is.
  type: bool
  returned: success
"""
