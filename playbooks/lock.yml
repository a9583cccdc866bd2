---
# With --limit this play has no host, and the image's section stays as it is.
- name: Name the builder, if the variables describe an image
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Add it to the inventory
      ansible.builtin.import_tasks: tasks/add_builder.yml
      when: hostvars[groups.gpu_nodes | default([]) | first | default('localhost')].railyard_image_base | default('', true) != ''

- name: Lock the inputs of the GPU nodes
  hosts: "{{ lookup('railyard.gpu.gpu_nodes') }}"
  gather_facts: false
  # Each step waits for all hosts, whatever strategy is configured.
  strategy: linear
  vars:
    _railyard_locking: true
  tasks:
    - name: Resolve
      block:
        - name: Start the image's builder
          railyard.gpu.image:
            step: start
          register: _railyard_builder
          when: _railyard_image is defined

        - name: Probe and plan
          railyard.gpu.lock:
            step: survey

        - name: Choose one node of each kind
          railyard.gpu.lock:
            step: choose
          register: _railyard

        - name: Resolve on that node
          ansible.builtin.include_tasks: tasks/resolve_lock.yml
          when: _railyard.resolves and not ansible_check_mode

        - name: Write the lock
          railyard.gpu.lock:
            step: write

        - name: Make sure that it suits every node
          railyard.gpu.lock:
            step: confirm
      always:
        - name: Remove the image's builder
          railyard.gpu.image:
            step: finish
          when: _railyard_image is defined
