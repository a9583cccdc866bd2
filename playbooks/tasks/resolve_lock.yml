---
- name: Use the node
  become: "{{ _railyard.work.become }}"
  vars:
    _railyard_prefix: "{{ _railyard.work.prefix }}"
  block:
    - name: Take the lease
      ansible.builtin.import_role:
        name: railyard.gpu.engine
        tasks_from: lease.yml

    - name: Work under the lease
      block:
        - name: Resolve versions, checksums and packages
          railyard.gpu.lock:
            step: resolve
      always:
        - name: Give the lease back
          ansible.builtin.import_role:
            name: railyard.gpu.engine
            tasks_from: release.yml
