"""Reads Railyard's records through a reader, and compares files with their manifests."""

from __future__ import annotations

import stat
from pathlib import Path

from .._base.layout import Layout
from .._base.records import Json, parse_record
from .._base.spares import FROM_SPARE, spare_of
from .reader import Reader


def file_drift(reader: Reader, base: str, manifest: dict[str, Json], deep: bool) -> list[str]:
    """Compare files with a manifest. Content is hashed only when the time differs, or when `deep` is set."""
    drift = []
    for name, recorded in manifest.items():
        path = f"{base}/{name}" if base else name
        status = reader.status(path)
        if status is None:
            drift.append(f"{path} is missing")
        elif "link" in recorded:
            if reader.link(path) != recorded["link"]:
                drift.append(f"{path} no longer links to {recorded['link']}")
        elif status[0] != recorded["size"] or not stat.S_ISREG(status[2]):
            drift.append(f"{path} was changed")
        elif stat.S_IMODE(status[2]) != recorded["mode"]:
            drift.append(f"{path} has mode {stat.S_IMODE(status[2]):o}, not {recorded['mode']:o}")
        elif (deep or status[1] != recorded["time"]) and reader.sha256(path) not in (recorded["sha256"], None):
            drift.append(f"{path} was changed")
    return drift


def read_one_record(reader: Reader, path: Path, *required: str) -> Json | None:
    text = reader.text(path)
    record = parse_record(text, path, *required)
    if record or text is None:
        return record
    spare = parse_record(reader.text(spare_of(path)), path, *required)
    return spare and {**spare, FROM_SPARE: True}


def read_ledger(reader: Reader, layout: Layout) -> Json:
    return read_one_record(reader, layout.package_ledger, "installed", "begun") or {}


def read_records(reader: Reader, directory: Path, *required: str) -> dict[str, Json]:
    names = [name for name in reader.names(directory) or [] if name.endswith(".json")]
    records = {name.removesuffix(".json"): read_one_record(reader, directory / name, *required) for name in names}
    return {name: record for name, record in records.items() if record}
