---
- name: Make sure that no process uses a GPU
  railyard.gpu.system:
    prefix: "{{ _railyard_prefix }}"
    state: idle

- name: Reboot
  ansible.builtin.reboot:
    msg: "Railyard: {{ _railyard_reasons | join('; ') }}"
    reboot_timeout: 1800
    test_command: systemctl is-system-running --wait || true
