---
- name: Remove what railyard_remove names from the GPU nodes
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

        - name: Decide what goes
          railyard.gpu.history_plan:
            prefix: "{{ _railyard_prefix }}"
            purpose: remove
            found: "{{ _railyard_node.found }}"
          register: _railyard_leaving

        - name: Remove it
          when: _railyard_node.found
          block:
            # First, because this is what a busy GPU refuses.
            - name: Take away the system's part
              railyard.gpu.system:
                prefix: "{{ _railyard_prefix }}"
                dropped: "{{ _railyard_leaving.work.dropped }}"
                state: "{{ 'absent' if _railyard_leaving.work.absent else 'present' }}"
              register: _railyard_before
              when: _railyard_leaving.work.absent or _railyard_leaving.work.dropped | length > 0

            - name: Switch to a generation without the components
              railyard.gpu.generation:
                prefix: "{{ _railyard_prefix }}"
                stack: "{{ _railyard_leaving.work.stack }}"
                content: "{{ _railyard_leaving.work.content }}"
              when: _railyard_leaving.work.content | length > 0

            - name: Remove their packages
              railyard.gpu.system:
                prefix: "{{ _railyard_prefix }}"
                dropped: "{{ _railyard_leaving.work.dropped_after }}"
              register: _railyard_after
              when: _railyard_leaving.work.dropped_after | length > 0

            - name: Remove the files
              railyard.gpu.remove:
                prefix: "{{ _railyard_prefix }}"
                scope: "{{ _railyard_leaving.work.files.scope }}"
                keep: "{{ _railyard_leaving.work.files.keep }}"
                staged: "{{ _railyard_leaving.work.files.staged }}"
                unseen: "{{ _railyard_leaving.work.files.unseen }}"
              when: _railyard_leaving.work.files | length > 0

            - name: Say which packages stay
              ansible.builtin.debug:
                msg: "These packages stay, because others need them: {{ _railyard_kept | join(' ') }}"
              vars:
                _railyard_kept: "{{ _railyard_before.kept | default([]) + _railyard_after.kept | default([]) }}"
              when: _railyard_kept | length > 0

            - name: Say what the next site will do
              railyard.gpu.history_plan:
                prefix: "{{ _railyard_prefix }}"
                purpose: outcome
              when: _railyard_leaving.work.has_outlook and not ansible_check_mode
      always:
        - name: Give the lease back
          railyard.gpu.lease:
            prefix: "{{ _railyard_prefix }}"
            node_wide: "{{ _railyard_node.work.system_changes }}"
            state: released
          when: _railyard_node.found

    - name: Remove the Python that Railyard brought
      become: "{{ _railyard_node.work.become }}"
      railyard.gpu.remove:
        prefix: "{{ _railyard_prefix }}"
        scope: python
      when: _railyard_leaving.work.last_step and _railyard_node.work.system_changes
