---
title: ROCm
description: >-
  AMD's compiler, runtime and libraries. Releases to 7.2 come from one repository each, and later ones from the Core
  SDK. Each has a directory of its own, so stacks can hold different ones.
essential: true
auto: {gpu: amd}
after: [amdgpu]
# With ROCM_PATH set, Debian's compiler does not find its device libraries.
homes: [ROCM_HOME, {when: {not: {origin: distro}}, then: ROCM_PATH}]
private_libraries: {not: {option: library_path}}
environment:
  HSA_OVERRIDE_GFX_VERSION: {when: {term: overridden}, then: 10.3.0}
devel_files: [bin/hipcc*, bin/amdclang*, bin/amdflang*, llvm/bin/*, lib/llvm/bin/*]

options:
  override:
    default: true
    description: Present an RDNA2 GPU that ROCm has no code for, such as the Radeon 680M, as gfx1030. AMD does not support it.
  library_path:
    default: true
    description: Put its libraries on the loader's path. Turn it off beside a torch wheel that carries another ROCm.

terms:
  on_library_path: {option: library_path}
  overridden: {option: override, gpu_target: "gfx103[1-6]", not: {gpu_target: ["gfx9*", "gfx1[12]*"]}}

origins:
  vendor:
    versions: ["10.1", "10.0", "7.14", 7.2.4, 7.2.3, 7.2.2, 7.2.1, 7.2.0, 7.1.1, 7.1.0, 7.0.3, 7.0.2, 7.0.1, 7.0.0, 6.4.4,
               6.4.3, 6.4.2, 6.4.1, 6.4.0]
    when: [{version: "<7.13"}, {gpu_target: "gfx*"}]
    limit: the Core SDK is packaged for each GPU, and railyard_gpu_targets names none of AMD's
    repositories: [{when: {version: ">=7.13"}, then: rocm_core, else: [rocm, {when: {version: ">=7"}, then: amd_graphics}]}]
    home: {when: {version: ">=7.13"}, then: "/opt/rocm/core-{series}", else: "/opt/rocm-{version}"}
    prerequisites: [{when: {os: "rocky:9"}, then: epel-release}]
    disk_mb: 25000
    matching: "*"
    # Not the package rocm: it brings the distribution's Open MPI and UCX, which collide with DOCA's.
    matched:
      - when: {version: "<7.13"}
        then: ["rocm-hip-sdk{version}"]
        else:
          - when: {term: overridden}
            then: amdrocm-core-sdk{series}-gfx1030
            else: amdrocm-core-sdk{series}-{gfx_target}
    packages:
      - when: {version: "<7.13"}
        then:
          - amd-smi-lib{version}
          # Ray counts GPUs through this library, and silently finds none without it.
          - rocm-smi-lib{version}
          - {when: {family: deb}, then: "rccl-dev{version}", else: "rccl-devel{version}"}
        else: [libatomic1, libquadmath0]
  distro:
    on_request: true
    when: {os: "debian:13"}
    limit: it is known to be complete only in Debian 13
    packages: [hipcc, libamdhip64-dev, rocminfo]
    ships: {"debian:13": "5.7"}
    disk_mb: 2000
  image: {builder: archive, on_request: true, disk_mb: 50000}
  existing: {}

search:
  homes: ["/opt/rocm/core-*", "/opt/rocm-*", /opt/rocm]
  files: [.info/version]
  version: ['^(\d+\.\d+\.\d+)']

proofs:
  - {run: [hipcc, --version], prints: HIP version}

foreign:
  - when: {origin: vendor, version: "<7.13"}
    what: ROCm's packages without a version in their names, which AMD's versioned ones conflict with
    name: rocm
    packages: [rocm-core]
    family: ["roc*", "hip*", "hsa*", "amd-smi*", "rccl*", "comgr*", "miopen*"]

conflicts:
  - name: rocm_too_old_for_gpu
    when:
      - {version: "<6", gpu_target: gfx942, not: {origin: distro}}
      - {version: "<7", gpu_target: gfx950}
      - {version: "<6.4.1", gpu_target: [gfx1101, gfx1200, gfx1201]}
      - {version: "<6.4.4", gpu_target: [gfx1150, gfx1151]}
      - {version: "<7.14", gpu_target: [gfx1102, gfx1103, gfx1152]}
    problem: ROCm {version} has no code for {gpus} of {host} ({gpu_targets}).
    fix: Set railyard_rocm_version to a later release, with the origin vendor.
    source: AMD's compatibility matrices
  - name: rocm_dropped_gpu
    when: {version: ">6.3", gpu_target: gfx906}
    problem: ROCm {version} no longer has code for {gpus} of {host} ({gpu_targets}). 6.3.3 was the last.
    fix: Set railyard_rocm_origin to distro or existing.
    source: AMD's compatibility matrices
  - name: rocm_outside_driver_window
    when:
      - {amdgpu: "<6.4", version: ">=7.1"}
      - {amdgpu: "6.4", version: ">7.2"}
      - {amdgpu: ">=30.10", version: "<6.2"}
      - {amdgpu: ">=30.20", version: "<6.3"}
      - {amdgpu: ">=31", version: "<7"}
    problem: ROCm {version} and amdgpu {amdgpu_version} on {host} are more than the year apart that AMD supports.
    fix: Change railyard_rocm_version or railyard_amdgpu_version, or remove one so that it follows the other.
    source: ROCm/amdgpu-docs, the compatibility matrix
  - name: rocm_signature_too_old
    when: {origin: vendor, version: "<7", os: "debian:13"}
    refuses: false
    problem: Debian 13's apt rejects the signature of AMD's repository for ROCm {version}, unless a mirror signs it anew.
    fix: Set railyard_rocm_version to "7.1" or later.
    source: https://github.com/ROCm/legacy-rocm-build/issues/5619
  - name: rocm_unsupported_gpu
    when: {term: overridden}
    refuses: false
    problem: >-
      ROCm has no code for {gpus} of {host}. HSA_OVERRIDE_GFX_VERSION=10.3.0 presents it as gfx1030, which is
      unsupported and can crash.
    fix: Try a matrix multiplication before you rely on it.
    source: https://github.com/ROCm/legacy-rocm-build/issues/3015
  - name: rocm_no_code_for_gpu
    when: {gpu_target: "gfx103[1-6]", not: {term: overridden}}
    problem: ROCm has no code for {gpus} of {host} ({gpu_targets}), and the override would apply to every GPU.
    fix: "Set railyard_rocm_override: true if it is the only GPU, or give it \"kind: ignore\" in railyard_devices."
    source: https://github.com/ROCm/legacy-rocm-build/issues/3015
