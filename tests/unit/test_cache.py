"""The build cache without Ansible: its variable, its places, its claims and its archives."""

import io
import json
import os
import stat
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from ansible.errors import AnsibleConnectionFailure
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import file_sha256
from ansible_collections.railyard.gpu.plugins.module_utils._cache import archives
from ansible_collections.railyard.gpu.plugins.plugin_utils._cache import claims, server, watch
from ansible_collections.railyard.gpu.plugins.plugin_utils._cache.cache import BuildCache
from ansible_collections.railyard.gpu.plugins.plugin_utils._cache.directory import Directory
from support import networks
from support.planning import settings

KEY = "low-1.0-0123456789ab"
SOURCE = {"id": "low-1", "version": "1.0", "files": [{"name": "low.tar.gz", "sha256": "a" * 64}]}


@pytest.fixture(autouse=True)
def own_default(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))


@pytest.fixture
def root(tmp_path):
    return tmp_path / "builds"


@pytest.fixture
def new_run(tmp_path, root):
    """The cache as another run sees it. `said` collects its messages."""

    def start(place=None, **variables):
        shared, said = tmp_path / f"run-{len(list(tmp_path.glob('run-*')))}", []
        shared.mkdir()
        cache = BuildCache(
            replace(settings(cache=place or str(root), **variables), run=shared.name), shared, said.append
        )
        cache.said = said
        return cache

    return start


def publish(cache, content=b"built", key=KEY):
    archive = cache.scratch_file()
    archive.write_bytes(content)
    cache.publish({"id": key, "source": SOURCE, "extras": []}, archive, file_sha256(archive))


@pytest.mark.parametrize(
    ("written", "places"),
    [
        (" /a/b/ ", ["/a/b"]),
        ("/a b,c, HTTPS://me:x,y@host/p/", ["/a b,c", "https://me:x%2Cy@host/p"]),
        ('["/a", "/b", "/a"]', ["/a", "/b"]),
        ("None", []),
        (False, []),
    ],
)
def test_spellings(written, places):
    assert settings(cache=written).cache["cache"] == places


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ("http://me:s3cret@host/p", "https://"),
        ("file:///a", "plain path"),
        ("https://me:s3/cret@host", "percent-encode"),
        ("https:/me:s3cret@host", "cannot be read"),
        ('["https://me:s3cret@host"', "cannot be read"),
        (["none", "/a"], "either none"),
        (True, "must be text"),
    ],
)
def test_refusals_name_the_fix_and_no_password(written, advice):
    with pytest.raises(RailyardError) as raised:
        settings(cache=written)
    assert advice in str(raised.value) and "cret" not in str(raised.value)


@pytest.mark.parametrize(("part", "mode"), [(".", 0o777), (".", 0o1777), ("entries", 0o777), ("..", 0o777)])
def test_a_directory_that_all_can_write_to_is_refused(tmp_path, part, mode):
    root = tmp_path / "above/builds"
    (root / "entries").mkdir(parents=True)
    root.parent.chmod(0o1777)
    assert settings(cache=str(root))
    (root / part).chmod(mode)
    with pytest.raises(RailyardError, match="Every user can write"):
        settings(cache=str(root))


def test_looking_writes_nothing(new_run, root):
    cache = new_run()
    assert (cache.find(KEY), cache.source("low-1"), cache.said, root.exists()) == (None, None, [], False)


def test_all_places_are_read_and_the_first_is_written(new_run, root, tmp_path):
    publish(new_run())
    both = new_run([str(tmp_path / "first"), str(root)])
    assert (both.find(KEY).place.root, both.source("low-1")) == (root, SOURCE)
    publish(both, key="side-1-x")
    assert [path.name for path in tmp_path.glob("first/entries/*")] == ["side-1-x"]
    assert [path.name for path in root.glob("entries/*")] == [KEY]


def test_a_cache_of_format_1_opens_and_a_newer_one_is_refused(new_run, root):
    folder = root / "entries" / KEY
    folder.mkdir(parents=True)
    record = {"build": "b", "format": 1, "id": KEY, "run": "r", "sha256": "c" * 64, "size": 2}
    (folder / f"{'c' * 64}.tar.gz").write_text("ab")
    (folder / "entry.json").write_text(json.dumps(record))
    assert new_run().find(KEY).record == record
    (folder / "entry.json").write_text(json.dumps({**record, "format": 2}))
    with pytest.raises(RailyardError, match="upgrade the railyard"):
        new_run().find(KEY)


