---
title: the container toolkit
description: Gives GPUs to containers, through CDI.
node_wide: true
host_only: true
auto:
  - {wanted: nvidia_driver, not: {asked: [nvidia_driver=distro, nvidia_driver=existing]}}
  - {wanted: amdgpu, family: deb}
after: [nvidia_driver, amdgpu]

options:
  engine:
    default: none
    choices: [none, podman, docker, containerd]
    description: >-
      podman is installed. Docker or containerd, which must be there, is told of NVIDIA's runtime and is not restarted.

terms:
  # AMD's toolkit is known to exist for apt only.
  amd_toolkit: {gpu: only_amd, family: deb}
  # From 1.19.1 NVIDIA's CDI file names the devices' groups. These systems' podman or Docker then rejects all of it.
  old_cdi: {gpu: nvidia, os: ["ubuntu:*", "debian:12", "amzn:2023"]}

origins:
  vendor:
    when: {gpu: true, target: [host, machine_image]}
    repositories: [{when: {gpu: nvidia}, then: cuda}, {when: {term: amd_toolkit}, then: amd_container_toolkit}]
    disk_mb: 300
    matched:
      - when: {gpu: nvidia}
        then: [nvidia-container-toolkit, nvidia-container-toolkit-base, libnvidia-container-tools, libnvidia-container1]
      - {when: {term: amd_toolkit}, then: amd-container-toolkit}
    packages: [{when: {option: engine=podman}, then: [{when: {os: "amzn:*"}, then: docker, else: podman}]}]
    system:
      commands:
        - when: {gpu: nvidia, option: [engine=docker, engine=containerd]}
          run: [nvidia-ctk, runtime, configure, "--runtime={option_engine}"]
        # The package has written the file before our setting was there.
        - when: {term: old_cdi, target: host}
          run:
            - sh
            - -c
            - >-
              if [ -d /run/systemd/system ]; then
              systemctl daemon-reload && systemctl --no-block restart nvidia-cdi-refresh; fi
      # Device numbers can change, so the CDI file is written at each boot.
      units:
        - {when: {gpu: nvidia}, name: nvidia-cdi-refresh.path}
        - {when: {gpu: nvidia}, name: nvidia-cdi-refresh.service, device: nvidia_gpu, starts: false}
        - {when: {term: amd_toolkit}, name: railyard-amd-cdi.service, device: amd_gpu}
      files:
        - when: {term: old_cdi}
          path: /etc/systemd/system/nvidia-cdi-refresh.service.d/railyard-old-engines.conf
          content: |
            [Service]
            Environment=NVIDIA_CTK_CDI_GENERATE_FEATURE_FLAGS=no-additional-gids-for-device-nodes
        - when: {term: amd_toolkit}
          path: /etc/systemd/system/railyard-amd-cdi.service
          content: |
            [Unit]
            Description=Describe the AMD GPUs for container engines
            After=systemd-modules-load.service

            [Service]
            Type=oneshot
            RemainAfterExit=yes
            ExecStartPre=-/bin/udevadm settle
            ExecStart=/usr/bin/amd-ctk cdi generate --output=/etc/cdi/amd.json

            [Install]
            WantedBy=multi-user.target

conflicts:
  - name: container_toolkit_without_amd_cdi
    when: {gpu: only_amd, family: rpm}
    refuses: false
    problem: No repository of AMD's container toolkit is known for {host}, so its GPUs get no CDI file.
    fix: Give containers /dev/kfd and /dev/dri, and the numeric groups of those devices.
    source: ROCm/container-toolkit, README
  - name: container_toolkit_podman_too_old
    when: {gpu: nvidia, os: "ubuntu:22.04", option: engine=podman}
    refuses: false
    problem: Ubuntu 22.04 has podman 3.4, and NVIDIA's CDI file needs 4.1, so its containers get no GPU of {host}.
    fix: Install a later podman, or Docker with railyard_container_toolkit_engine set to docker.
    source: https://github.com/NVIDIA/nvidia-container-toolkit/issues/63
  - name: container_toolkit_without_cdi
    when: {gpu: nvidia, version: "<1.18"}
    problem: The container toolkit {version} has no units that keep the CDI file current.
    fix: Set railyard_container_toolkit_version to "1.18" or higher.
    source: https://docs.nvidia.com/datacenter/cloud-native/container-toolkit/1.20.1/cdi-support.html
