#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: layer
short_description: Work inside the containers that make an image
description:
  - M(railyard.gpu.image) calls this module, with the options that it describes. It is not for a play of your own.
  - It runs only while an image is being built, because it removes keys, logs and services.
extends_documentation_fragment:
  - railyard.gpu.common
  - railyard.gpu.common.prefix
  - railyard.gpu.common.job
attributes:
  check_mode:
    support: none
  diff_mode:
    support: none
options:
  stack_prefix:
    description: The prefix in the image. O(prefix) is then where the job and its logs are kept, outside the layer.
    type: path
    required: true
  linked:
    description: In the builder, find the system packages that these entries load.
    type: list
    elements: dict
    default: []
  retire:
    description: Make the builder fit to be kept.
    type: bool
    default: false
  layer:
    description: The packages and the store entry to add.
    type: dict
  final:
    description: The generation to activate, and the base's environment.
    type: dict
  files:
    description: Texts to write, by their paths.
    type: dict
    default: {}
  since:
    description: Remove the leftovers that were made since this time, in seconds since the epoch.
    type: float
  rules:
    description: What counts as a leftover, and what the flavour leaves out.
    type: dict
    default: {}
  locked:
    description: The lock's packages, as M(railyard.gpu.system) takes them.
    type: dict
    default: {}
  offline:
    description: Read no repository, and take the files of O(locked) from O(mirror).
    type: bool
    default: false
  mirror:
    description: The mirror's URL. Without it, the module returns RV(lacking) and adds no layer.
    type: str
  secret_urls:
    description: URLs with credentials, by their public form.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Make the builder fit to be kept
  railyard.gpu.layer:
    stack_prefix: /opt/railyard
    retire: true
"""

RETURN = r"""
linked:
  description: The packages, by entry.
  type: dict
  returned: success
lacking:
  description: The locked packages whose files the container needs.
  type: list
  elements: str
  returned: with O(offline) and no O(mirror)
packages:
  description: A hash of the builder's packages.
  type: str
  returned: when O(retire=true)
environment:
  description: The variables that the image is to have.
  type: dict
  returned: when O(final) is given
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.job import Job
from ..module_utils._base.layout import Layout
from ..module_utils._base.module import JOB_OPTIONS, respond_with_job
from ..module_utils._base.records import Json, write_atomically
from ..module_utils._image.builder import linked_packages, retire
from ..module_utils._image.finish import finish_image
from ..module_utils._image.layer import add_layer, close_layer
from ..module_utils._image.places import is_building

OPTIONS = {
    **JOB_OPTIONS,
    "stack_prefix": {"type": "path", "required": True},
    "linked": {"type": "list", "elements": "dict", "default": []},
    "retire": {"type": "bool", "default": False},
    "layer": {"type": "dict"},
    "final": {"type": "dict"},
    "files": {"type": "dict", "default": {}},
    "since": {"type": "float"},
    "rules": {"type": "dict", "default": {}},
    "locked": {"type": "dict", "default": {}},
    "offline": {"type": "bool", "default": False},
    "mirror": {"type": "str", "no_log": True},
    "secret_urls": {"type": "dict", "default": {}, "no_log": True},
}


def main() -> None:
    module = AnsibleModule(OPTIONS)
    params, layout = module.params, Layout(module.params["stack_prefix"])
    if not is_building():
        module.fail_json(msg="This removes keys, logs and services, so it runs only while an image is being built.")

    def work(job: Job) -> Json:
        result: Json = {
            "linked": {e["id"]: linked_packages(job, layout, e, e["devel_files"]) for e in params["linked"]}
        }
        if params["retire"]:
            result["packages"] = retire(job, layout)
        supply = {key: params[key] for key in ("secret_urls", "locked", "offline", "mirror")}
        # The job's prefix is in the cache, so a file that one layer was sent serves the next.
        supply["shared_files"] = Layout(params["prefix"]).work / "packages"
        if params["layer"] and (lacking := add_layer(job, layout, params["layer"], params["rules"], supply)):
            return {"lacking": lacking}
        if params["final"]:
            result.update(finish_image(job, layout, params["final"]))
        for path, text in params["files"].items():
            write_atomically(Path(path), text, 0o755 if text.startswith("#!") else 0o644)
        if params["since"]:
            close_layer(job, layout, params["rules"], params["since"])
        return result

    respond_with_job(module, list, work)


if __name__ == "__main__":
    main()
