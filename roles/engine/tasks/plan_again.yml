---
- name: Plan again
  railyard.gpu.plan:
    roles: "{{ _railyard_roles | default([]) }}"
    first: "{{ _railyard.work.kept }}"
    purpose: resolve
    live: "{{ _railyard_live | default(false) }}"
  register: _railyard_resolved

- name: Download what this plan lacks
  railyard.gpu.download:
    prefix: "{{ _railyard_prefix }}"
    sources: "{{ _railyard_resolved.work.absent }}"
  when: _railyard_resolved.work.absent | length > 0
