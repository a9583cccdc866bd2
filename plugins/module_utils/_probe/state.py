"""What Railyard left on the node, and how it has drifted since."""

from __future__ import annotations

import stat

from .._base.layout import Layout
from .._base.records import Json
from .files import file_drift, read_ledger, read_one_record, read_records
from .reader import Reader
from .receipts import probe_system_receipts


def probe_state(reader: Reader, layout: Layout, stack: str, packages: dict[str, Json] | None, deep: bool) -> Json:
    entries = read_records(reader, layout.store_receipts, "files")
    for entry_id, receipt in entries.items():
        receipt["drift"] = file_drift(reader, str(layout.store / entry_id), receipt.pop("files"), deep)
    sources = {
        name: read_one_record(reader, layout.source_record(name), "files")
        for name in reader.names(layout.downloads) or []
    }
    return {
        "prefix": str(layout.prefix),
        "stack": stack,
        "entries": entries,
        "system": probe_system_receipts(reader, layout, packages, deep),
        "sources": {name: record for name, record in sources.items() if record},
        "ledger": read_ledger(reader, layout),
        "generation": probe_generation(reader, layout, stack, deep),
        "checker": probe_checker(reader, layout, stack),
    }


def probe_checker(reader: Reader, layout: Layout, stack: str) -> Json | None:
    """Which railyard-check is installed, and its settings for a stack. None if it is missing or was changed."""
    receipt, status = (
        read_one_record(reader, layout.checker_receipt, "program", "sha256", "stacks"),
        reader.status(layout.checker),
    )
    if (
        not (receipt and status)
        or stat.S_IMODE(status[2]) != 0o755
        or reader.sha256(layout.checker) != receipt["sha256"]
    ):
        return None
    return {"program": receipt["program"], "settings": receipt["stacks"].get(stack)}


def probe_generation(reader: Reader, layout: Layout, stack: str, deep: bool = False) -> Json | None:
    generation = read_one_record(reader, layout.stack(stack) / "current" / "generation.json", "files")
    if generation:
        generation["drift"] = file_drift(reader, "", generation.pop("files"), deep)
    return generation