def rewrite(path, **fields):
    path.write_text(json.dumps({**json.loads(path.read_text()), **fields}))


DAMAGE = {
    "cut archive": lambda record, archive: archive.write_bytes(b"b"),
    "no archive": lambda record, archive: archive.unlink(),
    "no record": lambda record, archive: record.unlink(),
    "empty record": lambda record, archive: record.write_bytes(b""),
    "binary record": lambda record, archive: record.write_bytes(b"\xff\0"),
    "deep record": lambda record, archive: record.write_bytes(b"[" * 100_000),
    "another's record": lambda record, archive: rewrite(record, id="other"),
    "a path for a hash": lambda record, archive: rewrite(record, sha256="../../x"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_said_once_and_a_new_build_replaces_it(new_run, root, damage):
    publish(new_run())
    DAMAGE[damage](*root.glob("entries/*/entry.json"), *root.glob("entries/*/*.gz"))
    cache = new_run()
    assert (cache.find(KEY), cache.find(KEY), len(cache.said)) == (None, None, 1)
    publish(cache, b"again")
    assert new_run().find(KEY).record["size"] == 5 and len(list(root.glob("entries/*/*"))) == 2


def test_a_rebuild_with_equal_bytes_is_not_taken_for_the_rejected_copy(new_run):
    publish(new_run())
    cache = new_run()
    cache.reject(cache.find(KEY), "altered")
    assert cache.find(KEY) is None
    publish(cache)
    assert cache.is_of_this_run(cache.find(KEY))


def test_an_altered_source_record_is_not_believed_and_comes_back_with_use(new_run, root):
    publish(new_run())
    rewrite(root / "sources/low-1.json", source={**SOURCE, "files": []})
    cache = new_run()
    assert (cache.source("low-1"), len(cache.said)) == (None, 1)
    cache.note_use(cache.find(KEY), {"id": KEY, "source": SOURCE, "extras": []})
    assert new_run().source("low-1") == SOURCE


def test_use_renews_every_file_of_an_entry(new_run, root):
    publish(cache := new_run())
    files = [path for path in root.rglob("*") if path.is_file()]
    for path in files:
        os.utime(path, (0, 0))
    cache.note_use(cache.find(KEY), {"id": KEY, "source": SOURCE, "extras": []})
    assert [path.stat().st_mtime > 0 for path in files] == [True] * 3


def test_files_get_the_permissions_of_the_root(new_run, root):
    root.mkdir()
    root.chmod(0o2770)
    publish(new_run())
    assert {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in root.rglob("*")} == {
        (True, 0o2770),
        (False, 0o660),
    }


def test_a_nodes_version_chooses_no_path(new_run, root):
    publish(cache := new_run(), key="../../low-/../1")
    assert cache.find("../../low-/../1") and len(list(root.glob("entries/*/entry.json"))) == 1


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_a_publication_that_is_killed_leaves_the_old_entry_whole(new_run, monkeypatch, renames):
    publish(new_run())
    cache, allowed, real = new_run(), iter(range(renames)), os.replace

    def dying(*paths):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        real(*paths)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", dying)
        publish(cache, b"the newer")
    later = new_run()
    assert (later.find(KEY).record["size"], later.said) == (5, [])


def test_the_run_shares_what_the_cache_cannot_take(new_run, root):
    root.write_text("no directory")
    publish(cache := new_run())
    publish(cache, key="side-1-x")
    assert cache.find(KEY) and cache.find("side-1-x") and not cache.outlasts_the_run
    assert ["cannot be written" in text for text in cache.said] == [True]


@pytest.fixture
def web(tmp_path, root, new_run):
    publish(new_run())
    authority = networks.make_authority(tmp_path)
    with networks.Mirror(root, authority, networks.MIRROR_PASSWORD) as mirror:
        mirror.trust = {"ca_certificate": str(authority), "no_proxy": "127.0.0.1"}
        yield mirror


def test_a_server_is_asked_once_and_the_default_directory_is_written(new_run, web, tmp_path):
    cache = new_run(web.login, **web.trust)
    assert [cache.find(key) is None for key in (KEY, KEY, "absent", "absent")] == [False, False, True, True]
    assert (cache.source("low-1"), len(web.requests), cache.said) == (SOURCE, 3, [])
    publish(cache, key="absent")
    assert (tmp_path / "home/railyard/builds/entries/absent/entry.json").exists()


def test_a_server_that_cannot_be_used_is_named_once_without_its_password(new_run, web):
    web.redirects[f"/entries/{KEY}/entry.json"] = web.url.replace("https", "http")
    runs = {
        "railyard_ca_certificate": new_run(web.login, no_proxy="127.0.0.1"),
        "401": new_run(web.url, **web.trust),
        "plain HTTP": new_run(web.login, **web.trust),
    }
    for reason, cache in runs.items():
        assert (cache.find(KEY), cache.find("other")) == (None, None)
        (text,) = cache.said
        assert reason in text and not any(secret in text for secret in networks.SECRETS)


def test_a_password_follows_a_redirect_on_its_own_server_only(new_run, web, root, tmp_path):
    with networks.Mirror(root, tmp_path / "ca.pem") as other:
        web.redirects[f"/moved/entries/{KEY}/entry.json"] = "/hop"
        web.redirects["/hop"] = f"{other.url}/entries/{KEY}/entry.json"
        assert new_run(f"{web.login}/moved", **web.trust).find(KEY)
        assert [request.headers["Authorization"] for request in other.requests] == [None]


def test_a_busy_server_is_asked_again(new_run, web, monkeypatch):
    monkeypatch.setattr(server, "_WAITS", (0, 0))
    statuses, answer = [429, 500], networks._Handler.do_GET
    monkeypatch.setattr(
        networks._Handler, "do_GET", lambda self: self._answer(statuses.pop(), {}) if statuses else answer(self)
    )
    assert new_run(web.login, **web.trust).find(KEY) and not statuses


@pytest.fixture
def controller(tmp_path):
    def start(name, is_active=lambda host: True):
        (tmp_path / name).mkdir()
        return claims.Claims({"run": name, "owner": name, "controller": name, "process": 1}, tmp_path / name, is_active)

    return start


def age(root, seconds):
    for path in root.glob("entries/*/claim.*"):
        os.utime(path, (path.stat().st_mtime - seconds,) * 2)


def test_of_many_controllers_one_gets_a_free_claim_and_one_a_stale_one(controller, root):
    for turn in range(20):
        rivals = [controller(f"{turn}-{number}") for number in range(8)]
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(lambda one: one.take(Directory(root), KEY, "a"), rivals)).count(None) == 1
        age(root, claims.STALE_SECONDS + 1)


def test_a_claim_lives_by_its_heartbeat_and_not_by_the_waiters_clock(controller, root, monkeypatch):
    first, second, directory = controller("first"), controller("second"), Directory(root)
    assert first.take(directory, KEY, "a") is None
    age(root, claims.STALE_SECONDS + 1)
    assert second.holder(directory, KEY) is None
    with first.kept_alive():
        pass
    monkeypatch.setattr(time, "time", lambda: 4e9)
    assert second.take(directory, KEY, "b").record["owner"] == "first"


def test_an_owner_that_was_replaced_does_not_release_its_successor(controller, root):
    first, second, directory = controller("first"), controller("second"), Directory(root)
    first.take(directory, KEY, "a")
    age(root, claims.STALE_SECONDS + 1)
    assert second.take(directory, KEY, "b") is None
    first.release("a")
    assert first.holder(directory, KEY).record["owner"] == "second"
    second.release("b")
    assert not list(root.glob("entries/*/*"))


def test_a_damaged_claim_and_that_of_a_host_that_left_the_play_hold_nobody_up(controller, root):
    run, directory = controller("run", lambda host: host != "gone"), Directory(root)
    assert [run.take(directory, KEY, host) is None for host in ("gone", "a", "b")] == [True, True, False]
    (root / "entries" / KEY / "claim.1").write_text("{")
    assert run.take(directory, KEY, "b") is None


def test_a_builder_is_given_up_when_it_stays_silent_or_keeps_refusing(monkeypatch):
    monkeypatch.setattr(watch, "SILENT_SECONDS", 0.05)
    monkeypatch.setattr(watch, "REFUSED_SECONDS", 0.05)
    events = []
    watching = watch.Watch(lambda: events.append("hung up"), lambda: events.append("given up"))

    def refused():
        raise AnsibleConnectionFailure("refused")

    for call, expected in ((refused, []), (refused, ["given up"]), (lambda: time.sleep(60), ["hung up", "given up"])):
        events.clear()
        with pytest.raises(AnsibleConnectionFailure):
            watching.ask(call, 0)
        assert events == expected
        time.sleep(0.06)


FILE, FOLDER, SOFT, HARD = tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


def packed(path, *members):
    with tarfile.open(path, "w:gz") as archive:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.mode, member.size = kind, target, 0o6777, 4 * (kind == FILE)
            archive.addfile(member, io.BytesIO(b"data"))
    return path


def test_an_archive_keeps_its_links_and_loses_setuid(tmp_path):
    members = [(".", FOLDER, ""), ("./é d", FOLDER, ""), ("./é d/a", FILE, ""), ("./b", HARD, "./é d/a")]
    archives.unpack(packed(tmp_path / "archive", *members, ("./c", SOFT, "/usr/lib")), tmp_path / "entry")
    assert ((tmp_path / "entry/b").read_text(), os.readlink(tmp_path / "entry/c")) == ("data", "/usr/lib")
    assert not (tmp_path / "entry/b").stat().st_mode & 0o6022


@pytest.mark.parametrize(
    "members",
    [
        [("../outside/kept", FILE, "")],
        [("OUTSIDE/new", FILE, "")],
        [("..", FOLDER, ""), ("../outside/new", FILE, "")],
        [("link", SOFT, "OUTSIDE"), ("link/new", FILE, "")],
        [("link", SOFT, "OUTSIDE"), ("link", FOLDER, ""), ("link/new", FILE, "")],
        [("link", SOFT, "OUTSIDE/kept"), ("link", FILE, "")],
        [("link", HARD, "OUTSIDE/kept")],
        [("link", SOFT, "OUTSIDE"), ("copy", HARD, "link/kept")],
        [(".", SOFT, "OUTSIDE")],
        [("pipe", tarfile.FIFOTYPE, "")],
        [("empty", SOFT, "")],
        [("x" * 300, FILE, "")],
    ],
)
def test_an_archive_reaches_nothing_outside_its_entry(tmp_path, members):
    (outside := tmp_path / "outside").mkdir()
    (outside / "kept").write_text("mine")
    members = [
        (name.replace("OUTSIDE", str(outside)), k, to.replace("OUTSIDE", str(outside))) for name, k, to in members
    ]
    with pytest.raises(archives.UnusableError):
        archives.unpack(packed(tmp_path / "archive", *members), tmp_path / "entry")
    assert [(path.name, path.read_text(), path.stat().st_nlink) for path in outside.iterdir()] == [("kept", "mine", 1)]


def test_a_hard_link_to_a_link_does_not_follow_it(tmp_path):
    (kept := tmp_path / "kept").touch()
    archives.unpack(packed(tmp_path / "archive", ("a", SOFT, str(kept)), ("b", HARD, "a")), tmp_path / "entry")
    assert (os.readlink(tmp_path / "entry/b"), kept.stat().st_nlink) == (str(kept), 1)


def test_what_is_no_archive_or_too_large_is_refused(tmp_path, monkeypatch):
    (tmp_path / "text").write_text("no archive")
    with pytest.raises(archives.UnusableError, match="cannot be unpacked"):
        archives.unpack(tmp_path / "text", tmp_path / "first")
    monkeypatch.setattr(archives, "MOST_BYTES", 7)
    with pytest.raises(archives.UnusableError, match="holds more than"):
        archives.unpack(packed(tmp_path / "archive", ("a", FILE, ""), ("b", FILE, "")), tmp_path / "second")
