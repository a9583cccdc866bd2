"""Packs a store entry, and unpacks one so that it cannot touch anything outside its directory."""

from __future__ import annotations

import errno
import os
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from .._base.errors import RailyardError
from .._base.job import Job
from .._base.limits import MOST_BYTES, MOST_FILES
from .._base.records import Json, file_sha256
from .._fetch.url import download

# These say nothing of an archive.
_OF_THE_NODE = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS)


class UnusableError(RailyardError):
    """A build from the cache that this node cannot take. Its text says why."""


def pack(job: Job, tree: Path, archive: Path) -> Json:
    job.run("packing for the cache", ["tar", "-I", "gzip -1", "-cf", archive, "-C", tree, "."])
    return {"path": str(archive), "sha256": file_sha256(archive)}


def receive(job: Job, entry: Json, scratch: Path, destination: Path) -> None:
    archive = Path(entry["archive"])
    if entry["archive"].startswith("https://"):
        archive = scratch / "archive.tar.gz"
        try:
            download(job, entry.get("secret_url") or entry["archive"], archive, "Check railyard_cache.")
        except RailyardError as error:
            if getattr(error.__cause__, "errno", None) in _OF_THE_NODE:
                raise
            raise UnusableError(str(error).removeprefix(f"{job.subject}: ")) from error
    if not archive.is_file() or file_sha256(archive) != entry["archive_sha256"]:
        raise UnusableError("its archive does not have the recorded SHA-256")
    job.step("unpacking")
    unpack(archive, destination)


def unpack(archive: Path, destination: Path) -> None:
    """Only files, directories and links. Nothing is written through a link, or over what is there."""
    destination.mkdir(parents=True)
    directories, files, size = {PurePosixPath()}, set(), 0
    try:
        with tarfile.open(archive, "r|gz", bufsize=1 << 16) as content:
            for count, member in enumerate(content):
                name, size = PurePosixPath(member.name), size + member.size
                if size > MOST_BYTES or count > MOST_FILES:
                    raise UnusableError(f"its archive holds more than {MOST_BYTES >> 30} GB or {MOST_FILES} files")
                if member.isdir() and name in directories:
                    continue
                path = destination / name
                if name.parent not in directories or name.name in ("", "..") or os.path.lexists(path):
                    raise UnusableError(f"its archive has {member.name!r}, which is no new path in the entry")
                if member.isdir():
                    path.mkdir()
                    directories.add(name)
                elif member.issym():
                    path.symlink_to(member.linkname)
                    files.add(name)
                elif member.islnk() and PurePosixPath(member.linkname) in files:
                    os.link(destination / member.linkname, path, follow_symlinks=False)
                elif member.isreg() and (source := content.extractfile(member)):
                    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, member.mode & 0o755), "wb") as stream:
                        shutil.copyfileobj(source, stream, 1 << 20)
                    files.add(name)
                else:
                    raise UnusableError(f"its archive has {member.name!r}, which is no file of the entry")
    except (tarfile.TarError, EOFError, zlib.error, ValueError, OSError) as error:
        if getattr(error, "errno", None) in _OF_THE_NODE:
            raise
        raise UnusableError(f"its archive cannot be unpacked ({error})") from error
