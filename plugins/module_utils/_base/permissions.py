"""Whether another user could put something of theirs where root will run it."""

from __future__ import annotations

import contextlib
import os
import stat
from pathlib import Path


def open_to_all(directory: Path, *inside: str) -> Path | None:
    """The first place that every user can write to. In a sticky parent, such as /tmp, nobody can swap the directory."""
    root = Path(os.path.realpath(directory))
    for path in (*(root / name for name in inside), root, *root.parents):
        with contextlib.suppress(OSError):
            mode = path.stat().st_mode
            if mode & stat.S_IWOTH and not (mode & stat.S_ISVTX and path in root.parents):
                return path
    return None
