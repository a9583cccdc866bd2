"""Filling a mirror from a lock, against a server on loopback."""

import hashlib
import http.server
import threading

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._fetch import url
from ansible_collections.railyard.gpu.plugins.plugin_utils._lock.contents import contents_of
from ansible_collections.railyard.gpu.plugins.plugin_utils._lock.filling import MirrorDirectory
from ansible_collections.railyard.gpu.plugins.plugin_utils._lock.lock_file import Lock
from support.planning import settings

COMMIT = "c" * 40
LARGE = bytes(range(256)) * 12288


def digest(content):
    return hashlib.sha256(content).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server, start = self.server, int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.requests.append((self.path, start, self.headers["Authorization"]))
        if (content := server.files.get(self.path)) is None:
            return self.send_error(404)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start : server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(url, "WAITS", ())
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as started:
        started.files, started.requests, started.cut = {}, [], None
        started.url = f"http://127.0.0.1:{started.server_port}"
        threading.Thread(target=started.serve_forever, args=[0.01], daemon=True).start()
        yield started
        started.shutdown()


@pytest.fixture
def fill(tmp_path):
    def act(*downloads, packages=None, **variables):
        locked = {f"one-{n}": {"component": "ucx", "what": "it", "version": "", **d} for n, d in enumerate(downloads)}
        section = {"components": {}, "downloads": locked, "packages": packages or {}}
        Lock(str(tmp_path / "lock")).write({"a kind": section}, {})
        given = settings(lock=str(tmp_path / "lock"), **variables)
        added = MirrorDirectory(tmp_path / "mirror", given, print).fill(contents_of(given.lock, given)[0])
        return [item.name for item in added]

    act.read = lambda content: (tmp_path / "mirror/files" / digest(content)).read_bytes()
    act.files = lambda: list((tmp_path / "mirror/files").iterdir())
    return act


def at(server, name, content):
    return {"kind": "url", "url": f"{server.url}/{name}", "files": {name: digest(content)}}


def test_a_later_run_continues_a_broken_download_and_then_asks_for_nothing(server, fill):
    server.files["/large"], server.cut = LARGE, 2 << 20
    with pytest.raises(RailyardError, match="ended early"):
        fill(at(server, "large", LARGE))
    assert fill.files() == []
    server.cut = None
    assert fill(at(server, "large", LARGE)) == ["large"] and fill.read(LARGE) == LARGE
    assert fill(at(server, "large", LARGE)) == []
    assert [start for _, start, _ in server.requests] == [0, 2 << 20]


def test_all_failures_are_told_together_and_the_rest_is_kept(server, fill):
    server.files.update({"/good": b"good", "/altered": b"other"})
    with pytest.raises(RailyardError) as raised:
        fill(*(at(server, name, name.encode()) for name in ("gone", "altered", "good")))
    assert "2 of the lock's files" in str(raised.value) and "gone: cannot download" in str(raised.value)
    assert f"altered now has the SHA-256 {digest(b'other')}, and the lock has {digest(b'altered')}" in str(raised.value)
    assert [path.read_bytes() for path in fill.files()] == [b"good"]


def test_a_wheel_of_another_platform_is_found_by_its_name(server, fill):
    name = "My_Lib-1.0+cu130-cp39-cp39-manylinux_2_28_aarch64.whl"
    link = f"../../pool/{name.replace('+', '%2B')}"
    server.files["/simple/my-lib/"] = f'<a href="x-1.whl">x</a><A class="f" href="{link}#sha256=0">{name}</A>'.encode()
    server.files[link[5:]] = b"wheel"
    index = server.url.replace("://", "://me:pw@") + "/simple"
    assert fill({"kind": "wheels", "files": {name: digest(b"wheel")}}, python_index=index) == [name]
    assert [login for *_, login in server.requests] == ["Basic bWU6cHc="] * 2


def test_a_model_comes_at_its_commit_with_the_token(server, fill):
    server.files[f"/team/model/resolve/{COMMIT}/pooling/config.json"] = b"{}"
    files = {"file-pooling%2Fconfig.json": digest(b"{}")}
    model = {"kind": "model", "model": {"name": "team/model"}, "commit": COMMIT, "files": files}
    fill(model, huggingface_endpoint=server.url, huggingface_token="t0ken")
    assert (fill.read(b"{}"), server.requests[0][2]) == (b"{}", "Bearer t0ken")


def test_the_variables_give_the_route_and_the_passwords_that_the_lock_lacks(server, fill):
    server.files.update({"/copy/vendor.example/a.tgz": b"a", "/apt/pool/b.deb": b"b"})
    private = server.url.replace("://", "://me:pw@")
    package = {"version": "1", "file": "b.deb", "url": f"{server.url}/apt/pool/b.deb", "sha256": digest(b"b")}
    source = {"kind": "url", "url": "https://vendor.example/a.tgz", "files": {"a.tgz": digest(b"a")}}
    fill(source, packages={"b": package}, mirror=f"{server.url}/copy", apt_mirror=f"{private}/apt")
    assert sorted(server.requests) == [
        ("/apt/pool/b.deb", 0, "Basic bWU6cHc="),
        ("/copy/vendor.example/a.tgz", 0, None),
    ]
