---
title: the kernel's build tools
description: DKMS, and the headers and compiler of the running kernel and of the next to boot. It installs no kernel.
node_wide: true
host_only: true

options:
  hold:
    default: true
    description: >-
      Keep the kernel from being upgraded, because a new one may not compile the drivers. With false, the headers
      follow the kernel's upgrades.

origins:
  distro:
    version: "{kernel_version}"
    when: {target: [host, machine_image]}
    limit: a container has no kernel
    # DKMS is in EPEL.
    prerequisites: [{when: {os: "rocky:9"}, then: epel-release}]
    packages:
      - dkms
      - gcc
      - make
      - kmod
      - "{kernel_headers}"
      - "{kernel_compiler}"
      - {when: {os: ["rhel:9", "rocky:9"]}, then: "{kernel_matched_headers}"}
      - {when: {not: {option: hold}}, then: "{kernel_header_meta}"}
      - {when: {os: "ubuntu:22.04", version: ">=6.2"}, then: gcc-12}
      # Ubuntu's cloud kernels keep the RDMA and display modules apart.
      - {when: {os: "ubuntu:*", version: "<6.15"}, then: "{kernel_extra_modules}"}
    disk_mb: 600
    system:
      hold:
        - when: {option: hold, family: deb}
          then: ["linux-image-[a-z]*", "linux-headers-[a-z]*", "linux-generic*", "linux-virtual*", linux-aws,
                 linux-azure, linux-gcp, linux-oracle, linux-nvidia, linux-nvidia-64k]
        - when: {option: hold, family: rpm}
          then: [kernel, kernel-core, kernel-modules, kernel-modules-core, kernel-64k, kernel-64k-core, "kernel6.??"]

conflicts:
  - name: secure_boot_key
    when: {secure_boot: unenrolled}
    problem: >-
      {host} has Secure Boot on, and the key that DKMS signs with is not enrolled. The modules would build, and the
      kernel would reject them.
    fix: >-
      Install dkms and mokutil. If there is no key yet, make it with '{dkms_key_command}'. Run
      'mokutil --import {dkms_certificate}', and confirm it on the console at the next boot. Or use signed modules, on
      Ubuntu with railyard_nvidia_driver_origin: distro and railyard_rdma_origin: distro. Or turn Secure Boot off.
    source: https://github.com/MicrosoftDocs/azure-docs/issues/111536
