"""What an interrupted or failed run wrote outside the prefix, and no receipt came to record."""

from __future__ import annotations

import contextlib
from pathlib import Path

from .._base.job import Job
from .._base.layout import Layout
from .._store.generations import module_path_file
from .._system.configuration import Configuration
from .._system.repositories import repository_files
from .._system.sets import manager_of
from .collection import delete

_SCRIPTS = "usr/local/libexec/railyard"
# Where system sets write. A file counts only if it also says that it is ours.
_PLACES = (
    *(f"etc/{name}.d/*railyard*" for name in ("modprobe", "modules-load", "sysctl", "apt/*", "default/grub")),
    *(f"etc/{name}.d/*railyard*" for name in ("security/limits", "udev/rules", "systemd/*", "systemd/system/*")),
    *("etc/ld.so.conf.d/*railyard-*", "etc/systemd/system/railyard-*", "usr/local/bin/railyard-*", f"{_SCRIPTS}/*"),
)


def remains(layout: Layout, root: Path = Path("/")) -> list[Path]:
    """Their names hold no prefix. So where another prefix makes system changes too, they are left to that one."""
    found = sorted({path.parent for name in ("*Release", "repodata") for path in layout.repositories.glob(f"*/{name}")})
    profiles = root.glob("etc/profile.d/railyard-modules*.sh")
    if {path.name for path in profiles} - {path.name for path in module_path_file(layout)}:
        return found
    found += [path for pattern in _PLACES for path in root.glob(pattern) if _says_it_is_ours(path)]
    # Keys and passwords have no room for a comment.
    found += [path for pattern in repository_files("*").values() for path in root.glob(str(pattern.relative_to("/")))]
    return list(dict.fromkeys(found))


def remove_remains(job: Job, layout: Layout) -> None:
    """As the files of a set, so that the initramfs, the boot menu and systemd learn of it."""
    paths = remains(layout)
    delete(*filter(Path.is_dir, paths))
    if files := [path for path in paths if path.is_file()]:
        job.begin("removing", "remove")
        units = [{"name": path.name} for path in files if path.suffix == ".service"]
        configuration = Configuration(manager_of(job), running=True)
        configuration.apply({}, {"files": [{"path": str(path)} for path in files], "units": units})
        configuration.refresh()
    with contextlib.suppress(OSError):
        Path("/", _SCRIPTS).rmdir()


def _says_it_is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with contextlib.suppress(PermissionError), path.open("rb") as stream:
        return b"Written by Railyard" in stream.read(100)
    return False
