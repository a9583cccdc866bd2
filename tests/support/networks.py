"""A corporate network on the loopback interface: a private authority, a mirror with a password, and tinyproxy."""

import base64
import contextlib
import email.message
import email.utils
import hashlib
import http.server
import re
import socket
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

MIRROR_PASSWORD = "mirror/pa$s@word"
PROXY_PASSWORD = "proxy-password"


def _basic(password):
    return base64.b64encode(f"me:{password}".encode()).decode()


SECRETS = [
    *(MIRROR_PASSWORD, quote(MIRROR_PASSWORD, safe=""), _basic(MIRROR_PASSWORD)),
    *(PROXY_PASSWORD, _basic(PROXY_PASSWORD)),
]


def make_authority(directory):
    """Returns the authority's certificate. Beside it is server.pem, which it signed for 127.0.0.1."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for options in (
        "-subj /CN=authority -addext keyUsage=critical,keyCertSign -out ca.pem -keyout ca.key",
        "-subj /CN=127.0.0.1 -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 "
        "-addext basicConstraints=CA:FALSE -out server.pem -keyout server.key",
    ):
        subprocess.run(f"{new} {options}".split(), cwd=directory, check=True, capture_output=True)
    return Path(directory, "ca.pem")


class Request(NamedTuple):
    path: str
    headers: email.message.Message


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, name = self.server, unquote(self.path.partition("?")[0])
        server.requests.append(Request(self.path, self.headers))
        if server.password and self.headers["Authorization"] != f"Basic {_basic(server.password)}":
            return self._answer(401, {"WWW-Authenticate": 'Basic realm="mirror"'})
        if name in server.redirects:
            return self._answer(302, {"Location": server.redirects[name]})
        path = server.directory / name.lstrip("/")
        path = path / "index.html" if path.is_dir() else path
        if not path.is_file():
            return self._answer(404, {})
        content = path.read_bytes()
        known = {
            "ETag": f'"{hashlib.sha256(content).hexdigest()[:16]}"',
            "Last-Modified": email.utils.formatdate(path.stat().st_mtime, usegmt=True),
        }
        headers = {key: known[key] for key in server.validators}
        is_current = server.ignores_if_range or self.headers["If-Range"] in (None, *known.values())
        start = int(self.headers["Range"][6:].partition("-")[0]) if self.headers["Range"] and is_current else 0
        if start and start >= len(content):
            return self._answer(416, {"Content-Range": f"bytes */{len(content)}"})
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        headers["Content-Type"] = "text/html" if path.suffix == ".html" else "application/octet-stream"
        self._answer(206 if start else 200, headers, content[start:], server.interruptions.get(name))

    def do_HEAD(self):
        self.do_GET()

    def _answer(self, status, headers, body=b"", interruptions=None):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        length, then = interruptions.pop(0) if interruptions else (None, None)
        self.wfile.write(body[:length] if self.command == "GET" else b"")
        self.close_connection |= length is not None
        if then:
            then()

    def log_message(self, *_):
        pass


class Mirror(http.server.ThreadingHTTPServer):
    """Serves a directory, with ranges. `interruptions[path]` lists (bytes to send, what to call before the cut)."""

    def __init__(self, directory, authority=None, password=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.directory, self.password = Path(directory), password
        self.requests, self.redirects, self.interruptions = [], {}, {}
        self.validators, self.ignores_if_range = ["ETag", "Last-Modified"], False
        if authority:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(authority.with_name("server.pem"), authority.with_name("server.key"))
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if authority else 'http'}://127.0.0.1:{self.server_port}"
        self.login = self.url.replace("//", f"//me:{quote(password, safe='')}@") if password else self.url
        self.connections = 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        """Clients that distrust it, or that are killed, are part of the tests."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def paths(self):
        return [unquote(request.path) for request in self.requests]

    def ranges(self, path):
        return [request.headers["Range"] for request in self.requests if request.path == path]


@dataclass
class Proxy:
    url: str
    log: Path

    def connections_to(self, server):
        """Those that it made itself, after it had accepted the password."""
        return len(
            re.findall(rf"opensock: opening connection to 127.0.0.1:{server.server_port}\b", self.log.read_text())
        )


@contextlib.contextmanager
def proxy(directory):
    """It connects to 127.0.0.1 only. It has another address, because apt takes a server on its host for the proxy."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.2", 0))
        port = probe.getsockname()[1]
    log, allowed, settings = (directory / f"tinyproxy.{suffix}" for suffix in ("log", "filter", "conf"))
    allowed.write_text("^127\\.0\\.0\\.1$\n")
    settings.write_text(
        f'Listen 127.0.0.2\nPort {port}\nBasicAuth me {PROXY_PASSWORD}\nLogFile "{log}"\nLogLevel Info\n'
        f'Filter "{allowed}"\nFilterDefaultDeny Yes\n'
    )
    with subprocess.Popen(["tinyproxy", "-d", "-c", settings]) as process:
        try:
            while not (log.exists() and "Accepting connections" in log.read_text()):
                assert process.poll() is None, "tinyproxy did not start"
                time.sleep(0.02)
            yield Proxy(f"http://me:{PROXY_PASSWORD}@127.0.0.2:{port}", log)
        finally:
            process.kill()
