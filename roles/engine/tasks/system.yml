---
- name: Stage repositories and packages
  railyard.gpu.system:
    <<: &arguments
      prefix: "{{ _railyard_prefix }}"
      sets: "{{ _railyard_system.sets }}"
      tools: "{{ _railyard_system.tools }}"
      prerequisites: "{{ _railyard_system.prerequisites }}"
      take_over: "{{ _railyard_system.take_over }}"
      dropped: "{{ _railyard_system.dropped }}"
      locked: "{{ _railyard_system.locked }}"
    state: staged

- name: Install and configure
  railyard.gpu.system:
    <<: *arguments
    state: present
