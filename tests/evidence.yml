---
# What the tests run, on x86_64, for docs/support.md. Each origin lists its platforms, and the test that shows it.
# `real` is the real software on the real system, with no GPU. `stand-in` means that the software or the system is one.
ainic: {vendor: {stand-in: ["ubuntu:24.04"], by: doca}}
amdgpu: {vendor: {stand-in: ["debian:13", "ubuntu:24.04"], by: "rocm, rocm_disagg"}}
apex: {source: {stand-in: ["debian:13"], by: deepep_training}}
application: {distro: {real: ["debian:13"], by: "rocm_ray, integration"}}
aws_cli: {archive: {stand-in: ["debian:13", "ubuntu:24.04"], by: "aws_efa, nixl_bench"}}
aws_ofi_nccl:
  vendor: {stand-in: ["debian:13"], by: aws_efa}
  source: {stand-in: ["debian:13"], by: mpi}
aws_sdk_cpp: {source: {stand-in: ["ubuntu:24.04"], by: nixl_bench}}
base_image: {distro: {stand-in: ["debian:13"], by: aws_efa}}
bnxt: {vendor: {stand-in: ["ubuntu:24.04"], by: doca}}
container_toolkit: {vendor: {stand-in: ["debian:13", "rocky:9", "ubuntu:24.04"], by: "cuda, dnf, rocm, rocm_disagg"}}
cuda:
  vendor: {stand-in: ["debian:13", "rocky:9"], by: "cuda, dnf"}
  wheel: {real: ["debian:13"], by: default}
  existing: {real: ["debian:13"], by: integration}
cudnn: {vendor: {stand-in: ["debian:13"], by: deepep_training}}
dcgm: {vendor: {stand-in: ["debian:13", "rocky:9"], by: "cuda, dnf"}}
deepep: {source: {stand-in: ["debian:13"], by: deepep_training}}
doca: {vendor: {stand-in: ["ubuntu:24.04"], by: doca}}
efa:
  vendor: {stand-in: ["debian:13"], by: efa}
  existing: {stand-in: ["debian:13"], by: efa}
etcd: {archive: {stand-in: ["debian:13", "ubuntu:24.04"], by: "aws_efa, nixl_bench"}}
etcd_cpp: {source: {stand-in: ["debian:13", "ubuntu:24.04"], by: "aws_efa, nixl_bench"}}
fabric_manager: {vendor: {stand-in: ["debian:13", "rocky:9"], by: "cuda, dnf"}}
flash_attn: {source: {stand-in: ["debian:13"], by: deepep_training}}
gdrcopy: {source: {stand-in: ["debian:13"], by: cuda}}
gusli: {source: {stand-in: ["ubuntu:24.04"], by: nixl_bench}}
huggingface: {archive: {real: ["debian:13"], by: rocm_ray}}
hwloc:
  source: {real: ["debian:13"], by: integration}
  distro: {real: ["debian:13"], by: integration}
imex: {vendor: {stand-in: ["debian:13"], by: cuda}}
kernel:
  distro: {real: ["debian:12", "debian:13"], stand-in: ["ubuntu:24.04", "rocky:9"], by: "debian, cuda, doca, dnf"}
kvbench: {source: {stand-in: ["ubuntu:24.04"], by: nixl_bench}}
libfabric:
  vendor: {stand-in: ["debian:13"], by: efa}
  distro: {real: ["debian:13"], by: integration}
  source: {real: ["debian:13"], by: default}
  existing: {real: ["debian:13"], by: integration}
nccl:
  wheel: {real: ["debian:13"], by: default}
  source: {real: ["debian:13"], by: source}
  archive: {stand-in: ["debian:13"], by: cuda}
  vendor: {stand-in: ["debian:13"], by: cuda}
  existing: {real: ["debian:13"], by: integration}
nccl_tests: {source: {stand-in: ["debian:13"], by: "aws_efa, mpi"}}
nixl:
  wheel: {real: ["debian:13"], by: default}
  source: {stand-in: ["debian:13", "ubuntu:24.04"], by: "aws_efa, nixl_bench"}
nixlbench: {source: {stand-in: ["debian:13", "ubuntu:24.04"], by: "aws_efa, nixl_bench"}}
nsight: {archive: {stand-in: ["debian:13"], by: deepep_training}}
nvidia_driver:
  vendor: {stand-in: ["debian:13", "rocky:9"], by: "cuda, dnf"}
  distro: {real: ["debian:12"], by: debian}
  existing: {stand-in: ["debian:13"], by: cuda}
nvlsm: {vendor: {stand-in: ["debian:13"], by: cuda}}
nvshmem:
  wheel: {real: ["debian:13"], by: default}
  archive: {stand-in: ["debian:13"], by: cuda}
  vendor: {stand-in: ["debian:13"], by: cuda}
  existing: {real: ["debian:13"], by: integration}
  source: {stand-in: ["debian:13"], by: "aws_efa, deepep_training"}
nvshmem4py: {source: {stand-in: ["debian:13"], by: aws_efa}}
openmpi:
  vendor: {stand-in: ["debian:13"], by: aws_efa}
  source: {real: ["debian:13"], by: mpi}
  existing: {real: ["debian:13"], by: deepep_training}
python:
  archive: {stand-in: ["debian:13", "ubuntu:24.04"], by: "aws_efa, nixl_bench"}
  existing: {real: ["debian:13"], by: "rocm_ray, integration"}
rccl:
  vendor: {stand-in: ["debian:13"], by: rocm}
  distro: {real: ["debian:13"], by: debian}
rdma:
  vendor: {stand-in: ["debian:13", "ubuntu:24.04"], by: "efa, doca"}
  distro: {real: ["debian:13"], by: "default, vm"}
rocm:
  vendor: {stand-in: ["debian:13", "ubuntu:24.04"], by: "rocm, rocm_disagg"}
  distro: {real: ["debian:13"], by: debian}
rust: {archive: {stand-in: ["debian:13"], by: aws_efa}}
sshd: {distro: {real: ["debian:13"], by: aws_efa}}
torch: {wheel: {real: ["debian:13"], by: "rocm_ray, deepep_training"}}
tuning: {distro: {real: ["debian:13"], stand-in: ["rocky:9"], by: "vm, dnf"}}
ucx:
  wheel: {real: ["debian:13"], by: integration}
  distro: {real: ["debian:13"], by: default}
  source: {real: ["debian:13"], by: source}
  existing: {real: ["debian:13"], by: integration}
uv: {wheel: {real: ["debian:13"], by: integration}}
venv: {wheel: {real: ["debian:13"], by: integration}}
