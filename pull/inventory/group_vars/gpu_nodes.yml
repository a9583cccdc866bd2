---
railyard_lock: "{{ inventory_dir }}/../railyard.lock"
# Every node mounts this. files/railyard-pull.service waits for it.
railyard_cache: /shared/railyard/builds
