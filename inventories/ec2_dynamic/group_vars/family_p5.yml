---
railyard_efa_version: "1.51.0"
railyard_build_host: gpu_builders
