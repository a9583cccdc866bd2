---
# Name each node as its `hostname` does. Set no ansible_connection here: it would beat ansible-pull's local one.
gpu_nodes:
  hosts:
    node[01:64]:
