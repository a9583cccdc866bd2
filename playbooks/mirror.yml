---
# The hosts give their variables. None of them is reached.
- name: Download all that the lock needs
  hosts: "{{ lookup('railyard.gpu.gpu_nodes') }}"
  gather_facts: false
  tasks:
    - name: Fill the mirror
      railyard.gpu.mirror:
      delegate_to: localhost
