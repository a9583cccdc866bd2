# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: gpu_nodes
short_description: Name the group gpu_nodes, and fail if it has no hosts
description:
  - For the C(hosts) of a play. Ansible would otherwise skip a play with no hosts, and report success.
author:
  - The Railyard contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Run on the GPU nodes, or fail
  hosts: "{{ lookup('railyard.gpu.gpu_nodes') }}"
"""

RETURN = r"""
_raw:
  description: The name of the group.
  type: list
  elements: str
"""

import codecs
from pathlib import Path
from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

GROUP = "gpu_nodes"


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[str]:
        sources = (variables or {}).get("ansible_inventory_sources") or []
        if not (variables or {}).get("groups", {}).get(GROUP) and not context.CLIARGS.get("syntax"):
            raise AnsibleError(
                f"The inventory has no hosts in the group {GROUP}. Put your nodes in that group, and name the "
                "inventory with -i. inventories/example shows how." + "".join(map(_unreadable, sources))
            )
        return [GROUP]


def _unreadable(source: str) -> str:
    """Ansible's INI reader takes the mark for the start of a host's name, and does not say so."""
    if Path(source).is_file() and Path(source).read_bytes().startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE)):
        return f" {source} starts with a byte-order mark, which Ansible cannot read in INI. Save it as plain UTF-8."
    return ""
