---
- name: Roll the GPU nodes back
  hosts: "{{ lookup('railyard.gpu.gpu_nodes') }}"
  gather_facts: false
  vars:
    _railyard_prefix: "{{ _railyard_node.work.prefix }}"
  tasks:
    - name: List the generations
      railyard.gpu.history:
      register: _railyard_node

    - name: Work under the lease
      become: "{{ _railyard_node.work.become }}"
      block:
        - name: Take the lease
          railyard.gpu.lease:
            prefix: "{{ _railyard_prefix }}"
            node_wide: "{{ _railyard_node.work.system_changes }}"
          when: _railyard_node.found

        - name: Choose the generation
          railyard.gpu.history_plan:
            prefix: "{{ _railyard_prefix }}"
            purpose: rollback
          register: _railyard_back

        - name: Make sure that the packages are kept, and the GPUs idle
          railyard.gpu.system:
            <<: &restoring
              prefix: "{{ _railyard_prefix }}"
              from_kept: true
              sets: "{{ _railyard_back.work.sets }}"
              dropped: "{{ _railyard_back.work.dropped }}"
            state: staged
          when: _railyard_back.work.sets | length > 0

        - name: Note the generation, for a run that has to finish this one
          railyard.gpu.rollback:
            prefix: "{{ _railyard_prefix }}"
            generation: "{{ _railyard_back.work.generation }}"
            way: "{{ _railyard_back.work.way }}"
            state: chosen

        - name: Restore the system's part
          railyard.gpu.system:
            <<: *restoring
            state: present
          when: _railyard_back.work.sets | length > 0

        - name: Switch the libraries
          railyard.gpu.rollback:
            prefix: "{{ _railyard_prefix }}"
            generation: "{{ _railyard_back.work.generation }}"

        - name: Remove the packages of components that came later
          railyard.gpu.system:
            prefix: "{{ _railyard_prefix }}"
            dropped: "{{ _railyard_back.work.dropped_after }}"
          when: _railyard_back.work.dropped_after | length > 0

        - name: See whether to reboot
          railyard.gpu.history_plan:
            prefix: "{{ _railyard_prefix }}"
            purpose: reboot
          register: _railyard_due

        - name: Reboot, once for all reasons
          ansible.builtin.include_role:
            name: railyard.gpu.engine
            tasks_from: reboot.yml
          vars:
            _railyard_reasons: "{{ _railyard_due.work.reboot }}"
          when: _railyard_due.work.reboot | length > 0

        - name: Probe the result
          railyard.gpu.history_plan:
            prefix: "{{ _railyard_prefix }}"
            purpose: outcome
          register: _railyard_outcome
          when: not ansible_check_mode
      always:
        - name: Give the lease back
          railyard.gpu.lease:
            prefix: "{{ _railyard_prefix }}"
            node_wide: "{{ _railyard_node.work.system_changes }}"
            state: released
          when: _railyard_node.found

    - name: Verify
      railyard.gpu.verdict:
        findings: "{{ _railyard_outcome.findings }}"
        node: "{{ _railyard_outcome.node }}"
      when: not ansible_check_mode
