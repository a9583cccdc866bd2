"""Downloads one URL, with the node's certificate store and proxy settings."""

from __future__ import annotations

import errno
import http.client
import posixpath
import re
import shutil
import ssl
import string
import time
from collections.abc import Callable, Mapping
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urljoin, urlsplit

from ansible.module_utils.urls import open_url

from .._base.errors import RailyardError
from .._base.job import Job
from .._base.layout import Layout
from .._base.limits import MOST_BYTES
from .._base.records import Json, file_sha256, fingerprint
from .._base.redaction import redact
from .partial import Partial

WAITS = (1, 3, 9, 27)
_LONGEST_WAIT = 300
_USED_UP = r"\br=0; ?t=([0-9]{1,9})"
_CANNOT_RESUME = 416
_PASSING_STATUSES = (408, _CANNOT_RESUME, 425, 429, 500, 502, 503, 504)
_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_PROXY_REFUSED = re.compile(r"Tunnel connection failed: 40[137]|HTTP Error 407")


def fetch_url(job: Job, source: Json, directory: Path) -> str:
    name = posixpath.basename(unquote(urlsplit(source["url"]).path))
    path = directory / (name if name.strip(".") and name != "source.json" else "download")
    variable = f"railyard_{source['name']}"
    fix = f"Check {variable}_source and railyard_mirror."
    keep = f"{source.get('id')}/{source['url']}"
    download(job, source.get("secret_url") or source["url"], path, fix, keep=keep, sha256=source.get("sha256"))
    if source.get("sha256") and (found := file_sha256(path)) != source["sha256"]:
        raise RailyardError(
            f"{source['what']}: {source['url']} has the SHA-256 {found}, but {source['sha256']} was expected. "
            f"The file was discarded. Correct {variable}_sha256 or {variable}_source if you trust it."
        )
    return str(source["version"])


def download(
    job: Job,
    url: str,
    path: Path,
    fix: str,
    sleep: Callable[[float], None] = time.sleep,
    headers: Mapping[str, str] | None = None,
    keep: str | None = None,
    sha256: str | None = None,
    most: int = MOST_BYTES,
) -> str:
    """Retry what may pass, and continue where a broken transfer stopped. Returns the URL that redirects led to.

    With `keep`, which names the content, a later run continues too. `sha256` only decides whether the start that was
    continued is sound: the caller judges the result.
    """
    partials = Layout(str(job.log.parent.parent)).downloads / ".partial"
    partial = Partial(partials / fingerprint(keep) if keep else path, url, sha256, bool(keep), most)

    def attempt() -> None:
        if _transfer(job, url, partial, headers or {}) and sha256 and file_sha256(partial.path) != sha256:
            partial.begin(None)
            _transfer(job, url, partial, headers or {})

    try:
        _persist(job, url, partial, fix, attempt, sleep)
        if keep:
            shutil.move(str(partial.path), path)
    finally:
        partial.put_aside()
    return partial.url


def _persist(
    job: Job, url: str, partial: Partial, fix: str, attempt: Callable[[], None], sleep: Callable[[float], None]
) -> None:
    waits, furthest = list(WAITS), partial.size
    while True:
        try:
            return attempt()
        except (http.client.InvalidURL, ValueError) as error:
            # Their text quotes pieces of the URL, where redaction cannot tell a password.
            raise RailyardError(
                f"{job.subject}: {redact(url)} is not a valid URL. Percent-encode any special characters. {fix}"
            ) from error
        except (OSError, http.client.HTTPException) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                partial.path.write_bytes(b"")
                raise RailyardError(
                    f"{job.subject}: no space is left for {partial.path}. Free some, and run again."
                ) from error
            if isinstance(error, HTTPError) and error.code == _CANNOT_RESUME:
                if partial.sha256 and file_sha256(partial.path) == partial.sha256:
                    return None
                partial.begin(None)
            # A large file may break off many times. Only attempts that get no further count.
            if partial.size > furthest:
                waits, furthest = list(WAITS), partial.size
            if not waits or not _may_pass(error):
                reason = error.reason if isinstance(error, URLError) and not isinstance(error, HTTPError) else error
                message = f"{job.subject}: cannot download {url} ({reason}). {_network_fix(reason) or fix}"
                raise RailyardError(redact(message)) from error
            wait = max(waits.pop(0), min(_asked_wait(error), _LONGEST_WAIT))
            job.step(redact(f"trying again in {wait} s after: {error}"))
            sleep(wait)


