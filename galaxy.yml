---
namespace: railyard
name: gpu
version: 0.1.0
readme: README.md
description: Takes a GPU server or a container to a working CUDA, UCX, libfabric, NCCL, NVSHMEM and NIXL stack
authors:
  - The Railyard contributors
license:
  - GPL-3.0-or-later
tags: [linux, infrastructure, gpu, cuda, rdma, hpc]
dependencies: {}
build_ignore:
  - .ansible
  - .ansible-lint
  - .ci
  - .github
  - .gitignore
  - .hypothesis
  - .mypy_cache
  - .pytest_cache
  - .ruff_cache
  - .venv
  - ansible.cfg
  - awx/context
  - collections
  - molecule
  - packer_cache
  - pyproject.toml
  - railyard-output
  - scripts
  - tests
  - "*.tar.gz"
