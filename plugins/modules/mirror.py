#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: mirror
short_description: Download all that a lock needs
description:
  - Fills a directory of the controller with the files of C(railyard_lock), for every kind of node in it.
  - Adds only what is missing or damaged, continues broken downloads, and reports all failures together.
  - The host gives its variables, and is not reached. Hosts with the same lock and directory share the work.
extends_documentation_fragment:
  - railyard.gpu.common
options: {}
"""

EXAMPLES = r"""
- name: Fill a mirror to carry
  railyard.gpu.mirror:
  vars:
    railyard_lock: railyard.lock
    railyard_mirror: /mnt/disk/mirror
"""

RETURN = r"""
path:
  description: The mirror's directory.
  type: str
  returned: success
added:
  description: The names of the files that were missing.
  type: list
  elements: str
  returned: success
"""
