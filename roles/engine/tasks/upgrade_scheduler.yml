---
- name: "Scheduler: {{ _railyard_drain.state }}"
  railyard.gpu.drain:
    state: "{{ _railyard_drain.state }}"
    reason: "{{ _railyard_drain.reason | default(omit) }}"
  delegate_to: "{{ _railyard_node.client }}"
  become: "{{ _railyard_node.client_becomes }}"
  register: _railyard_standing

- name: Note how the node stands
  railyard.gpu.rollout:
    step: observe
    result: "{{ _railyard_standing }}"
