#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: system
short_description: Stage and apply what components keep outside the store
description:
  - That is vendor repositories, packages and their holds, kernel modules, files, units and kernel arguments.
  - Waits for a busy package manager, and refuses a broken one. It upgrades nothing by itself.
  - A step that fails leaves its packages as they were. A driver is not changed while processes use its GPUs.
  - Removes only packages that Railyard installed, or that O(take_over) names.
extends_documentation_fragment:
  - railyard.gpu.common
  - railyard.gpu.common.prefix
  - railyard.gpu.common.job
options:
  state:
    description:
      - V(staged) adds the repositories, finds exact versions, and downloads. If that fails, the repositories go again.
      - V(downloaded) is V(staged) for a change that is made later. The node's repositories stay as they are.
      - V(present) installs what was staged, configures it, and writes the receipts.
      - V(idle) changes nothing, and fails if a process uses a GPU.
      - V(resolved) finds the exact packages that a clean node of this base needs for O(sets) and O(tools). It
        installs nothing, and leaves the node's repositories and package lists alone.
      - V(absent) takes away every set, the packages that Railyard installed and no other needs, and the kept files.
    type: str
    choices: [staged, downloaded, present, idle, resolved, absent]
    default: present
  sets:
    description: Each has the name of its C(receipt), and a C(spec) as M(railyard.gpu.plan) describes it.
      With O(from_kept) it also has C(packages), their versions by name.
    type: list
    elements: dict
    default: []
  tools:
    description: Packages that are installed, and not watched for drift.
    type: list
    elements: str
    default: []
  prerequisites:
    description: Packages that are installed when staging, because the repositories cannot be read without them.
    type: list
    elements: str
    default: []
  take_over:
    description: The C(packages) and C(commands) that remove a foreign install, by the receipt that replaces it.
    type: dict
    default: {}
  dropped:
    description: The receipts to take away, with what they record.
    type: list
    elements: str
    default: []
  locked:
    description:
      - The lock's packages by name. Each has a C(version) and, from a repository, C(file), C(url) and C(sha256).
      - No other version of them is installed. A set's own are moved there, if Railyard installed them or holds them.
    type: dict
    default: {}
  newer:
    description:
      - With O(state=resolved), the receipts or components that take the newest versions that fit. V(tools) stands for
        all packages that belong to no set.
      - The others stay as in O(locked), or else as they are installed.
    type: list
    elements: str
    default: []
  from_kept:
    description: Read no repository, and bring O(sets) to their versions from the files that the node has kept.
    type: bool
    default: false
  keep:
    description: Whether to keep the package files of node-wide sets. By default they are kept, except in a container.
    type: bool
  offline:
    description: Read no repository, and take the files of O(locked) from O(mirror). The action plugin fills this in.
    type: bool
    default: false
  mirror:
    description: The mirror's URL. Without it, staging returns RV(lacking). The action plugin fills this in.
    type: str
  start_services:
    description: With V(false), packages cannot start their units. The action plugin sets that for a machine image.
    type: bool
    default: true
  secret_urls:
    description: URLs with credentials, by their public form. The action plugin fills this in.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Install the verbs libraries
  railyard.gpu.system:
    sets:
      - receipt: rdma
        spec: {name: rdma, origin: distro, wanted: [libibverbs-dev, ibverbs-providers]}
    state: "{{ item }}"
  loop: [staged, present]
"""

RETURN = r"""
finished:
  description: False if O(wait) ran out first. Call again with the same O(job).
  type: bool
  returned: success
kept:
  description: Packages that stay because another package needs them.
  type: list
  elements: str
  returned: when O(state=present) or O(state=absent)
versions:
  description: The exact version of each component whose packages decide it. Empty in check mode.
  type: dict
  returned: when O(state=resolved)
packages:
  description: The packages, in the form of O(locked). Empty in check mode.
  type: dict
  returned: when O(state=resolved)
lacking:
  description: The locked packages whose files the node needs. Nothing was staged.
  type: list
  elements: str
  returned: with O(offline) and no O(mirror)
notes:
  description: Warnings for the user.
  type: list
  elements: str
  returned: when there are any
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.job import Job
from ..module_utils._base.layout import Layout
from ..module_utils._base.module import JOB_OPTIONS, respond_with_job
from ..module_utils._base.records import Json
from ..module_utils._history.side_effects import noting_side_effects
from ..module_utils._history.system_record import complete_records
from ..module_utils._system.locking import Locking
from ..module_utils._system.sets import SystemSets

OPTIONS = {
    **JOB_OPTIONS,
    "state": {
        "type": "str",
        "choices": ["staged", "downloaded", "present", "idle", "resolved", "absent"],
        "default": "present",
    },
    "sets": {"type": "list", "elements": "dict", "default": []},
    **{
        name: {"type": "list", "elements": "str", "default": []}
        for name in ("tools", "prerequisites", "dropped", "newer")
    },
    **{name: {"type": "dict", "default": {}} for name in ("take_over", "locked")},
    **{name: {"type": "bool", "default": False} for name in ("from_kept", "offline")},
    "keep": {"type": "bool"},
    "mirror": {"type": "str", "no_log": True},
    "start_services": {"type": "bool", "default": True},
    "secret_urls": {"type": "dict", "default": {}, "no_log": True},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    params, state = module.params, module.params["state"]
    if state == "resolved" and module.check_mode:
        module.exit_json(changed=False, finished=True, versions={}, packages={})

    def differences() -> list[str]:
        return [] if state == "resolved" else SystemSets(params).differences(state in ("staged", "downloaded"))

    def work(job: Job) -> Json:
        if state == "resolved":
            return Locking(params, job).resolve()
        if state == "present":
            complete_records(Layout(params["prefix"]))
        sets = SystemSets(params, job)
        if state in ("staged", "downloaded"):
            return sets.stage(is_trial=state == "downloaded")
        return {"present": sets.apply, "absent": sets.remove_all, "idle": sets.refuse_reboot_if_in_use}[state]()

    def noted(job: Job) -> Json:
        with noting_side_effects(Layout(params["prefix"]), params["sets"]):
            return work(job)

    respond_with_job(module, differences, noted if state in ("staged", "downloaded", "present") else work)


if __name__ == "__main__":
    main()
