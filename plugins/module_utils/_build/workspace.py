"""Where one entry is built: its sources, its environment and the tree that it installs into."""

from __future__ import annotations

import os
import re
import shutil
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import CommandError, Job
from .._base.layout import Layout
from .._base.limits import MOST_BYTES, MOST_FILES
from .._base.records import Json
from .._probe.reader import TreeReader
from .._store.environment import clean_environment, library_directories
from .offline import forbid_network
from .resources import job_count

_LINK_FLAGS = re.compile(r"(LDFLAGS|-DCMAKE_(EXE|SHARED|MODULE)_LINKER_FLAGS(:STRING)?|-D(c|cpp)_link_args)=")

_WANTS_NETWORK = re.compile(r"(?i)network is unreachable|resolve host|name resolution|couldn.t connect to server")


class Workspace:
    def __init__(self, job: Job, layout: Layout, entry: Json) -> None:
        self.job = job
        self.entry = entry
        self.prefix = layout.store / entry["id"]
        self.root = layout.work / entry["id"]
        self.destdir = self.root / "destdir"
        self.staged = self.destdir / self.prefix.relative_to("/")
        self.source = self.root / "source"
        self.builddir = self.root / "build"
        self._kept = layout.downloads
        self.downloads = self.files_of(entry["source"]) if entry["source"] else []
        self.parts = {part["name"]: part for part in entry["dependencies"]}
        self.interpreter: str = self.parts.get("python", {}).get("interpreter", sys.executable)
        self.jobs: int = entry["jobs"] or job_count(TreeReader(), entry["memory_per_job_mb"])
        shutil.rmtree(self.root, ignore_errors=True)
        self.root.mkdir(parents=True)
        self.rpath = [str(self.prefix / "lib")]
        self.rpath += [directory for part in entry["dependencies"] for directory in library_directories(part)]
        # DT_RPATH, because LD_LIBRARY_PATH would beat DT_RUNPATH.
        self._link_flags = " ".join(["-Wl,--disable-new-dtags", *(f"-Wl,-rpath,{path}" for path in self.rpath)])
        self.environment = {**clean_environment(entry["dependencies"], self.root), "LDFLAGS": self._link_flags}

    def files_of(self, record: Json) -> list[Path]:
        return [self._kept / record["id"] / file["name"] for file in record["files"]]

    def extras(self, use: str) -> list[Json]:
        return [extra for extra in self.entry.get("extras", []) if use in extra["use"]]

    def fill(self, text: str) -> str:
        """The placeholders that only the node can fill in."""
        return re.sub(r"(?<!\$)\{(destdir|source|builddir|jobs|interpreter)\}", lambda m: str(vars(self)[m[1]]), text)

    def arguments(self, words: list[str]) -> list[str]:
        """Linker flags among a build's arguments would replace ours, and with them the rpath."""
        return [f"{word} {self._link_flags}" if _LINK_FLAGS.match(word) else word for word in map(self.fill, words)]

    def put_first(self, variable: str, directory: Path) -> None:
        self.environment[variable] = ":".join(filter(None, [str(directory), self.environment.get(variable)]))

    def run(self, doing: str, argv: Sequence[object], cwd: Path | None = None, **variables: str) -> str:
        assignments = self.arguments([f"{name}={value}" for name, value in self.entry["build_environment"].items()])
        given = {name: value for name, _, value in (word.partition("=") for word in assignments)}
        try:
            return self.job.run(doing, argv, {**self.environment, **variables, **given}, cwd or self.root, forbid_network)
        except CommandError as error:
            if not _WANTS_NETWORK.search(error.output):
                raise
            advice = "A build has no network. Name what it fetches under `downloads` or `build_requirements`."
            raise CommandError(f"{error}\n{advice}", error.output) from error

    def untar(self, archive: Path, destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        self.run("unpacking", ["tar", "--no-same-owner", "--no-same-permissions", "-xf", archive, "-C", destination])
        # tar keeps files inside, and as root it would make a device that leads to the whole disk.
        if special := self.run("unpacking", ["find", destination, "-type", "b,c", "-print", "-quit"]).strip():
            raise self._refusal(f"{archive.name} holds the device {Path(special).name}")

    def own(self, path: Path) -> Path:
        """For a path that is about to be changed. An archive may have put a link on the way to it."""
        if not path.resolve().is_relative_to(self.root.resolve()):
            raise self._refusal(f"its {path.name} is a link to {path.resolve()}, outside the build")
        return path

    def _refusal(self, why: str) -> RailyardError:
        return RailyardError(f"{self.job.subject}: {why}. Check railyard_{self.entry['name']}_source.")

    def unzip(self, archive: Path, destination: Path) -> None:
        self.job.step(f"unpacking {archive.name}")
        try:
            with zipfile.ZipFile(archive) as content:
                members = content.infolist()
                if len(members) > MOST_FILES or sum(member.file_size for member in members) > MOST_BYTES:
                    raise self._refusal(f"{archive.name} holds more than {MOST_BYTES >> 30} GB or {MOST_FILES} files")
                for member in members:
                    path = content.extract(member, destination)
                    if member.external_attr >> 16 & 0o100:
                        os.chmod(path, 0o755)
        except zipfile.BadZipFile as error:
            raise self._refusal(f"cannot unpack {archive.name} ({error})") from error

    def unpack(self, archive: Path, destination: Path) -> Path:
        """Returns the directory that holds its files."""
        (self.unzip if archive.suffix in (".zip", ".whl") else self.untar)(archive, destination)
        members = list(destination.iterdir())
        return members[0] if len(members) == 1 and members[0].is_dir() and not members[0].is_symlink() else destination

    def take(self, unpacked: Path) -> None:
        """Merge the directories that the recipe names into one prefix."""
        trees = [path for pattern in self.entry["take"] for path in sorted(unpacked.glob(pattern)) if path.is_dir()]
        if not trees:
            raise RailyardError(f"{self.job.subject}: the download holds none of {', '.join(self.entry['take'])}.")
        for tree in trees:
            _merge(self.own(tree), self.staged / self.entry.get("into", ""), self.staged.resolve())


def _merge(source: Path, destination: Path, root: Path) -> None:
    """The first file of a name wins. Where one tree has a link and the next a directory, the link is followed."""
    destination.mkdir(parents=True, exist_ok=True)
    for path in source.iterdir():
        target = destination / path.name
        if path.is_dir() and not path.is_symlink() and target.resolve().is_relative_to(root):
            _merge(path, target.resolve(), root)
        elif not os.path.lexists(target):
            path.rename(target)
