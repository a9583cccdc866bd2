"""Which generations and store entries the running processes use, as far as /proc tells."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .._base.layout import Layout
from .._store.history import numbers, stack_names

PROC = Path("/proc")
EXPORTS = Path("/var/lib/nfs/etab")
Generation = tuple[str, int]
_LOCAL = re.compile(r"ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|tmpfs|ramfs|rootfs|overlay|fuse\.fuse-overlayfs")
# They hide their memory, and only start the programs that count.
_SESSIONS = re.compile(r"sshd(-\w+)?|sftp-server|ssh-agent|sudo|su|login|\(sd-pam\)|systemd|dbus-(daemon|broker.*)")
_FIRST_USER = 1000
_KERNEL_THREAD = 0x200000
_PLACE = re.compile(r"/(store/([\w.+~@-]+)|stacks/([\w.-]+)/generations/(\d{1,18}))")


@dataclass
class Process:
    pid: int
    name: str
    uid: int
    started: float
    is_login_shell: bool
    is_readable: bool = True
    files: set[str] = field(default_factory=set)  # all that it maps, runs or has open
    # What it maps, runs or has open, and then that together with what it only names.
    held: set[str | Generation] = field(default_factory=set)
    used: set[str | Generation] = field(default_factory=set)

    def __str__(self) -> str:
        # A process chooses its own name.
        return f"{''.join(filter(str.isprintable, self.name))} ({self.pid})"


def running(layout: Layout) -> list[Process]:
    """An entry is known by its id, and a generation by its stack and number."""
    known: set[str | Generation] = {path.name for path in layout.store.glob("*")}
    known |= {(stack, number) for stack in stack_names(layout) for number in numbers(layout, stack)}
    booted = re.search(r"(?m)^btime (\d+)", _read(PROC / "stat") if (PROC / "stat").exists() else "")
    found = []
    for directory in PROC.glob("[0-9]*"):
        # It may end at any moment.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if process := _describe(directory, int(booted[1]) if booted else 0):
                _look_into(process, directory, layout, known)
                found.append(process)
    return found


def _describe(directory: Path, booted: int) -> Process | None:
    try:
        name, _, rest = _read(directory / "stat").partition("(")[2].rpartition(")")
        owner, words = re.search(r"(?m)^Uid:\s+(\d+)", _read(directory / "status")), _read(directory / "cmdline")
    except PermissionError:
        return Process(int(directory.name), "a hidden process", _FIRST_USER, 0, False)
    fields = rest.split()
    if not owner or (fields[0] in "ZX" and fields[17] == "1") or int(fields[6]) & _KERNEL_THREAD:
        return None
    is_login = name.endswith("sh") and (words.startswith("-") or bool(re.search(r"\0(-l[a-z]*|--login)\0", words)))
    # The time of the boot is cut to a whole second.
    started = booted + 1 + int(fields[19]) / os.sysconf("SC_CLK_TCK")
    return Process(int(directory.name), name, int(owner[1]), started, is_login)


def _look_into(process: Process, directory: Path, layout: Layout, known: set[str | Generation]) -> None:
    def places(text: str, is_checked: bool = True) -> set[str | Generation]:
        found: set[str | Generation] = set()
        for word in set(re.split(r"[\s\0:=]", text)) if _PLACE.search(text) else ():
            for match in _PLACE.finditer(word):
                place = match[2] or (match[3], int(match[4]))
                if place in known and place not in found:
                    seen = f"{directory}/root{word[word.index('/') : match.end()]}"
                    found |= set() if is_checked and _is_another(seen, layout.prefix / match[1]) else {place}
        return found

    # A container that was given one entry shows it under any name. Its mounts tell where that came from.
    for name in ("cmdline", "mountinfo"):
        with contextlib.suppress(OSError):
            process.used |= places(_read(directory / name), name == "cmdline")
    try:
        with _as_owner(directory):
            process.files = set(_files(directory))
            process.held = places("\n".join(process.files))
            process.used |= process.held | places(_read(directory / "environ"))
    except PermissionError:
        process.is_readable = False


def _files(directory: Path) -> Iterator[str]:
    yield from re.findall(r"(?m)^(?:\S+ +){5}(/.*?)(?: \(deleted\))?$", _read(directory / "maps"))
    for link in ("exe", "cwd", *(f"fd/{name}" for name in os.listdir(directory / "fd"))):
        with contextlib.suppress(FileNotFoundError):
            yield os.readlink(directory / link)


def _is_another(seen: str, ours: Path) -> bool:
    """An image's container has the same paths, and its own files. In doubt they are ours."""
    try:
        return not os.path.samefile(seen, ours)
    except OSError:
        return False


