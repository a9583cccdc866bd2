"""Second copies of the records that say what is Railyard's. No later run could work those out again."""

from __future__ import annotations

from pathlib import Path

from .records import Json, sync_to_disk, write_record

FROM_SPARE = "from_spare"  # the key that marks a record which was read from its second copy


def spare_of(path: Path) -> Path:
    return path.parent / "spare" / path.name


def write_with_spare(path: Path, record: Json) -> None:
    for copy in (spare_of(path), path):
        write_record(copy, {key: value for key, value in record.items() if key != FROM_SPARE})
    # The packages may be on another file system, which a power cut could leave ahead of this one.
    sync_to_disk([path.parent])


def remove_with_spare(path: Path) -> None:
    spare_of(path).unlink(missing_ok=True)
    path.unlink()
