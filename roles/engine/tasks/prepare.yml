---
# Downloads come first where they can, so that a wrong checksum stops the run before any package is installed.
- name: Download sources
  railyard.gpu.download:
    prefix: "{{ _railyard_prefix }}"
    sources: "{{ _railyard.work.sources.early }}"
  when: _railyard.work.sources.early | length > 0

- name: Apply the system's part
  ansible.builtin.include_tasks: system.yml
  vars:
    _railyard_system: "{{ _railyard.work.system }}"
  when: _railyard.work.system.pending

- name: Download what needed those packages
  railyard.gpu.download:
    prefix: "{{ _railyard_prefix }}"
    sources: "{{ _railyard.work.sources.late }}"
  when: _railyard.work.sources.late | length > 0

- name: Resolve versions and keys
  ansible.builtin.import_tasks: resolve.yml

- name: Reboot once for all reasons, and go on from the node as it came up
  ansible.builtin.include_tasks: "{{ _railyard_after }}"
  loop: "{{ ['reboot.yml', 'resolve.yml'] if _railyard_resolved.work.reboot else [] }}"
  loop_control:
    loop_var: _railyard_after
  vars:
    _railyard_reasons: "{{ _railyard_resolved.work.reboot }}"
