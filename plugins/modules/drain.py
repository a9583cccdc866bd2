#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: drain
short_description: Take a node out of Slurm or Kubernetes, and return it
description:
  - Runs C(scontrol) and C(squeue), or C(kubectl), on the host that the task runs on.
  - Never ends a job, and never overwrites or lifts a drain that is someone else's.
  - The action plugin takes all options but O(state) and O(reason) from the variables, and does the waiting. With
    C(railyard_scheduler) unset or V(none) it does nothing.
extends_documentation_fragment:
  - railyard.gpu.common
options:
  state:
    description:
      - V(seen) changes nothing.
      - V(closed) admits no new work, and starts the time of C(railyard_drain_timeout).
      - V(empty) waits for the jobs of a closed node, and evicts its services. It fails when that time is over.
      - V(returned) lifts the drain once the scheduler can use the node, and fails if that takes five minutes.
      - V(released) lifts the drain of a node that was not changed, at once.
      - V(left) keeps the node drained, for a person to see to.
    type: str
    choices: [seen, closed, empty, returned, released, left]
    required: true
  reason:
    description: What the scheduler shows for V(closed) and V(left).
    type: str
    default: upgrading
  scheduler:
    description: The scheduler that runs the node's jobs.
    type: str
    choices: [slurm, kubernetes]
    required: true
  node:
    description: The node's name in the scheduler.
    type: str
    required: true
  path:
    description: The directory of the scheduler's programs, if they are not on the path.
    type: path
  slurm_conf:
    description: Slurm's configuration file.
    type: path
  kubeconfig:
    description: The configuration file of kubectl.
    type: path
  context:
    description: The context in that file.
    type: str
  evict:
    description: The kinds of controller whose pods are evicted. V(Pod) stands for a pod that has none.
    type: list
    elements: str
    default: [ReplicaSet, StatefulSet, ReplicationController]
"""

EXAMPLES = r"""
- name: Drain the node
  railyard.gpu.drain:
    state: "{{ item }}"
  loop: [closed, empty]
  vars:
    railyard_scheduler: slurm
"""

RETURN = r"""
ours:
  description: The reason of Railyard's drain, or null.
  type: str
  returned: success
other:
  description: The reason of someone else's drain, or null.
  type: str
  returned: success
busy:
  description: The jobs or pods that still hold the node.
  type: list
  elements: str
  returned: success
unready:
  description: Why the scheduler could not use the node now, or null.
  type: str
  returned: success
"""

from dataclasses import asdict

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.records import Json
from ..module_utils._base.redaction import redact
from ..module_utils._scheduler.kubernetes import Kubernetes
from ..module_utils._scheduler.scheduler import ClientError, Scheduler, Standing
from ..module_utils._scheduler.slurm import Slurm

OPTIONS = {
    "state": {"type": "str", "choices": ["seen", "closed", "empty", "returned", "released", "left"], "required": True},
    "reason": {"type": "str", "default": "upgrading"},
    "scheduler": {"type": "str", "choices": ["slurm", "kubernetes"], "required": True},
    "node": {"type": "str", "required": True},
    **{name: {"type": "path"} for name in ("path", "slurm_conf", "kubeconfig")},
    "context": {"type": "str"},
    "evict": {"type": "list", "elements": "str", "default": ["ReplicaSet", "StatefulSet", "ReplicationController"]},
}


def step(scheduler: Scheduler, before: Standing, state: str, reason: str) -> bool:
    """Returns whether work was moved off the node."""
    if state == "closed":
        scheduler.close(reason)
    elif state == "left":
        scheduler.leave(reason)
    elif state == "empty":
        return bool(before.busy and (before.ours or before.other)) and scheduler.vacate()
    elif before.ours and (state == "released" or not before.unready):
        scheduler.open(is_upgraded=state == "returned")
    return False


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    params, state = module.params, module.params["state"]
    scheduler = (Slurm if params["scheduler"] == "slurm" else Kubernetes)(params)

    def act() -> Json:
        before = scheduler.look()
        if state == "seen" or module.check_mode:
            would_change = not before.ours if state in ("closed", "left") else bool(before.ours)
            return {**asdict(before), "changed": would_change and state not in ("seen", "empty")}
        has_moved = step(scheduler, before, state, params["reason"])
        after = scheduler.look()
        return {**asdict(after), "changed": has_moved or after.ours != before.ours}

    try:
        module.exit_json(**act())
    except (RailyardError, OSError) as error:
        # A scheduler that is being restarted answers again later.
        module.fail_json(msg=redact(str(error)), may_pass=isinstance(error, ClientError))


if __name__ == "__main__":
    main()
