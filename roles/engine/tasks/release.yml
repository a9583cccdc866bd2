---
- name: Give the lease back
  railyard.gpu.lease:
    prefix: "{{ _railyard_prefix }}"
    node_wide: "{{ _railyard.work.system_changes }}"
    state: released
