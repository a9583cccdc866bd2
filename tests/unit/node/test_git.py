"""Downloads from git, with the real git on repositories of our own."""

import base64
import functools
import os
import shutil
import socket
import subprocess
import tarfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import read_record
from ansible_collections.railyard.gpu.plugins.module_utils._fetch import git as git_source
from ansible_collections.railyard.gpu.plugins.module_utils._fetch.fetcher import fetch, is_kept
from support.trees import write_files


@pytest.fixture(autouse=True)
def plain_git(monkeypatch, tmp_path):
    """No proxy or git setting of whoever runs the tests."""
    for name in list(os.environ):
        if name.startswith("GIT_") or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    settings = "[user]\nname = Tester\nemail = tester@example.org\n[init]\ndefaultBranch = main\n"
    write_files(tmp_path, {"gitconfig": f"{settings}[credential]\nhelper = store --file {tmp_path}/passwords\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def git(directory, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=directory, text=True).strip()


def commit(directory, files, submodules=None):
    write_files(directory, files)
    if not (directory / ".git").exists():
        git(directory, "init", "--quiet")
    for name, (url, _) in (submodules or {}).items():
        write_files(directory, {".gitmodules": f'[submodule "{name}"]\npath = {name}\nurl = {url}\n'})
    git(directory, "add", ".")
    for name, (_, head) in (submodules or {}).items():
        git(directory, "update-index", "--add", "--cacheinfo", f"160000,{head},{name}")
    git(directory, "commit", "--quiet", "--message=change")
    git(directory, "update-server-info")
    return git(directory, "rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path):
    commit(tmp_path / "site/demo", {"file": "first"})
    return tmp_path / "site/demo"


@pytest.fixture
def download(job, layout):
    """Returns the record and the files."""

    def run(url, **more):
        source = {"id": "demo-1", "name": "demo", "what": "Demo 1", "version": "1", "kind": "git", "url": url}
        fetch(job, layout, {**source, **more})
        with tarfile.open(layout.downloads / "demo-1/tree.tar") as tree:
            files = {m.name.partition("/")[2]: tree.extractfile(m).read().decode() for m in tree if m.isfile()}
        return read_record(layout.source_record("demo-1")), files

    return run


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        login = base64.b64decode(self.headers.get("Authorization", "Basic ")[6:]).decode()
        self.server.logins.add(login)
        if self.server.login not in (None, login):
            self.answer(401, "WWW-Authenticate", 'Basic realm="git"')
        elif self.server.moved_to:
            self.answer(302, "Location", self.server.moved_to + self.path)
        else:
            super().do_GET()

    def answer(self, status, *header):
        self.send_response(status)
        self.send_header(*header)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(tmp_path):
    """A plain web server, which cannot leave out history."""
    servers = []

    def start(login=None, moved_to=None):
        server = HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=str(tmp_path / "site")))
        server.login, server.moved_to, server.logins = login, moved_to, set()
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("ref", ["v1.0", "release/1.x", "{commit}", "{commit:.10}"])
def test_a_tag_a_branch_and_a_commit_give_that_tree_without_history(repository, download, ref):
    first = git(repository, "rev-parse", "HEAD")
    git(repository, "tag", "--annotate", "--message=release", "v1.0")
    git(repository, "branch", "release/1.x")
    commit(repository, {"file": "second"})
    record, files = download(f"git+file://{repository}@{ref.format(commit=first)}")
    assert (record["commit"], files) == (first, {"file": "first"})


def test_a_lost_download_of_a_branch_comes_again_at_its_recorded_commit(repository, download, layout):
    url = f"git+file://{repository}@main"
    first, _ = download(url)
    second = commit(repository, {"file": "second"})
    shutil.rmtree(layout.downloads)
    assert download(url, recorded=first) == (first, {"file": "first"})
    update = {"id": "demo-1", "refresh": "this run"}
    assert not is_kept(layout, update)
    assert download(url, **update)[0]["commit"] == second
    assert is_kept(layout, update)


def test_a_recorded_commit_that_is_gone_points_to_railyard_update(repository, download):
    url = f"git+file://{repository}@main"
    record, _ = download(url)
    shutil.rmtree(repository)
    commit(repository, {"file": "rewritten"})
    with pytest.raises(RailyardError, match=f"has no {record['commit']}.*add demo to railyard_update"):
        download(url, recorded=record)


def test_a_tag_that_was_moved_is_refused_and_nothing_is_kept(repository, download, layout):
    expected = git(repository, "rev-parse", "HEAD")
    found = commit(repository, {"file": "second"})
    git(repository, "tag", "v1.0")
    with pytest.raises(RailyardError, match=f"is the commit {found}, but {expected} was expected.*railyard_checksums"):
        download(f"git+file://{repository}@v1.0", commit=expected)
    assert not (layout.downloads / "demo-1").exists()
    assert not list(layout.work.iterdir())


@pytest.mark.parametrize("wrong", ["@mian", "-gone@main"])
def test_a_wrong_ref_or_repository_names_the_variable(repository, download, wrong):
    with pytest.raises(RailyardError, match="railyard_demo_source"):
        download(f"git+file://{repository}{wrong}")


def test_a_submodule_comes_at_the_commit_that_its_parent_names(repository, download):
    inner = commit(repository.with_name("inner"), {"header": "pinned"})
    commit(repository.with_name("inner"), {"header": "later"})
    commit(repository, {}, {"third": ("../inner", inner)})
    files = download(f"git+file://{repository}@main")[1]
    assert (files.keys(), files["third/header"]) == ({".gitmodules", "file", "third/header"}, "pinned")


def test_a_repository_on_a_server_cannot_take_in_one_of_the_node(repository, download, serve):
    private = commit(repository.with_name("private"), {"key": "private"})
    commit(repository, {}, {"third": (f"file://{repository.with_name('private')}", private)})
    with pytest.raises(RailyardError, match="transport 'file' not allowed"):
        download(f"git+http://{serve().address}/demo/.git@main")


def test_a_mirror_also_serves_the_submodules(tmp_path, download, serve):
    origin, mirror = serve(), serve("me:s3cret")
    inner = commit(tmp_path / "site" / origin.address / "inner", {"header": "mirrored"})
    commit(
        tmp_path / "site" / origin.address / "demo",
        {"file": ""},
        {"third": (f"http://{origin.address}/inner/.git", inner)},
    )
    place = f"{origin.address}/demo/.git@main"
    record, files = download(
        f"git+http://{place}", secret="mirror", secret_url=f"git+http://me:s3cret@{mirror.address}/{place}"
    )
    assert (files["third/header"], origin.logins) == ("mirrored", set())
    assert record["url"] == f"git+http://{place}"
    assert record["submodules"] == [{"path": "third", "url": f"http://{origin.address}/inner/.git", "commit": inner}]


@pytest.mark.parametrize(
    ("written", "login"), [("me:s3cret%2F%20$(id)%5Cn", "me:s3cret/ $(id)\\n"), ("s3cret", "s3cret:")]
)
def test_a_password_reaches_its_server_and_no_file(repository, download, serve, tmp_path, written, login):
    place = f"{serve(login).address}/demo/.git@main"
    assert download(f"git+http://{place}", secret_url=f"git+http://{written}@{place}")[1] == {"file": "first"}
    with pytest.raises(RailyardError) as raised:
        download(f"git+http://{place}", secret_url=f"git+http://me:wrong-s3cret@{place}")
    assert "s3cret" not in str(raised.value)
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()] == []


def test_a_password_does_not_follow_a_redirect_to_another_server(repository, download, serve):
    other = serve()
    place = f"{serve(moved_to=f'http://{other.address}').address}/demo/.git@main"
    assert download(f"git+http://{place}", secret_url=f"git+http://me:s3cret@{place}")[1] == {"file": "first"}
    assert other.logins == {""}


def test_a_server_that_goes_silent_is_given_up(download, monkeypatch):
    monkeypatch.setattr(git_source, "SILENT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(RailyardError, match="too slow"):
        download(f"git+http://127.0.0.1:{silent.getsockname()[1]}/demo@main")


def test_the_settings_that_the_environment_gives_git_still_count(repository, download, monkeypatch):
    given = {"COUNT": "1", "KEY_0": f"url.file://{repository}.insteadOf", "VALUE_0": "file:///moved"}
    for name, value in given.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert download("git+file:///moved@main")[1] == {"file": "first"}
