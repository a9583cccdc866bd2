"""The variables of rollback, remove and the collection of old generations."""

from __future__ import annotations

from .._planner.options import Reader

HISTORY: dict[str, Reader] = {}
