---
# No node of the inventory is reached.
- name: Name the builder
  hosts: "{{ lookup('railyard.gpu.controller') }}"
  gather_facts: false
  tasks:
    - name: Add it to the inventory
      ansible.builtin.import_tasks: tasks/add_builder.yml

- name: Build a container image
  hosts: railyard-image
  gather_facts: false
  tasks:
    - name: Work in containers
      block:
        - name: Start the builder
          railyard.gpu.image:
            step: start
          register: _railyard_builder

        - name: Build the stack
          ansible.builtin.import_role:
            name: railyard.gpu.engine

        - name: Assemble and deliver the image
          railyard.gpu.image:
            step: assemble
            started: "{{ _railyard_builder }}"
          when: not ansible_check_mode
      always:
        - name: Remove the working containers
          railyard.gpu.image:
            step: finish
            started: "{{ _railyard_builder | default({}) }}"
