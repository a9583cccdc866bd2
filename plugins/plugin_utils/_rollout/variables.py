"""The variables of the playbook upgrade."""

from __future__ import annotations

from .._planner.options import Reader

ROLLOUT: dict[str, Reader] = {}
