---
# Written by scripts/generate from the catalog.
- name: Add hwloc to the node's stack
  ansible.builtin.import_role:
    name: railyard.gpu.engine
  vars:
    _railyard_roles:
      - hwloc
