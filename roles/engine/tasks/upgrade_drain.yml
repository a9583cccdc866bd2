---
# The whole batch is closed before any node waits, so the number of forks does not change its deadline.
- name: Admit no new jobs
  ansible.builtin.import_tasks: upgrade_scheduler.yml
  vars:
    _railyard_drain: {state: closed, reason: "{{ _railyard_turn.reason }}"}

- name: Wait for the running jobs
  ansible.builtin.import_tasks: upgrade_scheduler.yml
  vars:
    _railyard_drain: {state: empty}

- name: Renew the lease
  railyard.gpu.lease:
    prefix: "{{ _railyard_prefix }}"
    node_wide: "{{ _railyard_node.system_changes }}"

- name: Plan all that is left
  railyard.gpu.plan:
    first: "{{ _railyard.work.kept }}"
    purpose: resolve
  register: _railyard

# It may have waited hours for the rest of its batch.
- name: Make sure that the node is still drained
  ansible.builtin.import_tasks: upgrade_scheduler.yml
  vars:
    _railyard_drain: {state: empty}
