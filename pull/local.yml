---
# ansible-pull runs this, limited to the node's own names.
- name: Make sure that the inventory has this node
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Refuse to succeed with nothing done
      ansible.builtin.assert:
        that: query('ansible.builtin.inventory_hostnames', ansible_limit) | intersect(groups.gpu_nodes) | length > 0
        fail_msg: The group gpu_nodes has none of {{ ansible_limit }}. Add this node to the inventory by its host name.
        quiet: true
      when: ansible_limit is defined

- name: Provision it
  ansible.builtin.import_playbook: railyard.gpu.site
