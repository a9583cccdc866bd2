"""The variables of the build cache."""

from __future__ import annotations

from .._planner.options import Reader

CACHE: dict[str, Reader] = {}
