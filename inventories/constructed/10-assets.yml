---
# Any source with facts about the machines can take this file's place: a script, or a plugin for your asset database.
all:
  hosts:
    node[01:04].cluster.example: {gpu_model: h100, status: active}
    node05.cluster.example: {gpu_model: h100, status: repair}
    node[11:12].cluster.example: {gpu_model: v100, status: active}
    login.cluster.example: {status: active}
