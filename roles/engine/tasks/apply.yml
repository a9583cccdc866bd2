---
# Later plans have other names, so that this one still says how to give the lease back when one of them fails.
- name: Change the node
  become: "{{ _railyard.work.become }}"
  vars:
    _railyard_prefix: "{{ _railyard.work.prefix }}"
  block:
    - name: Install Python
      railyard.gpu.bootstrap:
        command: "{{ _railyard.work.install_python }}"
        locked: "{{ _railyard.work.system.locked }}"
      when: _railyard.work.install_python != ""

    - name: Take the lease
      railyard.gpu.lease:
        prefix: "{{ _railyard_prefix }}"
        node_wide: "{{ _railyard.work.system_changes }}"

    - name: Work under the lease
      block:
        - name: Download and install what builds need
          ansible.builtin.import_tasks: prepare.yml

        - name: Fill the store
          ansible.builtin.import_tasks: stage.yml

        - name: Activate the stack
          ansible.builtin.import_tasks: activate.yml
      always:
        - name: Give the lease back
          railyard.gpu.lease:
            prefix: "{{ _railyard_prefix }}"
            node_wide: "{{ _railyard.work.system_changes }}"
            state: released
