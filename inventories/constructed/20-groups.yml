---
# Sources are read in the order of their names, so this one sees the hosts of the first.
plugin: ansible.builtin.constructed
groups:
  gpu_nodes: gpu_model is defined and status == 'active'
keyed_groups:
  - key: gpu_model
    prefix: model
