---
# ansible-pull runs this, limited to the node's own names.
- name: Provision this node
  ansible.builtin.import_playbook: railyard.gpu.site
