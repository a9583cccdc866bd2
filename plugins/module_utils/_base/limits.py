"""Limits on what comes from outside. They lie far above real use, and keep a faulty server from filling a node."""

MOST_BYTES = 200 << 30  # of one download, and of all that an archive holds
MOST_FILES = 2_000_000
MOST_BYTES_IN_MEMORY = 64 << 20  # of a key, a signature, a listing or a lock
