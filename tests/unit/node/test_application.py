"""The files, working directory and account of an application, below a temporary directory."""

import grp
import os
import pwd
import shutil
import stat
from types import SimpleNamespace

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import write_record
from ansible_collections.railyard.gpu.plugins.module_utils._base.trees import pack_tree
from ansible_collections.railyard.gpu.plugins.module_utils._system import application
from ansible_collections.railyard.gpu.plugins.module_utils._system.application import apply_application
from support.trees import write_files

NOBODY = pwd.getpwnam("nobody")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="gives files to another user")


@pytest.fixture
def app(tmp_path):
    return tmp_path / "my app"


@pytest.fixture
def apply(layout):
    """Remembers what was copied, as the receipt does, and the commands instead of running them."""

    def run(*copies, **spec):
        manager = SimpleNamespace(run=lambda doing, command: run.commands.append(command))
        run.copied = apply_application(manager, layout, {**spec, "copies": copies}, run.copied)

    run.copied, run.commands = [], []
    return run


@pytest.fixture
def tree(tmp_path, layout, app):
    """The copy of a directory. A value of "-> target" is a link."""

    def pack(files):
        shutil.rmtree(tmp_path / "tree", ignore_errors=True)
        root = write_files(tmp_path / "tree", files)
        for name, text in files.items():
            (root / name).chmod(0o700 if text.startswith("#!") else 0o600)
            if text.startswith("-> "):
                (root / name).unlink()
                (root / name).symlink_to(text[3:])
        write_record(layout.source_record("tree"), {"files": [{"name": "tree.tar"}]})
        pack_tree(root, layout.downloads / "tree/tree.tar")
        return {"dest": str(app), "mode": None, "download": "tree", "is_tree": True}

    return pack


def text(path, content, mode=None):
    return {"dest": str(path), "content": content, "mode": mode}


def found(root):
    links = {path: f"-> {os.readlink(path)}" for path in root.rglob("*") if path.is_symlink()}
    files = {path: path.read_text() for path in root.rglob("*") if path.is_file()}
    return {str(path.relative_to(root)): content for path, content in {**files, **links}.items()}


def test_text_and_trees_arrive_as_they_are_and_readable_by_all(apply, tree, app):
    files, odd = {"bin/start": "#!/bin/sh\n", "data": "1", "latest": "-> data"}, "$(id) {jobs} 'é'\r\n"
    apply(tree(files), text(app / "$(a) {b}", odd), text(app / "script", "#!/bin/sh\n"), text(app / "fixed", "", 0o444))
    assert files.items() <= found(app).items()
    assert (app / "$(a) {b}").read_bytes() == odd.encode()
    modes = {"bin/start": 0o755, "data": 0o644, "script": 0o755, "fixed": 0o444}
    assert {name: stat.S_IMODE((app / name).stat().st_mode) for name in modes} == modes


def test_only_our_own_files_are_changed_and_removed(apply, tree, app):
    apply(tree({"kept": "1", "dropped": "1"}))
    write_files(app, {"results": "theirs"})
    apply(tree({"kept": "2"}))
    assert found(app) == {"kept": "2", "results": "theirs"}
    apply()
    assert found(app) == {"results": "theirs"}


def test_a_foreign_file_stops_all_copying_until_it_may_be_replaced(apply, app):
    write_files(app, {"config": "theirs"})
    copies = text(app / "new", "ours"), text(app / "config", "ours")
    with pytest.raises(RailyardError, match=r"config is not Railyard's.*add files to railyard_replace"):
        apply(*copies)
    assert found(app) == {"config": "theirs"}
    apply(*copies, overwrites=True)
    assert found(app) == {"new": "ours", "config": "ours"}


SHAPES = [{"config": "file"}, {"config/deep/a": "nested"}, {"config": "-> real", "real/deep/a": "linked"}]


@pytest.mark.parametrize(("before", "after"), [(one, other) for one in SHAPES for other in SHAPES if one != other])
def test_a_path_may_change_between_file_directory_and_link(apply, tree, app, before, after):
    apply(tree(before))
    receipt = apply.copied
    apply(tree(after))
    assert found(app) == after
    # As after a run that was killed before it wrote its receipt.
    apply.copied = receipt
    apply(tree(after))
    assert found(app) == after


def test_a_directory_with_a_file_of_theirs_does_not_give_way(apply, tree, app):
    apply(tree({"config/a": "ours"}))
    write_files(app, {"config/b": "theirs"})
    with pytest.raises(RailyardError, match="config is a directory"):
        apply(tree({"config": "file"}), overwrites=True)
    assert found(app) == {"config/a": "ours", "config/b": "theirs"}


def test_a_dest_below_a_file_is_explained(apply, app):
    write_files(app, {"config": "theirs"})
    with pytest.raises(RailyardError, match=r"config is no directory.*railyard_application_files"):
        apply(text(app / "config/a", "ours"))


@as_root
@pytest.mark.parametrize("files", [{"config/a": "new"}, {"other": ""}])
def test_a_link_of_the_applications_user_leads_neither_writes_nor_removals_elsewhere(apply, tree, app, tmp_path, files):
    elsewhere = write_files(tmp_path / "elsewhere", {"a": "the system's"})
    apply(tree({"config/a": "ours"}))
    shutil.rmtree(app / "config")
    (app / "config").symlink_to(elsewhere)
    os.lchown(app / "config", NOBODY.pw_uid, NOBODY.pw_gid)
    with pytest.raises(RailyardError, match="another user's link"):
        apply(tree(files))
    assert found(elsewhere) == {"a": "the system's"}


@as_root
def test_nor_does_a_link_that_is_made_after_the_check(apply, app, tmp_path, monkeypatch):
    elsewhere = write_files(tmp_path / "elsewhere", {"a": "the system's"})
    app.mkdir()

    def plant(*_):
        (app / "config").symlink_to(elsewhere)
        os.lchown(app / "config", NOBODY.pw_uid, NOBODY.pw_gid)

    monkeypatch.setattr(application, "_add_user", plant)
    with pytest.raises(RailyardError, match="another user's link"):
        apply(text(app / "config/a", "ours"), user="nobody")
    assert found(elsewhere) == {"a": "the system's"}


def test_a_link_of_roots_is_followed(apply, app, tmp_path):
    (tmp_path / "real").mkdir()
    app.symlink_to("real")
    before = os.getcwd()
    apply(text(app / "config/a", "ours"))
    assert (found(tmp_path / "real"), os.getcwd()) == ({"config/a": "ours"}, before)


@as_root
def test_a_new_workdir_belongs_to_the_user_and_an_old_one_keeps_its_owner(apply, app, tmp_path):
    apply(user="nobody", workdir=str(app))
    apply(user="nobody", workdir=str(tmp_path))
    assert (app.stat().st_uid, tmp_path.stat().st_uid, apply.commands) == (NOBODY.pw_uid, 0, [])


def test_a_missing_account_is_made_and_takes_a_group_of_its_name(apply):
    accounts = {entry.pw_name for entry in pwd.getpwall()}
    group = next(entry.gr_name for entry in grp.getgrall() if entry.gr_name not in accounts)
    apply(user="railyard-test")
    apply(user=group)
    assert [command[-3:] for command in apply.commands] == [
        ["--user-group", "--", "railyard-test"],
        [group, "--", group],
    ]
