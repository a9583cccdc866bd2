"""A cache on an HTTPS server. The controller reads its records, and the nodes fetch its archives."""

from __future__ import annotations

import base64
import http.client
import ssl
import time
import urllib.request
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlsplit

from ...module_utils._base.records import Json, fingerprint, write_atomically
from ...module_utils._base.redaction import redact
from . import records

_TIMEOUT = 15
_WAITS = (1, 3)
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
# A bucket that may not be listed answers 403 for what it lacks.
_ABSENT_STATUSES = (403, 404, 410)


class _OnlyHttps(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        if urlsplit(newurl).scheme != "https":
            raise URLError("it redirects to plain HTTP")
        moved = super().redirect_request(req, fp, code, msg, headers, newurl)
        if moved and moved.host == urlsplit(req.full_url).netloc and req.has_header("Authorization"):
            moved.add_unredirected_header("Authorization", req.get_header("Authorization"))
        return moved


class Server:
    def __init__(self, url: str, network: Json, answers: Path) -> None:
        """`answers` lasts for the run, so that a fleet asks each question once."""
        self.name, self._url, self._network = redact(url), url, network
        self._answers = answers / fingerprint(self.name)

    def address(self, name: str) -> str:
        """With credentials."""
        return f"{self._url}/{quote(name)}"

    def read(self, name: str) -> bytes | None:
        answer, failure = self._answers / fingerprint(name), self._answers / "failure"
        if not answer.exists():
            if failure.exists():
                raise OSError(failure.read_text("utf-8"))
            try:
                content = self._persist(name)
            except (OSError, http.client.HTTPException, ValueError) as error:
                write_atomically(failure, _explain(error))
                raise OSError(_explain(error)) from None
            write_atomically(answer, b"-" if content is None else b"+" + content)
        kept = answer.read_bytes()
        return kept[1:] if kept.startswith(b"+") else None

    def _persist(self, name: str) -> bytes | None:
        waits = list(_WAITS)
        while True:
            try:
                return self._get(name)
            except HTTPError as error:
                error.close()
                if error.code in _ABSENT_STATUSES:
                    return None
                if error.code not in _PASSING_STATUSES or not waits:
                    raise
                time.sleep(waits.pop(0))

    def _get(self, name: str) -> bytes:
        request, parts = urllib.request.Request(f"{self.name}/{quote(name)}"), urlsplit(self._url)
        if parts.username is not None:
            login = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()
            request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login).decode()}")
        context = ssl.create_default_context()
        if self._network.get("ca_certificate"):
            context.load_verify_locations(cadata=self._network["ca_certificate"])
        handlers = (urllib.request.ProxyHandler(self._proxies()), urllib.request.HTTPSHandler(context=context))
        with urllib.request.build_opener(*handlers, _OnlyHttps).open(request, timeout=_TIMEOUT) as response:
            return bytes(response.read(records.MOST_RECORD_BYTES + 1))

    def _proxies(self) -> dict[str, str] | None:
        """None leaves it to the controller's environment."""
        exempt = {"no": ",".join(self._network.get("no_proxy", []))}
        if urllib.request.proxy_bypass_environment(urlsplit(self.name).netloc, exempt):  # type: ignore[attr-defined]
            return {}
        return {"https": self._network["proxy"]} if self._network.get("proxy") else None


def _explain(error: Exception) -> str:
    if isinstance(error, (ValueError, http.client.InvalidURL)):
        # Their text quotes pieces of a URL, where redaction cannot tell a password.
        return "its URL, or the proxy's, is not valid"
    reason = error.reason if isinstance(error, URLError) and not isinstance(error, HTTPError) else error
    is_distrusted = isinstance(reason, ssl.SSLCertVerificationError)
    return redact(str(reason)) + "; if a private authority signs for it, set railyard_ca_certificate" * is_distrusted
