"""The variables of the build cache."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import RailyardError
from .._planner import spelling
from .._planner.network import NETWORK, secret_text
from .._planner.options import Reader
from .directory import refuse_if_open_to_all

# Any other comma may belong to a name or a password.
_BEFORE_A_PLACE = re.compile(r"\s*,\s*(?=/|~/|\.\.?/|\w+://)")
_NONE = ("none", "false", "no", "off")


def _places(name: str, value: Any) -> list[str]:
    """Directories and URLs. `none` gives no place at all."""
    value = spelling.structure(value)
    listed = value if isinstance(value, list) else [value]
    if all(str(item).strip().lower() in _NONE for item in listed):
        return []
    texts = [secret_text(name, item) for item in listed if not spelling.is_empty(item)]
    return list(dict.fromkeys(_place(name, place) for text in texts for place in _BEFORE_A_PLACE.split(text)))


def _place(name: str, written: str) -> str:
    if written.lower() in _NONE:
        raise RailyardError(f"{name} lists '{written}' beside other places. Give either none, or the places.")
    if not re.match(r"\w+://", written):
        if re.search(r"^(https?:|\[)|://|\0", written, re.I):
            raise RailyardError(f"{name} cannot be read. Give a directory, an https:// URL, a list of them, or none.")
        directory = os.path.abspath(os.path.expanduser(written))
        refuse_if_open_to_all(Path(directory))
        return directory
    if not written.lower().startswith("https://"):
        raise RailyardError(
            f"{name} has a URL that starts with {written.partition('://')[0]}://. What comes from the cache "
            "runs as root, so a server must be reached by https://. Give a directory as a plain path."
        )
    return str(NETWORK["python_index"](name, written))


CACHE: dict[str, Reader] = {"cache": _places, "build_host": spelling.words}
