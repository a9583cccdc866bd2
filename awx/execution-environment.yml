---
# docs/fleets.md has the commands. They first put the collection's archive beside this file.
version: 3

images:
  base_image:
    name: docker.io/redhat/ubi9:latest

dependencies:
  # The base's own python3 is too old for ansible-core.
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.17
  ansible_runner:
    package_pip: ansible-runner
  system:
    - openssh-clients [platform:rpm]
    - openssh-client [platform:dpkg]
  galaxy:
    # Add what your inventory needs, such as amazon.aws. Railyard needs no other collection.
    collections:
      - name: railyard-gpu.tar.gz
        type: file

additional_build_files:
  - src: railyard-gpu-*.tar.gz
    dest: railyard

additional_build_steps:
  prepend_galaxy:
    - COPY _build/railyard/railyard-gpu-*.tar.gz /build/railyard-gpu.tar.gz
  append_final:
    # A project need not have an ansible.cfg, and without this each task takes several SSH commands.
    - ENV ANSIBLE_PIPELINING=true
