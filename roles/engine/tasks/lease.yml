---
- name: Install Python
  railyard.gpu.bootstrap:
    command: "{{ _railyard.work.install_python }}"
    locked: "{{ _railyard.work.system.locked }}"
  when: _railyard.work.install_python != ""

- name: Take the lease
  railyard.gpu.lease:
    prefix: "{{ _railyard_prefix }}"
    node_wide: "{{ _railyard.work.system_changes }}"
