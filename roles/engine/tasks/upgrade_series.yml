---
- name: Ask the repositories for the newest of each series
  become: "{{ _railyard.work.become }}"
  railyard.gpu.system:
    prefix: "{{ _railyard.work.prefix }}"
    sets: "{{ _railyard.work.whole_system.sets }}"
    take_over: "{{ _railyard.work.whole_system.take_over }}"
    dropped: "{{ _railyard.work.whole_system.dropped }}"
    newer: "{{ _railyard.work.series }}"
    state: resolved
  register: _railyard_exact

- name: Plan with those versions
  railyard.gpu.plan:
    first: "{{ _railyard.work.kept | combine({'versions': _railyard_exact.versions}, recursive=true) }}"
    purpose: apply
    live: true
  register: _railyard
