"""Takes files from a mirror that the playbook mirror made. Each lies there under its SHA-256."""

from __future__ import annotations

from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import Job
from .._base.records import Json, file_sha256
from .url import download

FIX = "Check railyard_mirror, and run the playbook mirror with this lock."


def place_in_mirror(file: Json) -> str:
    """An image lies under its id."""
    return f"files/{file['sha256']}" if "sha256" in file else f"files/image-{file['id']}.tar"


def fetch_from_mirror(job: Job, base_url: str, file: Json, path: Path) -> None:
    """`file` has the `name` and the `sha256` that the lock gives."""
    url = f"{base_url.rstrip('/')}/{place_in_mirror(file)}"
    download(job, url, path, FIX, keep=file["sha256"], sha256=file["sha256"])
    if file_sha256(path) != file["sha256"]:
        path.unlink()
        raise RailyardError(f"{job.subject}: the mirror's copy of {file['name']} is damaged. {FIX}")


def fetch_mirrored(job: Job, source: Json, directory: Path) -> Json:
    """Gives the record that the download from its origin gave."""
    for file in source["recorded"]["files"]:
        fetch_from_mirror(job, source["mirror"], file, directory / file["name"])
    return {key: value for key, value in source["recorded"].items() if key not in ("id", "files")}
