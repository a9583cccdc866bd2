---
ansible_user: ubuntu
ansible_python_interpreter: /usr/bin/python3

railyard_nvidia_driver_version: "580"
railyard_reboot: true
