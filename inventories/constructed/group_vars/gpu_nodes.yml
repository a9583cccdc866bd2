---
railyard_nvidia_driver_version: "580"
