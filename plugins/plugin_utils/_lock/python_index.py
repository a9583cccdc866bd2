"""Finds a file of a Python index by its name. pip would choose by the controller's platform, and not the node's."""

from __future__ import annotations

import html
import posixpath
import re
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from ...module_utils._base.distributions import name_and_version
from ...module_utils._base.errors import RailyardError
from ...module_utils._base.job import Job
from ...module_utils._base.redaction import redact
from ...module_utils._fetch.url import download
from ...module_utils._fetch.wheels import Pip

_PIP_DEFAULT = "https://pypi.org/simple"
_FIX = "Check railyard_python_index, and pip's settings on the controller."


def find_in_index(job: Job, file_name: str, index: str | None, scratch: Path) -> str:
    """Its URL. Without an `index`, the controller's pip says where to look."""
    settings = Pip(job, {}, scratch).settings
    indexes = [index or settings.get("index-url", _PIP_DEFAULT), *settings.get("extra-index-url", "").split()]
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


def _find(job: Job, page: str, file_name: str, path: Path) -> str | None:
    address = download(job, page + "index.html" * page.startswith("file:"), path, _FIX, headers={"Accept": "text/html"})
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
