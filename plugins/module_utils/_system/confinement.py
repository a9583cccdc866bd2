"""Lets root write below a directory that another user owns, and could fill with links at any moment."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from .._base.errors import RailyardError


def refuse_if_anothers(link: Path, status: os.stat_result) -> None:
    if stat.S_ISLNK(status.st_mode) and status.st_uid not in (0, os.geteuid()):
        raise RailyardError(
            f"{link} is another user's link, and railyard_application_files would write through it. "
            "Remove the link, or give the real path as dest."
        )


@contextlib.contextmanager
def beside(path: Path) -> Iterator[Path]:
    """Makes and enters the path's directory, and gives the bare name. No later swap of a parent can redirect that."""
    before = os.open(".", os.O_PATH)
    try:
        _enter(path.parent)
        yield Path(path.name)
    finally:
        os.fchdir(before)
        os.close(before)


def _enter(directory: Path) -> None:
    for name in directory.parts:
        with contextlib.suppress(FileExistsError):
            os.mkdir(name)
        # What is checked and what is entered are then the same thing.
        descriptor = os.open(name, os.O_PATH | os.O_NOFOLLOW)
        try:
            status = os.fstat(descriptor)
            if stat.S_ISLNK(status.st_mode):
                refuse_if_anothers(Path.cwd() / name, status)
                _enter(Path(os.readlink("", dir_fd=descriptor)))
            else:
                os.fchdir(descriptor)
        finally:
            os.close(descriptor)
