"""The fetcher, against servers on the loopback interface."""

import base64
import hashlib
import os
import ssl
import subprocess
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.job import Job
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import read_record
from ansible_collections.railyard.gpu.plugins.module_utils._fetch import url
from ansible_collections.railyard.gpu.plugins.module_utils._fetch.fetcher import fetch, is_kept
from ansible_collections.railyard.gpu.plugins.module_utils._system.trust import Fetcher
from support.trees import write_files

CONTENT = bytes(range(256)) * 40
SHA256 = hashlib.sha256(CONTENT).hexdigest()
AUTHORIZATION = "Basic " + base64.b64encode(b"ann:s3cret/word").decode()


class Handler(BaseHTTPRequestHandler):
    """Serves `files`. Each request first takes one of `faults`: a status, "cut", "no ranges", a URL to go to,
    or a header to send with 429."""

    def do_GET(self):
        self.server.requests.append(self)
        fault = self.server.faults.pop(0) if self.server.faults else ""
        content = self.server.files.get(self.path.partition("?")[0])
        if isinstance(fault, tuple):
            self.send_response(429)
            self.send_header(*fault)
            return self.end_headers()
        if isinstance(fault, int) or content is None:
            return self.send_error(fault or 404)
        start = 0 if fault == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(302 if fault.startswith("http") else 206 if start else 200)
        self.send_header("Location", fault)
        self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/octet-stream")
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start : start + 1000 if fault == "cut" else None])

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, tmp_path):
    """No proxy, index, certificate or password of whoever runs the tests, and no waiting between attempts."""
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "SSL_CERT_")) or name.upper().endswith(("_PROXY", "_CA_BUNDLE")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_RETRIES", "0")
    monkeypatch.setenv("NETRC", str(tmp_path / "no-netrc"))
    monkeypatch.setattr(url, "WAITS", (0, 0, 0))


@pytest.fixture
def serve():
    servers = []

    def start(certificate=None):
        server = HTTPServer(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        server.files, server.faults, server.requests = {"/demo.tar.gz": CONTENT}, [], []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def certificate(tmp_path):
    return make_certificate(tmp_path / "server.pem")


def make_certificate(path):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=loopback"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    return path


def source_on(server, **changes):
    source = {"id": "demo-1", "kind": "url", "name": "demo", "what": "demo 1.0", "version": "1.0", "sha256": SHA256}
    return {**source, "url": f"{server.url}/demo.tar.gz", **changes}


def with_password(address):
    return address.replace("://", "://ann:s3cret%2Fword@")


def record(layout):
    return read_record(layout.source_record("demo-1"))


def files_below(layout):
    return [path for path in layout.prefix.rglob("*") if path.is_file()]


def test_a_download_is_recorded_and_kept_until_it_is_damaged(job, layout, server):
    source = source_on(server)
    assert not is_kept(layout, source)
    fetch(job, layout, source)
    assert (record(layout)["version"], record(layout)["files"]) == ("1.0", [{"name": "demo.tar.gz", "sha256": SHA256}])
    assert is_kept(layout, source)
    assert len(server.requests) == 1
    (layout.downloads / "demo-1/demo.tar.gz").write_bytes(CONTENT[::-1])
    assert not is_kept(layout, source)
    fetch(job, layout, source)
    assert is_kept(layout, source)


def test_a_wrong_checksum_leaves_nothing(job, layout, server):
    with pytest.raises(RailyardError, match=f"{SHA256}, but 0{{64}} was expected.*railyard_demo_sha256"):
        fetch(job, layout, source_on(server, sha256="0" * 64))
    assert files_below(layout) == []


@pytest.mark.parametrize(
    ("faults", "ranges"),
    [
        ([429, 500], [None, None, None]),
        (["cut", "cut"], [None, "bytes=1000-", "bytes=2000-"]),
        (["cut", "no ranges"], [None, "bytes=1000-"]),
        (["cut", 416], [None, "bytes=1000-", None]),
    ],
)
def test_passing_faults_are_retried_and_a_cut_transfer_resumes(job, layout, server, faults, ranges):
    server.faults += faults
    fetch(job, layout, source_on(server))
    assert [request.headers["Range"] for request in server.requests] == ranges
    assert (layout.downloads / "demo-1/demo.tar.gz").read_bytes() == CONTENT


@pytest.mark.parametrize(("status", "attempts"), [(404, 1), (401, 1), (503, 4)])
def test_a_lasting_fault_names_the_variable(job, layout, server, status, attempts):
    server.faults += [status] * 10
    with pytest.raises(RailyardError, match=f"demo 1.0: cannot download .*{status}.*railyard_demo_source"):
        fetch(job, layout, source_on(server))
    assert len(server.requests) == attempts


def test_a_full_disk_is_not_blamed_on_the_source(job, server):
    with pytest.raises(RailyardError, match="no space is left"):
        url.download(job, f"{server.url}/demo.tar.gz", Path("/dev/full"), "")
    assert len(server.requests) == 1


def test_a_file_url(job, layout, server, tmp_path):
    source = source_on(server, url=(tmp_path / "a b.tar").as_uri())
    with pytest.raises(RailyardError, match="No such file"):
        fetch(job, layout, source)
    (tmp_path / "a b.tar").write_bytes(CONTENT)
    fetch(job, layout, source)
    assert record(layout)["files"] == [{"name": "a b.tar", "sha256": SHA256}]


def test_credentials_are_sent_but_never_shown_or_stored(layout, server):
    shown = []
    job = Job(layout.logs, lambda step, log: shown.append(step))
    source = source_on(server, secret_url=with_password(f"{server.url}/demo.tar.gz?token=s3cret"))
    server.faults += [500, 403]
    with pytest.raises(RailyardError, match="403") as failure:
        fetch(job, layout, source)
    fetch(job, layout, source)
    assert {(request.path, request.headers["Authorization"]) for request in server.requests} == {
        ("/demo.tar.gz?token=s3cret", AUTHORIZATION)
    }
    assert "s3cret" not in str(failure.value) + "".join(shown)
    assert [path for path in files_below(layout) if b"s3cret" in path.read_bytes()] == []


def test_credentials_do_not_follow_a_redirect(job, layout, server, serve):
    other = serve()
    server.faults.append(f"{other.url}/demo.tar.gz")
    fetch(job, layout, source_on(server, secret_url=with_password(f"{server.url}/demo.tar.gz")))
    assert [request.headers["Authorization"] for request in server.requests + other.requests] == [AUTHORIZATION, None]


def test_an_invalid_url_is_refused_without_its_token(job, layout, server):
    with pytest.raises(RailyardError, match="not a valid URL") as failure:
        fetch(job, layout, source_on(server, secret_url=f"{server.url}/demo\x01.tar.gz?token=s3cret"))
    assert "s3cret" not in str(failure.value)


def test_https_trusts_the_system_store_and_nothing_else(job, layout, serve, certificate, monkeypatch):
    source = source_on(serve(certificate))
    with pytest.raises(RailyardError, match="CERTIFICATE_VERIFY_FAILED"):
        fetch(job, layout, source)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    fetch(job, layout, source)
    assert is_kept(layout, source)


def test_the_hash_of_the_first_use_is_enforced(job, layout, server):
    fetch(job, layout, source_on(server, sha256=None))
    pinned = source_on(server, sha256=None, recorded=record(layout))
    server.files["/demo.tar.gz"] = b"replaced"
    with pytest.raises(RailyardError, match="not what was recorded when it was first used"):
        fetch(job, layout, pinned)
    assert is_kept(layout, pinned)


def test_a_kept_file_does_not_stand_in_for_another_that_was_recorded(job, layout, server):
    fetch(job, layout, source_on(server, sha256=None))
    recorded = {"files": [{"name": "demo.tar.gz", "sha256": "0" * 64}]}
    assert not is_kept(layout, source_on(server, sha256=None, recorded=recorded))


@pytest.fixture
def index(wheel, monkeypatch):
    """Make a server the only index, with demo 1.0, which needs heavy."""

    def fill(server, **changes):
        monkeypatch.setenv("PIP_INDEX_URL", with_password(f"{server.url}/simple/"))
        publish(server, *wheel("demo", "1.0", requires=["heavy"]))
        publish(server, *wheel("heavy", "1.0"))
        return source_on(server, **{"kind": "wheels", "requirements": ["demo"], "with_dependencies": False, **changes})

    return fill


def publish(server, name, content):
    page = f"/simple/{name.partition('-')[0]}/"
    server.files[page] = server.files.get(page, b"<!DOCTYPE html>") + f'<a href="/{name}">{name}</a>'.encode()
    server.files[f"/{name}"] = content


def wheels(layout):
    return [file["name"].removesuffix("-py3-none-any.whl") for file in record(layout)["files"]]


def test_wheels_come_without_their_dependencies(job, layout, server, index):
    fetch(job, layout, index(server))
    assert wheels(layout) == ["demo-1.0"]
    assert server.requests[0].headers["Authorization"] == AUTHORIZATION
    assert [path for path in files_below(layout) if b"s3cret" in path.read_bytes()] == []


def test_recorded_wheels_come_again_although_there_are_newer_ones(job, layout, server, index, wheel):
    source = index(server, with_dependencies=True)
    fetch(job, layout, source)
    publish(server, *wheel("heavy", "2.0"))
    fetch(job, layout, {**source, "recorded": record(layout)})
    assert wheels(layout) == ["demo-1.0", "heavy-1.0"]


def test_a_broken_transfer_of_a_wheel_is_tried_again(job, layout, server, index):
    server.faults += ["", 403]
    fetch(job, layout, index(server))
    assert job.log.read_text().count("-m pip download") == 2
    assert wheels(layout) == ["demo-1.0"]


def test_a_missing_wheel_is_not_tried_again(job, layout, server, index):
    with pytest.raises(RailyardError, match=r"(?s)No matching distribution.*railyard_demo_version") as failure:
        fetch(job, layout, index(server, requirements=["demo==9"]))
    assert len(server.requests) == 1
    assert "s3cret" not in str(failure.value)


def test_pip_trusts_the_system_store(job, layout, serve, index, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    fetch(job, layout, index(serve(certificate)))
    assert wheels(layout) == ["demo-1.0"]


def test_a_certificate_set_for_pip_comes_before_the_system_store(job, layout, serve, index, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(make_certificate(certificate.with_name("other.pem"))))
    monkeypatch.setenv("PIP_CERT", str(certificate))
    fetch(job, layout, index(serve(certificate)))
    assert wheels(layout) == ["demo-1.0"]


APT_GET = """#!/bin/sh
case "$*" in
    *update) exit 100 ;;
    *--print-uris)
        echo "'http://ann:s3cret@mirror.test/demo_1.2.orig.tar.xz.asc' demo_1.2.orig.tar.xz.asc 1 SHA256:0"
        echo "'http://ann:s3cret@mirror.test/demo_1.2+ds.orig.tar.xz' demo_1.2+ds.orig.tar.xz 1 SHA256:0" ;;
    *--download-only) echo upstream > demo_1.2+ds.orig.tar.xz; echo packaging > demo_1.2+ds-1.debian.tar.xz ;;
esac
"""


@pytest.fixture
def distro(server, tmp_path, monkeypatch):
    """A source from the distribution, on a node whose only program is a stand-in for apt-get."""

    def arrange(script, **changes):
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        if script:
            (write_files(tmp_path, {"bin/apt-get": script}) / "bin/apt-get").chmod(0o755)
        return source_on(server, **{"kind": "distro", "package": "demo", "wanted": None, **changes})

    return arrange


def test_the_mirror_gives_the_upstream_tarball_and_its_version(job, layout, server, distro):
    fetch(job, layout, distro(APT_GET))
    assert [record(layout)[key] for key in ("version", "kind", "package", "url")] == ["1.2", "distro", "demo", None]
    assert [file["name"] for file in record(layout)["files"]] == ["demo_1.2+ds.orig.tar.xz"]
    assert server.requests == []
    assert "s3cret" not in job.log.read_text()


@pytest.mark.parametrize(
    ("script", "wanted"),
    [(None, None), ("#!/bin/sh\nexit 100\n", None), (APT_GET, "1.0")],
    ids=["no apt", "no source package", "another version"],
)
def test_the_catalog_release_is_the_fallback(job, layout, distro, script, wanted):
    fetch(job, layout, distro(script, wanted=wanted))
    assert (record(layout)["version"], record(layout)["files"]) == ("1.0", [{"name": "demo.tar.gz", "sha256": SHA256}])
    assert (record(layout)["kind"], record(layout)["url"].rpartition("/")[2]) == ("url", "demo.tar.gz")


def test_with_neither_the_user_is_asked_for_a_source(job, layout, distro):
    with pytest.raises(RailyardError, match="Set railyard_demo_source and railyard_demo_sha256"):
        fetch(job, layout, distro(APT_GET, wanted="3", url=None))


@pytest.mark.parametrize(
    ("name", "value", "seconds"),
    [
        ("Retry-After", "90", 90),
        ("Retry-After", lambda: formatdate(time.time() + 120, usegmt=True), pytest.approx(110, abs=10)),
        ("Retry-After", "86400", 300),
        ("Retry-After", "soon", 0),
        ("RateLimit", '"resolvers";r=0;t=241', 241),
        ("RateLimit", '"resolvers";r=10;t=241', 0),
    ],
)
def test_a_server_that_limits_its_rate_gets_the_pause_that_it_asks_for(server, job, tmp_path, name, value, seconds):
    server.faults, pauses = [(name, value() if callable(value) else value)], []
    url.download(job, f"{server.url}/demo.tar.gz", tmp_path / "file", "", pauses.append)
    assert (pauses, (tmp_path / "file").read_bytes()) == ([seconds], CONTENT)


def test_a_download_above_its_limit_is_refused_at_once(server, job, tmp_path):
    server.files["/large"] = CONTENT
    with pytest.raises(RailyardError, match="/large has more than"):
        url.download(job, f"{server.url}/large", tmp_path / "large", "", most=len(CONTENT) - 1)
    assert (len(server.requests), (tmp_path / "large").read_bytes()) == (1, b"")


def test_a_signing_key_is_not_read_into_memory_beyond_the_limit(server, job):
    server.files["/key"] = bytes(65 << 20)
    with pytest.raises(RailyardError, match="/key has more than 64 MB"):
        Fetcher(job, {}).keys({"name": "vendor", "key_url": f"{server.url}/key", "fingerprints": []})
