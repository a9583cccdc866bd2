"""The variables of locks and mirrors."""

from __future__ import annotations

import os
from typing import Any

from .._planner import spelling
from .._planner.options import Reader
from .lock_file import Lock


def _path(name: str, value: Any) -> str:
    return os.path.abspath(os.path.expanduser(spelling.text(name, value)))


def _mirror(name: str, value: Any) -> str:
    is_path = "://" not in (written := spelling.text(name, value)) and written.startswith(("/", "~", "."))
    return _path(name, value) if is_path else spelling.base_url(name, value)


LOCK: dict[str, Reader] = {
    "lock": lambda name, value: Lock(_path(name, value)),
    "mirror": _mirror,
    "mirror_dir": _path,
    "offline": spelling.boolean,
}
