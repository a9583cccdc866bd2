---
# The lease comes before the drain and goes after the return, so that one run never returns a node of another.
- name: Upgrade the node
  become: "{{ _railyard_node.become }}"
  vars:
    _railyard_prefix: "{{ _railyard_node.prefix }}"
  block:
    - name: Change and verify
      block:
        - name: Take the lease
          railyard.gpu.lease: &lease
            prefix: "{{ _railyard_prefix }}"
            node_wide: "{{ _railyard_node.system_changes }}"

        - name: See what is left to do
          railyard.gpu.plan:
            first: "{{ _railyard.work.kept }}"
            purpose: resolve
            live: true
          register: _railyard

        - name: Decide whether to drain
          railyard.gpu.rollout:
            step: decide
            result: "{{ _railyard }}"
          register: _railyard_turn

        - name: Drain
          ansible.builtin.include_tasks: upgrade_drain.yml
          when: _railyard_turn.drains

        - name: Note on the node that its upgrade begins
          railyard.gpu.rollout:
            step: begin

        - name: Apply the plan
          vars:
            # Nothing that turns up later may disturb a node that was not drained.
            _railyard_live: "{{ not _railyard_turn.drains }}"
          block:
            - name: Change the system
              ansible.builtin.import_tasks: prepare.yml

            - name: Fill the store
              ansible.builtin.import_tasks: stage.yml

            - name: Activate the stack
              ansible.builtin.import_tasks: activate.yml

        - name: Verify
          railyard.gpu.verdict:
            findings: "{{ _railyard_applied.findings }}"
            node: "{{ _railyard_applied.node }}"

        - name: Run the active tests
          railyard.gpu.verify:
          when: _railyard_node.active_tests and _railyard_applied.plan.reboot | length == 0

        - name: Run railyard_upgrade_test
          railyard.gpu.rollout:
            step: test
          when: _railyard_node.has_test and _railyard_applied.plan.reboot | length == 0

        - name: Note that the node has passed
          railyard.gpu.rollout:
            step: verified
            result: "{{ _railyard_applied }}"
          register: _railyard_verified

        - name: Return the node
          ansible.builtin.import_tasks: upgrade_scheduler.yml
          vars:
            _railyard_drain: {state: returned}
          when: _railyard_verified.returns
      rescue:
        - name: Note the failure
          railyard.gpu.rollout: &failed
            step: failed
            result: "{{ ansible_failed_result }}"
          register: _railyard_failure

        - name: Recover
          block:
            - name: Make sure of the lease
              railyard.gpu.lease: *lease

            - name: Put the earlier libraries back
              railyard.gpu.rollback:
                prefix: "{{ _railyard_prefix }}"
                generation: "{{ _railyard_failure.earlier }}"
              register: _railyard_put_back
              when: _railyard_failure.puts_back

            - name: Note that they are back
              railyard.gpu.rollout:
                step: put_back
                result: "{{ _railyard_put_back }}"

            - name: See whether the node can stay in service
              when: _railyard_failure.checks_again
              block:
                - name: Run the checks again
                  railyard.gpu.verify:

                - name: Run railyard_upgrade_test again
                  railyard.gpu.rollout:
                    step: test
                  when: _railyard_node.has_test

                - name: Note that the node is as it was
                  railyard.gpu.rollout:
                    step: recovered
          rescue:
            - name: Note the second failure
              railyard.gpu.rollout: *failed

    - name: Decide what becomes of the node
      railyard.gpu.rollout:
        step: fate
      register: _railyard_fate

    - name: Tell the scheduler
      ansible.builtin.import_tasks: upgrade_scheduler.yml
      vars:
        _railyard_drain: "{{ _railyard_fate }}"
      when: _railyard_fate.state != "seen"
  rescue:
    - name: Note that the scheduler was not told
      railyard.gpu.rollout: *failed
  always:
    # The lease of a node that is out of reach lapses by itself.
    - name: Give the lease back
      railyard.gpu.lease:
        <<: *lease
        state: released
      failed_when: false
