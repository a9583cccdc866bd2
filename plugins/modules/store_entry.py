#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: store_entry
short_description: Build or unpack entries of the store
description:
  - Makes each entry that is missing or damaged from its download, or from an archive of the build cache.
  - An entry gets its receipt only if it has the features that were asked for. No stack changes.
extends_documentation_fragment:
  - railyard.gpu.common
  - railyard.gpu.common.prefix
  - railyard.gpu.common.job
options:
  entries:
    description: The entries, as M(railyard.gpu.plan) describes them, each after those that it needs.
    type: list
    elements: dict
    default: []
  export:
    description: The id of an entry to pack for other nodes.
    type: str
  secret_urls:
    description: Archives' URLs with credentials, by the id of their entry. M(railyard.gpu.build) fills this in.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Build what the plan needs, on this node alone
  railyard.gpu.store_entry:
    entries: "{{ planned.work.entries }}"
"""

RETURN = r"""
finished:
  description: False if O(wait) ran out first. Call again with the same O(job).
  type: bool
  returned: success
archive:
  description: The C(path) and C(sha256) of the packed entry.
  type: dict
  returned: when O(export) is set
rejected:
  description: By id, the C(reason) why an entry's archive was not used, and whether it C(is_whole).
  type: dict
  returned: when finished
left_out:
  description: The ids of those entries, and of the entries that need them.
  type: list
  elements: str
  returned: when finished
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.job import Job
from ..module_utils._base.layout import Layout
from ..module_utils._base.module import JOB_OPTIONS, respond_with_job
from ..module_utils._base.records import Json
from ..module_utils._store.entries import export_entry, install_entries, is_intact

OPTIONS = {
    **JOB_OPTIONS,
    "entries": {"type": "list", "elements": "dict", "default": []},
    "export": {"type": "str"},
    "secret_urls": {"type": "dict", "default": {}, "no_log": True},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    layout = Layout(module.params["prefix"])

    def absent() -> list[Json]:
        return [entry for entry in module.params["entries"] if not is_intact(layout, entry["id"])]

    def work(job: Job) -> Json:
        secret_urls, export = module.params["secret_urls"], module.params["export"]
        result = install_entries(job, layout, [{**one, "secret_url": secret_urls.get(one["id"])} for one in absent()])
        return {**result, "archive": export_entry(job, layout, export)} if export else result

    respond_with_job(module, lambda: [str(layout.store / entry["id"]) for entry in absent()], work)


if __name__ == "__main__":
    main()
