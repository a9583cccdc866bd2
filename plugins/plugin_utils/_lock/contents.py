"""The files that a lock needs, and how the controller gets each. It can be of any platform: all are named exactly."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.job import Job
from ...module_utils._base.records import Json
from ...module_utils._fetch.environment import PINS_FILE, pins_text
from ...module_utils._fetch.git import fetch_git
from ...module_utils._fetch.mirror import place_in_mirror
from ...module_utils._fetch.models import hub
from ...module_utils._fetch.url import download
from .._planner.repositories import secret_urls
from .._planner.settings import Settings
from .._planner.sources import address_of_locked
from .images import save_image
from .lock_file import Lock, files_of
from .python_index import find_in_index

_FIX = "If it has gone from there, run the playbook lock with that component in railyard_update."


@dataclass(frozen=True)
class Item:
    name: str
    place: str
    sha256: str | None  # an image is checked by its id, as it is loaded
    fetch: Callable[[Job, Path], None] = field(repr=False)


def contents_of(lock: Lock, settings: Settings) -> tuple[list[Item], list[str]]:
    """Also returns what a mirror cannot hold."""
    items = [item for section in lock.sections.values() for item in _of_section(section, settings)]
    warnings = []
    for reference, image in lock.images.items():
        if "id" in image:
            fetch = partial(_save, reference, settings.image)
            items.append(Item(reference, place_in_mirror(image), None, fetch))
        else:
            warnings.append(f"Copy {reference} at {image['digest']} to the registry of railyard_workload_mirror.")
    return list({item.place: item for item in items}.values()), warnings


def _of_section(section: Json, settings: Settings) -> Iterator[Item]:
    for locked in (locked for locked in section["downloads"].values() if locked["kind"] != "local"):
        for file in files_of(locked):
            yield Item(file["name"], place_in_mirror(file), file["sha256"], partial(_fetch, locked, file, settings))
    for package in (package for package in section["packages"].values() if package.get("url")):
        fetch = partial(_get, _with_login(package["url"], settings), package["sha256"])
        yield Item(package["file"], place_in_mirror(package), package["sha256"], fetch)


def _save(reference: str, options: Json, job: Job, path: Path) -> None:
    save_image(reference, options, path)


def _get(url: str, sha256: str, job: Job, path: Path, headers: dict[str, str] | None = None) -> None:
    download(job, url, path, _FIX, headers=headers, keep=sha256, sha256=sha256)


def _fetch(locked: Json, file: Json, settings: Settings, job: Job, path: Path) -> None:
    kind, get = locked["kind"], partial(_get, sha256=file["sha256"], job=job, path=path)
    source = address_of_locked(locked, settings) if locked.get("url") else {}
    address: str = source.get("secret_url") or locked.get("url", "")
    if kind == "url":
        get(address)
    elif kind == "distro":
        get(_with_login(locked["found_at"], settings))
    elif kind == "git":
        job.begin(locked["what"], "git")
        (scratch := path.with_name("git")).mkdir()
        fetch_git(job, {**source, "recorded": locked, "commit": None}, scratch)
        (scratch / file["name"]).replace(path)
    elif kind == "model":
        server, headers = hub()
        name = quote(unquote(file["name"].removeprefix("file-")))
        get(f"{server}/{locked['model']['name']}/resolve/{locked['commit']}/{name}", headers=headers)
    elif kind == "environment" and file["name"] == PINS_FILE:
        path.write_text(pins_text(locked["pins"]), "utf-8")
    elif kind in ("wheels", "environment"):
        get(find_in_index(job, file["name"], address or settings.network.get("python_index"), path.parent))
    else:
        raise RailyardError(f"{locked['what']} is of the unknown kind {kind}. Upgrade the railyard.gpu collection.")


def _with_login(url: str, settings: Settings) -> str:
    """A lock holds no credentials. Those that the variables give for a place apply below it."""
    mirrors = [settings.network.get(name, {}) for name in ("apt_mirror", "dnf_mirror")]
    known = [
        *secret_urls(settings).values(),
        *(u for m in mirrors for u in ([m] if isinstance(m, str) else m.values())),
    ]
    parts = urlsplit(url)

    def shared_path(other: str) -> int:
        return len(os.path.commonpath([urlsplit(other).path or "/", parts.path or "/"]))

    logins = [one for one in known if one.startswith(f"{parts.scheme}://") and _has_login_for(one, parts.netloc)]
    return parts._replace(netloc=urlsplit(max(logins, key=shared_path)).netloc).geturl() if logins else url


def _has_login_for(url: str, server: str) -> bool:
    return urlsplit(url).netloc.endswith(f"@{server}")
