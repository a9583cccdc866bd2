"""Packages by name and version, as a lock or a generation records them. Pure functions, also for the planner."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Collection

from .._base.errors import RailyardError
from .._base.records import Json

Versions = dict[str, str]
PYTHON = "python3"
# rpm installs several versions of these side by side.
_SIDE_BY_SIDE = re.compile(r"kernel(-64k|6\.\d+)?(-core|-devel(-matched)?|-modules(-core|-extra)?)?")
_WORD = re.compile(r"[A-Za-z0-9_][\w.+~^:-]*", re.ASCII)


def lock_name(name: str, version: str) -> str:
    """A kernel's package has its version in its name, as on Debian."""
    return f"{name}-{version.rpartition(':')[2]}" if _SIDE_BY_SIDE.fullmatch(name) else name


def package_name(name: str, version: str) -> str:
    """The reverse of lock_name."""
    plain = name.removesuffix(f"-{version.rpartition(':')[2]}")
    return plain if _SIDE_BY_SIDE.fullmatch(plain) else name


def has_version(installed: dict[str, Json], name: str, version: str) -> bool:
    plain = package_name(name, version)
    package = installed.get(plain, {})
    is_beside = (full := lock_name(plain, version)) != plain and full in package.get("provides", ())
    return is_beside or package.get("version") == version


def versions_of(locked: Json) -> Versions:
    """These go into a package manager's files and commands, so each must be one word."""
    for name, entry in locked.items():
        if not _WORD.fullmatch(name) or not _WORD.fullmatch(str(entry.get("version", ""))):
            raise RailyardError(f"The locked package {name!r} has a name or a version that no package has. Lock again.")
    return {name: str(entry["version"]) for name, entry in locked.items()}


def file_of(entry: Json) -> Json:
    """A locked package as a file of the mirror."""
    return {"name": entry["file"], "sha256": entry["sha256"]}


def files_needed(locked: Json, installed: dict[str, Json], sets: Json, receipts: Json) -> Json:
    """The locked packages whose files a change of these sets may take. Only the package manager knows which it will."""
    again = [name for one in sets for name in receipts.get(one, {}).get("damaged", [])]
    again += [pattern for one, spec in sets.items() if one not in receipts for pattern in spec.get("supersedes", [])]
    return {
        name: entry
        for name, entry in locked.items()
        if entry.get("sha256")
        and (not has_version(installed, name, entry["version"]) or any(fnmatch.fnmatchcase(name, p) for p in again))
    }


def movable(receipt: Json, ours: Collection[str]) -> list[str]:
    """The packages whose versions a set decides. Not a kernel that it only holds, nor what its installer puts in."""
    spec, held = receipt["spec"], receipt["held"]

    def is_pinned(name: str) -> bool:
        return bool(spec.get("matched")) and not any(fnmatch.fnmatchcase(name, p) for p in spec.get("hold", []))

    return [name for name in receipt["packages"] if (is_pinned(name) if name in held else name in ours)]


def off_lock(receipt: Json, installed: dict[str, Json], ours: Collection[str], locked: Versions) -> list[str]:
    return [name for name in (movable(receipt, ours) if locked else []) if differs(installed, name, locked)]


def differs(installed: dict[str, Json], name: str, locked: Versions) -> bool:
    return name in locked and name in installed and installed[name]["version"] != locked[name]


def with_siblings(names: Collection[str], installed: dict[str, Json], ours: Collection[str]) -> list[str]:
    """Packages of one source tend to need each other at one version."""
    sources = {installed[name].get("source", name) for name in names}
    return sorted({*names, *(n for n in ours if n in installed and installed[n].get("source", n) in sources)})


def package_versions(receipt: Json, installed: dict[str, Json], ours: Collection[str]) -> Versions:
    """What it takes to bring a set back as it is now."""
    own = [name for name in movable(receipt, ours) if name in installed]
    along = {*with_siblings(own, installed, ours), *receipt.get("brought", [])} - receipt["held"].keys()
    names = sorted({*own, *(name for name in along if name in ours and name in installed)})
    return {name: installed[name]["version"] for name in names}


def mentioned(names: Collection[str], output: str) -> list[str]:
    """The packages that a package manager's complaint speaks of."""
    return [name for name in names if re.search(rf"(?<![\w.+/-]){re.escape(name)}(?![\w.+]|-\D)", output)]