def _asked_wait(error: Exception) -> int:
    """A server that limits its rate says when to come back: in Retry-After, or in RateLimit as Hugging Face does."""
    if not isinstance(error, HTTPError):
        return 0
    after = error.headers.get("Retry-After", "").strip()
    if seconds := re.fullmatch(r"([0-9]{1,9})", after) or re.search(_USED_UP, error.headers.get("RateLimit", "")):
        return int(seconds[1])
    date = parsedate_tz(after)
    return int(mktime_tz(date) - time.time()) if date else 0


def _network_fix(reason: object) -> str | None:
    if isinstance(reason, ssl.SSLCertVerificationError):
        return "If a private authority signs for this server or for your proxy, set railyard_ca_certificate."
    return "Check railyard_proxy and railyard_no_proxy." if _PROXY_REFUSED.search(str(reason)) else None


def _may_pass(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return error.code in _PASSING_STATUSES
    cause = error.reason if isinstance(error, URLError) else error
    return not isinstance(cause, (FileNotFoundError, PermissionError, str)) and not _network_fix(cause)


def open_with_credentials(url: str, headers: Mapping[str, str] | None = None, **options: Any) -> Any:
    """The user and password of the URL, and an Authorization header, go to its server and to no other.

    Redirects are followed here, because urllib would also send a proxy's password on to a host that has no proxy.
    """
    headers, parts = dict(headers or {}), urlsplit(url)
    user, password = parts.username and unquote(parts.username), unquote(parts.password or "")
    for _ in range(_MOST_REDIRECTS):
        parts = parts._replace(netloc=parts.netloc.rpartition("@")[2])
        try:
            return open_url(
                parts.geturl(),
                headers=headers,
                url_username=user,
                url_password=password,
                force_basic_auth=bool(user),
                use_netrc="authorization" not in map(str.lower, headers),
                follow_redirects="none",
                decompress=False,
                timeout=60,
                **options,
            )
        except HTTPError as error:
            location = quote(error.headers.get("Location", ""), string.punctuation, "latin-1")
            moved = urlsplit(urljoin(parts.geturl(), location))
            if error.code not in _REDIRECTS or not location or moved.scheme not in ("http", "https"):
                raise
            error.close()
            if (moved.scheme, moved.netloc) != (parts.scheme, parts.netloc):
                user, password = moved.username and unquote(moved.username), unquote(moved.password or "")
                headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
            parts = moved
    raise URLError("it redirects without end")


def _validator(response: Any) -> str | None:
    """A weak ETag does not vouch for the bytes."""
    tag = response.headers.get("ETag")
    return (tag if tag and not tag.startswith("W/") else None) or response.headers.get("Last-Modified")


def _transfer(job: Job, url: str, partial: Partial, headers: Mapping[str, str]) -> bool:
    """Returns whether it continued an earlier start."""
    have = partial.size
    asked = {"Range": f"bytes={have}-", **({"If-Range": partial.validator} if partial.validator else {})}
    with open_with_credentials(url, {**headers, **(asked if have else {})}) as response:
        continues, partial.url = response.status == 206, response.url
        start = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
        if not continues:
            partial.begin(_validator(response))
        elif (start and int(start[1]) != have) or partial.validator not in (None, _validator(response)):
            # Some servers ignore If-Range.
            partial.begin(None)
            raise ConnectionError("the file has changed on the server")
        _receive(job, response, partial)
    return bool(continues)


def _receive(job: Job, response: Any, partial: Partial) -> None:
    with partial.path.open("ab") as stream:
        length = response.headers.get("Content-Length")
        whole = re.search(r"/(\d+)$", response.headers.get("Content-Range", ""))
        total = int(whole[1]) if whole else stream.tell() + int(length) if length else None
        shown = 0.0
        while block := response.read(1 << 18):
            if max(total or 0, stream.tell()) > partial.most:
                stream.truncate(0)
                raise RailyardError(f"{job.subject}: {redact(partial.url)} has more than {partial.most >> 20} MB.")
            stream.write(block)
            if time.monotonic() - shown > 2:
                job.step(f"downloading, {stream.tell() >> 20} of {total >> 20 if total else '?'} MB")
                shown = time.monotonic()
        if total and stream.tell() < total:
            raise ConnectionError("the transfer ended early")
