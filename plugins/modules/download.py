#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: download
short_description: Download sources and wheels, and keep them
description:
  - Checks each file's SHA-256, retries what may pass, and resumes a broken transfer.
  - A file that is already kept, and intact, is not downloaded again.
extends_documentation_fragment:
  - railyard.gpu.common
  - railyard.gpu.common.prefix
  - railyard.gpu.common.job
options:
  sources:
    description: What to download, as M(railyard.gpu.plan) describes it.
    type: list
    elements: dict
    required: true
  secret_urls:
    description: URLs with credentials, by the id of their source. The action plugin fills this in.
    type: dict
    default: {}
  mirror:
    description: The URL of the mirror that gives the locked sources of an offline run. The action plugin fills this in.
    type: str
  list_only:
    description: Download nothing, and return RV(absent).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Download what the plan needs
  railyard.gpu.download:
    sources: "{{ planned.work.sources.early }}"
"""

RETURN = r"""
finished:
  description: False if O(wait) ran out first. Call again with the same O(job).
  type: bool
  returned: success
absent:
  description: The ids of the sources that the node lacks.
  type: list
  elements: str
  returned: with O(list_only)
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.job import Job
from ..module_utils._base.layout import Layout
from ..module_utils._base.module import JOB_OPTIONS, respond, respond_with_job
from ..module_utils._base.records import Json
from ..module_utils._fetch.fetcher import fetch, is_kept

OPTIONS = {
    **JOB_OPTIONS,
    "sources": {"type": "list", "elements": "dict", "required": True},
    "secret_urls": {"type": "dict", "default": {}, "no_log": True},
    "mirror": {"type": "str", "no_log": True},
    "list_only": {"type": "bool", "default": False},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    layout = Layout(module.params["prefix"])

    def absent() -> list[Json]:
        return [source for source in module.params["sources"] if not is_kept(layout, source)]

    def work(job: Job) -> Json:
        for source in absent():
            if module.params["mirror"] and not source.get("local"):
                source = {**source, "kind": "mirror", "mirror": module.params["mirror"]}
            address = module.params["secret_urls"].get(source["id"], source.get("address"))
            fetch(job, layout, {**source, "secret_url": address})
        return {}

    if module.params["list_only"]:
        respond(module, lambda: {"absent": [source["id"] for source in absent()]})
    respond_with_job(module, lambda: [f"download {source['what']}" for source in absent()], work)


if __name__ == "__main__":
    main()
