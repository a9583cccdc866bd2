---
# A job refuses any lease but its own. Only taking the lease ends that of a run that has died.
- name: Ask under the lease
  become: "{{ _railyard.work.become }}"
  vars:
    _railyard_prefix: "{{ _railyard.work.prefix }}"
  block:
    - name: Take the lease
      ansible.builtin.import_tasks: lease.yml

    - name: Ask the repositories for the newest of each series
      railyard.gpu.system:
        prefix: "{{ _railyard_prefix }}"
        sets: "{{ _railyard.work.whole_system.sets }}"
        take_over: "{{ _railyard.work.whole_system.take_over }}"
        dropped: "{{ _railyard.work.whole_system.dropped }}"
        newer: "{{ _railyard.work.series }}"
        state: resolved
      register: _railyard_exact
  always:
    - name: Give the lease back
      ansible.builtin.import_tasks: release.yml

- name: Plan with those versions
  railyard.gpu.plan:
    first: "{{ _railyard.work.kept | combine({'versions': _railyard_exact.versions}, recursive=true) }}"
    purpose: apply
    live: true
  register: _railyard
