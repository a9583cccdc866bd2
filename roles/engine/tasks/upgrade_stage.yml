---
- name: Stage beside the running jobs
  become: "{{ _railyard_node.become }}"
  vars:
    _railyard_prefix: "{{ _railyard_node.prefix }}"
    _railyard_live: true
  block:
    - name: Take the lease
      ansible.builtin.import_tasks: lease.yml

    - name: Download, and install what only adds
      ansible.builtin.import_tasks: prepare.yml

    - name: Fill the store
      ansible.builtin.import_tasks: stage.yml

    - name: Download the packages that wait for the drain
      railyard.gpu.system:
        prefix: "{{ _railyard_prefix }}"
        sets: "{{ _railyard_resolved.work.whole_system.sets }}"
        tools: "{{ _railyard_resolved.work.whole_system.tools }}"
        prerequisites: "{{ _railyard_resolved.work.whole_system.prerequisites }}"
        take_over: "{{ _railyard_resolved.work.whole_system.take_over }}"
        dropped: "{{ _railyard_resolved.work.whole_system.dropped }}"
        locked: "{{ _railyard_resolved.work.whole_system.locked }}"
        state: downloaded
      when: _railyard_resolved.work.downloads_ahead

    - name: Note what is left to do
      railyard.gpu.rollout:
        step: staged
        result: "{{ _railyard_resolved }}"
  always:
    - name: Give the lease back
      ansible.builtin.import_tasks: release.yml
