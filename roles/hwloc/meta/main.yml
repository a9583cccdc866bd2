---
# Written by scripts/generate from the catalog.
galaxy_info:
  author: The Railyard contributors
  description: Add hwloc to the node's stack
  license: GPL-3.0-or-later
  min_ansible_version: '2.17'
