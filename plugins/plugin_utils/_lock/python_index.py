"""Finds a file of a Python index by its name. pip would choose by the controller's platform, and not the node's."""

from __future__ import annotations

import html
import posixpath
import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from ...module_utils._base.distributions import name_and_version
from ...module_utils._base.errors import RailyardError
from ...module_utils._base.job import Job
from ...module_utils._base.limits import MOST_BYTES_IN_MEMORY
from ...module_utils._base.redaction import redact
from ...module_utils._fetch.url import download
from ...module_utils._fetch.wheels import Pip

_FIX = "Check railyard_python_index, and pip's settings on the controller."


def find_in_index(job: Job, file_name: str, index: str | None, scratch: Path) -> str:
    """Its URL. Without an `index`, the controller's pip says where to look."""
    settings = _pip_settings()
    indexes = [index or settings.get("index-url") or _pip_default(), *settings.get("extra-index-url", "").split()]
    failures = []
    for url in indexes:
        page = f"{url.rstrip('/')}/{name_and_version(file_name)[0]}/"
        try:
            if found := _find(job, page, file_name, scratch / "page"):
                return found
            failures.append(f"{redact(page)} does not list it.")
        except RailyardError as error:
            failures.append(str(error))
    raise RailyardError("\n".join(failures))


@cache
def _pip_settings() -> dict[str, str]:
    return Pip(Job(Path()), {}, Path(tempfile.gettempdir())).settings


@cache
def _pip_default() -> str:
    usage = subprocess.run(
        [sys.executable, "-m", "pip", "download", "--help"], capture_output=True, text=True, env={"COLUMNS": "999"}
    )
    if not (found := re.search(r"--index-url.*\(default (\S+)\)", usage.stdout)):
        raise RailyardError("The controller's Python has no pip to name an index. Set railyard_python_index.")
    return found[1]


def _find(job: Job, page: str, file_name: str, path: Path) -> str | None:
    address = download(
        job,
        page + "index.html" * page.startswith("file:"),
        path,
        _FIX,
        headers={"Accept": "text/html"},
        most=MOST_BYTES_IN_MEMORY,
    )
    for link in re.findall(r"""(?i)<a\s[^>]*?href=["']([^"']+)""", path.read_text("utf-8", "replace")):
        found = urlsplit(urljoin(address, html.unescape(link)))
        if unquote(posixpath.basename(found.path)) == file_name and found.scheme in (
            "http",
            "https",
            urlsplit(page).scheme,
        ):
            is_same_server = urlsplit(page).netloc.rpartition("@")[2] == found.netloc
            return found._replace(
                netloc=urlsplit(page).netloc if is_same_server else found.netloc, fragment=""
            ).geturl()
    return None
