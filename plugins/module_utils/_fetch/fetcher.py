"""The one way in for downloads. Each is kept with a record of what it is and of its files' hashes."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Callable
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import Job
from .._base.layout import Layout
from .._base.records import Json, file_sha256, read_record, write_record
from .distro_source import fetch_distro_source
from .environment import fetch_environment
from .git import fetch_git
from .mirror import fetch_mirrored
from .models import fetch_model
from .url import fetch_url
from .wheels import fetch_wheels

# Each transport fills a directory, and returns the version that it found, or more to record.
_TRANSPORTS: dict[str, Callable[[Job, Json, Path], str | Json]] = {
    "git": fetch_git,
    "mirror": fetch_mirrored,
    "model": fetch_model,
    "environment": fetch_environment,
    "url": fetch_url,
    "wheels": fetch_wheels,
    "distro": fetch_distro_source,
}


def is_kept(layout: Layout, source: Json) -> bool:
    record = read_record(layout.source_record(source["id"]), "files")
    if (
        record is None
        or _unrecorded(source, record["files"])
        or source.get("refresh") not in (None, record.get("refresh"))
    ):
        return False
    directory = layout.downloads / source["id"]
    return all(
        (directory / file["name"]).is_file() and file_sha256(directory / file["name"]) == file["sha256"]
        for file in record["files"]
    )


def fetch(job: Job, layout: Layout, source: Json) -> None:
    """`source["recorded"]` holds what an earlier download gave. The same files must come again."""
    job.begin(source["what"], "download")
    draft = layout.work / f"download-{source['id']}"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        found = _TRANSPORTS[source["kind"]](job, source, draft)
        learned = {"version": found} if isinstance(found, str) else {"version": source["version"], **found}
        learned = {**_whence(source), **learned}
        learned.update({"refresh": source["refresh"]} if source.get("refresh") else {})
        files = [{"name": path.name, "sha256": file_sha256(path)} for path in sorted(draft.iterdir())]
        _enforce_record(source, files)
        write_record(draft / "source.json", {"id": source["id"], "what": source["what"], "files": files, **learned})
        shutil.rmtree(layout.downloads / source["id"], ignore_errors=True)
        layout.downloads.mkdir(exist_ok=True)
        draft.rename(layout.downloads / source["id"])
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if not job.log.stat().st_size:
            job.log.unlink()
            with contextlib.suppress(OSError):
                layout.logs.rmdir()


def _whence(source: Json) -> Json:
    """For the bill of materials. `url` has no credentials, and is never the mirror's."""
    return {"kind": "local"} if source.get("local") else {key: source[key] for key in ("kind", "url") if key in source}


def _unrecorded(source: Json, files: list[Json]) -> list[Json]:
    if not source.get("recorded"):
        return []
    expected = {file["sha256"] for file in source["recorded"]["files"]}
    return [file for file in files if file["sha256"] not in expected]


def _enforce_record(source: Json, files: list[Json]) -> None:
    if differing := _unrecorded(source, files):
        raise RailyardError(
            f"{source['what']}: {differing[0]['name']} now has the SHA-256 {differing[0]['sha256']}, which is not what "
            f"was recorded when it was first used. If the new file is right, set railyard_{source['name']}_source "
            f"and railyard_{source['name']}_sha256 to it."
        )
