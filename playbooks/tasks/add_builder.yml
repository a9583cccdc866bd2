---
# The builder joins gpu_nodes for that group's variables.
- name: Add the builder to the inventory
  ansible.builtin.add_host:
    name: railyard-image
    groups: [gpu_nodes]
    ansible_connection: railyard.gpu.buildah
    ansible_become: false
    ansible_python_interpreter: python3
    ansible_remote_tmp: /dev/.railyard/tmp
    inventory_dir: "{{ hostvars[groups.gpu_nodes[0]].inventory_dir if groups.gpu_nodes | default([]) else '.' }}"
    _railyard_image: true
  changed_when: false
