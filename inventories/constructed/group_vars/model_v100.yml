---
# CUDA 13 cannot target them.
railyard_cuda_version: "12.9"
