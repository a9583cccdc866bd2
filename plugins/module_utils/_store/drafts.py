"""Clears the prefix of the half-written files of processes that were killed."""

from __future__ import annotations

from .._base.layout import Layout
from .._base.records import remove_drafts

# Where others may keep files too, ours are named one by one.
_WRITTEN = (
    *("lease.json", "image.json", "bin/railyard-check", "downloads/*/source.json", "packages/*.json"),
    *("receipts/**/*", "stacks/*/*", "stacks/*/generations/*/*", "modulefiles/.modulerc", "modulefiles/railyard/*/*"),
)


def clear_drafts(layout: Layout) -> None:
    for pattern in _WRITTEN:
        remove_drafts(layout.prefix, pattern)