@contextlib.contextmanager
def _as_owner(directory: Path) -> Iterator[None]:
    """Root in a container lacks CAP_SYS_PTRACE, and so may read another user's process only as that user."""
    owner, group = directory.stat(), os.getegid()
    try:
        os.readlink(directory / "exe")
        switches = False
    except PermissionError:
        switches = os.geteuid() == 0 and owner.st_uid != 0
    if not switches:
        yield
        return
    try:
        os.setegid(owner.st_gid)
        os.seteuid(owner.st_uid)
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)


def why_unseen(layout: Layout, processes: list[Process]) -> str | None:
    """Why a process could use the prefix without our knowing."""
    prefix = layout.prefix.resolve()
    if not (PROC / "self/mountinfo").exists():
        return "there is no /proc to show what runs"
    if not _LOCAL.fullmatch(kind := _mount_of(prefix)[0]):
        return f"{prefix} is on a file system ({kind}) that other nodes may share"
    if exported := [path for path in _exports() if Path(path) in (prefix, *prefix.parents, layout.store.resolve())]:
        return f"{exported[0]} is exported by NFS"
    is_open = all(path.stat().st_mode & 0o011 for path in (prefix, *prefix.parents))
    if is_open and os.geteuid() and re.search(r"hidepid=(?!0|off)", _mount_of(PROC)[1]):
        return "/proc hides other users' processes"
    oldest = min((path.stat().st_mtime for path in layout.stacks.glob("*/generations/*")), default=0)
    hidden = [
        process
        for process in processes
        if not (process.is_readable or _SESSIONS.fullmatch(process.name))
        and (is_open or process.uid in (0, prefix.stat().st_uid))
        # A daemon that is older than every generation has entered none.
        and (process.uid >= _FIRST_USER or process.started > oldest)
    ]
    return f"this user cannot look into {listed(hidden)}" if hidden else None


def others(processes: list[Process]) -> list[Process]:
    """Without this run's own, which a login shell on the node may have started."""
    own, pid = set(), os.getpid()
    with contextlib.suppress(OSError):
        while pid:
            own.add(pid)
            pid = int(_read(PROC / str(pid) / "stat").rpartition(")")[2].split()[1])
    return [process for process in processes if process.pid not in own]


def listed(processes: list[Process]) -> str:
    return ", ".join(map(str, processes[:5])) + (f" and {len(processes) - 5} more" if len(processes) > 5 else "")


def _mount_of(path: Path) -> tuple[str, str]:
    """Its type and options. Of mounts at one place, the last is on top."""
    rows = re.findall(r"(?m)^(?:\S+ ){4}(\S+) .*? - (\S+) \S* (.*)$", _read(PROC / "self/mountinfo"))
    above = [row for row in reversed(rows) if Path(_unescaped(row[0])) in (path, *path.parents)]
    _, kind, options = max(above, key=lambda row: len(row[0]), default=("", "unknown", ""))
    return kind, options


def _exports() -> list[str]:
    with contextlib.suppress(OSError):
        return [_unescaped(line.split()[0]) for line in _read(EXPORTS).splitlines() if line.strip()]
    return []


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), path)


def _read(path: Path) -> str:
    return path.read_bytes().decode("utf-8", "replace")
