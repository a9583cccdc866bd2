"""Puts a source tree together: the download, further downloads, patches and edits."""

from __future__ import annotations

import re
import shutil

from .._base.errors import RailyardError
from .._base.job import CommandError
from .._base.records import Json
from .workspace import Workspace


def assemble_source(work: Workspace) -> None:
    source = work.source = work.unpack(work.downloads[0], work.root / "source")
    # Debian moves a project's own packaging aside, and its build files still refer to it.
    if (source / "debian.upstream").is_dir() and not (source / "debian").exists():
        (source / "debian.upstream").rename(source / "debian")
    for number, extra in enumerate(work.extras("into")):
        tree = work.unpack(work.files_of(extra)[0], work.root / f"extra-{number}")
        target = work.own(source / extra["use"]["into"])
        for path in tree.rglob("*"):
            work.own(target / path.relative_to(tree))
        shutil.copytree(tree, target, symlinks=True, dirs_exist_ok=True)
    for extra in work.extras("file"):
        target = work.own(source / extra["use"]["file"])
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(work.files_of(extra)[0], target)
    for extra in work.extras("patch"):
        _patch(work, extra)
    for edit in work.entry.get("edits", []):
        _edit(work, edit)


def _patch(work: Workspace, patch: Json) -> None:
    command = ["patch", "-p1", "--batch", "--forward", "--no-backup-if-mismatch", "--input", work.files_of(patch)[0]]
    try:
        work.run(f"applying {patch['what']}", command, work.source)
    except CommandError as error:
        variable = f"railyard_{work.entry['name']}"
        advice = f"A patch must fit this source with -p1. Change {variable}_patches, _source or _version."
        raise RailyardError(f"{error}\n{advice}") from error


def _edit(work: Workspace, edit: Json) -> None:
    path = work.own(work.source / edit["file"])
    text = path.read_bytes() if path.is_file() else None
    replacement = work.fill(edit.get("replace", "")).encode()
    edited, count = re.subn(edit["find"].encode(), replacement, text or b"", flags=re.MULTILINE)
    if text is None or not count:
        raise RailyardError(
            f"{work.job.subject}: nothing in {edit['file']} matches '{edit['find']}', which its recipe changes. "
            f"Set railyard_{work.entry['name']}_version to the release that this source is nearest to."
        )
    path.write_bytes(edited)
