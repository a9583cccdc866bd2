---
# A failure is noted and rescued, here and in the batches, so that the run always reaches its summary.
- name: Learn what each node has to do
  block:
    - name: Probe and plan
      railyard.gpu.plan:
        purpose: apply
        newer: true
        live: true
      register: _railyard

    - name: Make the newest of each series exact
      ansible.builtin.include_tasks: upgrade_series.yml
      when: _railyard.work.series | length > 0 and not ansible_check_mode

    - name: Join the rollout
      railyard.gpu.rollout:
        step: join
        result: "{{ _railyard }}"
      register: _railyard_node

    - name: Ask the scheduler
      ansible.builtin.import_tasks: upgrade_scheduler.yml
      vars:
        _railyard_drain: {state: seen}
  rescue:
    - name: Note the failure
      railyard.gpu.rollout: &failed
        step: failed
        result: "{{ ansible_failed_result }}"

- name: See whether the rollout can begin  # noqa: run-once[task]
  railyard.gpu.rollout:
    step: schedule
  run_once: true
  register: _railyard_schedule

- name: Stage what disturbs no job
  when: _railyard_schedule.stages
  block:
    - name: Stage
      ansible.builtin.include_tasks: upgrade_stage.yml
      when: _railyard.work.pending
  rescue:
    - name: Note the failure
      railyard.gpu.rollout: *failed

- name: Make the batches  # noqa: run-once[task]
  railyard.gpu.rollout:
    step: schedule
  run_once: true
  when: _railyard_schedule.stages
