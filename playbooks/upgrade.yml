---
# The end of each task is what keeps the nodes in step, whatever strategy is configured.
- name: Stage the upgrade while the nodes work
  hosts: "{{ lookup('railyard.gpu.gpu_nodes') }}"
  gather_facts: false
  strategy: linear
  vars: &rollout
    _railyard_rollout: true
  tasks:
    - name: Plan and stage
      ansible.builtin.import_role:
        name: railyard.gpu.engine
        tasks_from: upgrade_ahead.yml

- name: Upgrade a batch
  hosts: "{{ query('railyard.gpu.rollout', 'hosts') }}"
  serial: "{{ query('railyard.gpu.rollout', 'sizes') }}"
  gather_facts: false
  strategy: linear
  vars: *rollout
  tasks:
    - name: Drain, change, verify and return
      ansible.builtin.import_role:
        name: railyard.gpu.engine
        tasks_from: upgrade_node.yml

    - name: Judge the batch  # noqa: run-once[task]
      railyard.gpu.rollout:
        step: gate
      run_once: true
      register: _railyard_gate

    - name: Leave the later batches alone
      ansible.builtin.meta: end_play
      when: _railyard_gate.stops

- name: Sum up the upgrade
  hosts: "{{ lookup('railyard.gpu.gpu_nodes') }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Say what changed, and what to do next  # noqa: run-once[task]
      railyard.gpu.rollout:
        step: summary
      run_once: true

    - name: Save each node's outcome
      railyard.gpu.rollout:
        step: judge
