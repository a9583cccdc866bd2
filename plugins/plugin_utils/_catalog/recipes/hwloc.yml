---
title: hwloc
description: >-
  The library, lstopo and hwloc-bind, which show the cores and memory nearest to each GPU and NIC, and bind a process
  to them.
homes: [HWLOC_HOME]
# Slurm, Open MPI and aws-ofi-nccl were built against the node's libhwloc, and must go on loading that one.
private_libraries: true
origins:
  source:
    builder: autotools
    url: https://download.open-mpi.org/release/hwloc/v{series}/hwloc-{version}.tar.bz2
    source_package: hwloc
    # It would otherwise link whichever of these the builder happens to have. GPUs and NICs are read from sysfs.
    args: [--disable-cairo, --disable-libxml2, --disable-libudev, --disable-pci, --disable-gl, --disable-opencl,
           --disable-cuda, --disable-nvml, --disable-rsmi, --disable-levelzero]
    releases:
      - {version: "2.12.0", sha256: 06a0a2bdc0a5714e839164683846a0e936a896213758e9d37e49e232b89c58d4}
  distro:
    packages: [hwloc, libhwloc-dev]
proofs:
  - {run: [hwloc-info, --version], prints: '{series}\b'}
  - {run: [hwloc-calc, --input, "package:2 core:4 pu:1", --number-of, core, all], prints: '^8$'}
