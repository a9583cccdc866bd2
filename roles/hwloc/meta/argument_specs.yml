---
# Written by scripts/generate from the catalog.
argument_specs:
  main:
    short_description: Add hwloc to the node's stack
    description:
      - The library, lstopo and hwloc-bind, which show the cores and memory nearest to each GPU and NIC, and bind
        a process to them.
      - Brings what it needs, and rebuilds what depends on it.
    options:
      railyard_hwloc_enabled:
        description: Set to false to take it away.
        type: raw
      railyard_hwloc_version:
        description: A release or a series, in quotes. By default what is installed, else the newest that works.
        type: raw
      railyard_hwloc_origin:
        description: Where it comes from, one of source, distro.
        type: raw
      railyard_hwloc_source:
        description: A URL, C(git+URL@ref), a path on the controller, or C(distro) for the distribution's source
          package.
        type: raw
      railyard_hwloc_sha256:
        description: The checksum of the download.
        type: raw
      railyard_hwloc_build_args:
        description: More arguments for the build from source.
        type: raw
      railyard_hwloc_patches:
        description: Patches for the source, as paths on the controller, URLs, or mappings with C(url) and C(sha256).
        type: raw
      railyard_hwloc_debug:
        description: Build it from source with assertions and debugging symbols.
        type: raw
