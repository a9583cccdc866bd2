---
- name: Use the node
  become: "{{ _railyard.become }}"
  block:
    - name: Install Python
      railyard.gpu.bootstrap:
        command: "{{ _railyard.install_python }}"
      when: _railyard.install_python != ""

    - name: Take the lease
      railyard.gpu.lease: &lease
        prefix: "{{ _railyard.prefix }}"
        node_wide: "{{ _railyard.system_changes }}"

    - name: Work under the lease
      block:
        - name: Resolve versions, checksums and packages
          railyard.gpu.lock:
            step: resolve
      always:
        - name: Give the lease back
          railyard.gpu.lease:
            <<: *lease
            state: released
