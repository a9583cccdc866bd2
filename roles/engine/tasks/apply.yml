---
# Later plans have other names, so that this one still says how to give the lease back when one of them fails.
- name: Change the node
  become: "{{ _railyard.work.become }}"
  vars:
    _railyard_prefix: "{{ _railyard.work.prefix }}"
  block:
    - name: Take the lease
      ansible.builtin.import_tasks: lease.yml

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
          ansible.builtin.import_tasks: release.yml
