"""The account, working directory and files of a stack's application."""

from __future__ import annotations

import contextlib
import grp
import os
import pwd
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path

from .._base.errors import RailyardError
from .._base.layout import Layout
from .._base.records import Json, read_record, write_atomically
from .confinement import beside, refuse_if_anothers
from .manager import Manager

# A file's path, its content or a link's target, and its mode, which a link does not have.
_Copy = tuple[Path, bytes, "int | None"]


def apply_application(manager: Manager, layout: Layout, spec: Json, copied: list[str]) -> list[str]:
    """`copied` are the files that an earlier run wrote. Returns those that are ours now. An account stays."""
    paths = {str(path) for path, _, _ in _copies(layout, spec)}
    leaving = {Path(name) for name in copied if name not in paths and _is_still_there(Path(name), paths)}
    for path in [*map(Path, paths), *leaving]:
        for link in filter(Path.is_symlink, path.parents):
            refuse_if_anothers(link, link.lstat())
    _refuse_foreign_files(layout, spec, set(map(Path, copied)), leaving)
    if spec.get("user"):
        _add_user(manager, spec["user"])
    if spec.get("workdir") and not os.path.lexists(spec["workdir"]):
        with beside(Path(spec["workdir"])) as name:
            name.mkdir()
            if spec.get("user"):
                account = pwd.getpwnam(spec["user"])
                os.chown(name, account.pw_uid, account.pw_gid, follow_symlinks=False)
    # First, because a file of ours may have become a directory, or the reverse.
    for path in leaving:
        with beside(path) as name:
            name.unlink()
    for path, content, mode in _copies(layout, spec):
        with beside(path) as name:
            _write(name, content, mode)
    return sorted(paths)


def _write(name: Path, content: bytes, mode: int | None) -> None:
    if os.path.lexists(name) and not _is_file(name):
        shutil.rmtree(name)
    if mode is None:
        name.unlink(missing_ok=True)
        name.symlink_to(os.fsdecode(content))
    else:
        write_atomically(name, content, mode)


def _is_file(path: Path) -> bool:
    """A link counts, wherever it leads."""
    return path.is_symlink() or (path.exists() and not path.is_dir())


def _is_still_there(path: Path, wanted: set[str]) -> bool:
    """An interrupted run may have put a link in place of its directory. What lies behind that is not ours."""
    return _is_file(path) and not any(str(parent) in wanted and parent.is_symlink() for parent in path.parents)


def _add_user(manager: Manager, name: str) -> None:
    with contextlib.suppress(KeyError):
        pwd.getpwnam(name)
        return
    group = ["--gid", name] if name in (entry.gr_name for entry in grp.getgrall()) else ["--user-group"]
    manager.run("adding the user", ["useradd", "--create-home", "--shell=/bin/bash", *group, "--", name])


def _refuse_foreign_files(layout: Layout, spec: Json, ours: set[Path], leaving: set[Path]) -> None:
    for path, content, _ in _copies(layout, spec):
        if leaving.intersection(path.parents):
            continue
        if blocking := next((parent for parent in path.parents if _is_file(parent) and not parent.is_dir()), None):
            raise RailyardError(f"{blocking} is no directory. Choose another dest in railyard_application_files.")
        if os.path.lexists(path) and not _is_file(path):
            inside = set(filter(_is_file, path.rglob("*")))
            if not inside or not inside <= leaving:
                raise RailyardError(f"{path} is a directory. End its dest in railyard_application_files with a slash.")
        elif os.path.lexists(path) and path not in ours and not spec.get("overwrites"):
            found = os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()
            if found != content:
                raise RailyardError(
                    f"{path} is not Railyard's, and railyard_application_files would overwrite it. No file was copied. "
                    "Choose another dest, or add files to railyard_replace."
                )


def _copies(layout: Layout, spec: Json) -> Iterator[_Copy]:
    for copy in spec.get("copies", []):
        dest = Path(copy["dest"])
        if "content" in copy:
            yield dest, copy["content"].encode(), copy["mode"] or (0o755 if copy["content"].startswith("#!") else 0o644)
            continue
        record = read_record(layout.source_record(copy["download"]), "files") or {}
        download = layout.downloads / copy["download"] / record["files"][0]["name"]
        if copy["is_tree"]:
            yield from _members(download, dest, copy["mode"])
        else:
            yield dest, download.read_bytes(), copy["mode"]


def _members(archive: Path, dest: Path, mode: int | None) -> Iterator[_Copy]:
    """Railyard packed it, so no member lies outside it or below a link."""
    with tarfile.open(archive) as packed:
        for member in packed:
            path = dest / member.name.partition("/")[2]
            if member.issym():
                yield path, os.fsencode(member.linkname), None
            elif content := packed.extractfile(member):
                yield path, content.read(), mode or member.mode
