---
- name: Probe and plan
  railyard.gpu.plan:
    roles: "{{ _railyard_roles | default([]) }}"
    first: "{{ _railyard_builder.kept | default({}) }}"
    purpose: apply
  register: _railyard

- name: Apply the plan
  ansible.builtin.include_tasks: apply.yml
  when: _railyard.work.pending and not ansible_check_mode

- name: Verify
  railyard.gpu.verdict:
    findings: "{{ (_railyard_applied if _railyard.work.pending else _railyard).findings }}"
    node: "{{ (_railyard_applied if _railyard.work.pending else _railyard).node }}"
    sum_up: true
  when: not (_railyard.work.pending and ansible_check_mode)
