---
- name: List the generations of the GPU nodes
  hosts: "{{ lookup('railyard.gpu.gpu_nodes') }}"
  gather_facts: false
  tasks:
    - name: List the generations
      railyard.gpu.history:
