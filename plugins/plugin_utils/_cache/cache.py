"""The build cache as one run sees it: all the places of railyard_cache, and a directory that ends with the run."""

from __future__ import annotations

import contextlib
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ansible.utils.display import Display

from ...module_utils._base.records import Json, fingerprint
from .._planner.settings import Settings
from .._run import play_run
from . import records
from .directory import Directory, refuse_if_open_to_all
from .server import Server

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Copy:
    """One build of an entry, in one place."""

    place: Directory | Server
    record: Json

    @property
    def identity(self) -> str:
        return fingerprint([self.place.name, self.record])


def default_directory() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (home if home.is_absolute() else Path(os.path.expanduser("~/.cache"))) / "railyard" / "builds"


def known_source(settings: Settings) -> Callable[[str], Json | None]:
    """For Settings.known_source. It costs nothing until it is asked."""
    return lambda source_id: None if settings.sysroot else BuildCache(settings).source(source_id)


class BuildCache:
    def __init__(
        self, settings: Settings, shared: Path | None = None, say: Callable[[str], None] | None = None
    ) -> None:
        """`shared` is a directory that the forks of the run have in common."""
        self._run, self._shared = settings.run, shared or play_run.shared_directory("cache")
        self._say = say or Display().display
        given = settings.cache.get("cache")
        named: list[Directory | Server] = [
            Server(place, settings.network, self._shared / "answers") if "://" in place else Directory(Path(place))
            for place in given or []
        ]
        if given != [] and not any(isinstance(place, Directory) for place in named):
            refuse_if_open_to_all(default_directory())
            named.insert(0, Directory(default_directory(), 0o700))
        self._of_run = Directory(self._shared / "builds")
        self._places = [self._of_run, *named]
        self._lasting = next((place for place in named if isinstance(place, Directory)), None)

    @property
    def outlasts_the_run(self) -> bool:
        return self._lasting is not None and not self._has_said("unwritable", self._lasting.name)

    def in_home(self, act: Callable[[Directory], Answer]) -> Answer:
        """Act on the directory that is written. Once that has failed, the run's own stands in for it."""
        if self._lasting and self.outlasts_the_run:
            try:
                # Someone may be pruning the cache just now.
                with contextlib.suppress(FileNotFoundError):
                    return act(self._lasting)
                return act(self._lasting)
            except OSError as error:
                self._say_once(
                    ("unwritable", self._lasting.name),
                    f"The build cache {self._lasting.name} cannot be written ({error.strerror or error}), "
                    "so this run's builds will not be kept. Check railyard_cache.",
                )
        return act(self._of_run)

    def find(self, entry_id: str) -> Copy | None:
        for place in self._places:
            name, copy = records.entry_record(entry_id), None
            try:
                if (content := self._read(place, name)) is None:
                    if isinstance(place, Directory) and place.has_lost_its_record(entry_id):
                        raise records.DamageError("its record is missing")
                    continue
                copy = Copy(place, records.parse_entry(content, entry_id, f"{place.name}/{name}"))
                if isinstance(place, Directory):
                    place.check_archive(copy.record)
            except (records.DamageError, OSError) as damage:
                self._report(place, entry_id, str(damage))
                continue
            if not self._mark("rejected", copy.identity).exists():
                return copy
        return None

    def is_of_this_run(self, copy: Copy) -> bool:
        return bool(copy.record["run"] == self._run)

    def reject(self, copy: Copy, reason: str) -> None:
        """No other host of the run tries it. The build that replaces it has another record, even with equal bytes."""
        self._mark("rejected", copy.identity).touch()
        self._report(copy.place, copy.record["id"], reason)

    def note_use(self, copy: Copy, entry: Json) -> None:
        if isinstance(copy.place, Directory):
            place = copy.place
            place.touch(records.archive_file(copy.record), records.entry_record(entry["id"]))
            for source in _sources(entry):
                place.touch(records.source_record(source["id"]))
                if place is self._lasting and self._source_in(place, source["id"]) is None:
                    with contextlib.suppress(OSError):
                        place.keep_source(source)

    def publish(self, entry: Json, archive: Path, sha256: str) -> None:
        record = {"id": entry["id"], "sha256": sha256, "size": archive.stat().st_size, "run": self._run}
        self.in_home(lambda home: home.publish({**record, "build": uuid.uuid4().hex}, archive, _sources(entry)))

    def source(self, source_id: str) -> Json | None:
        return next(filter(None, (self._source_in(place, source_id) for place in self._places)), None)

    def scratch_file(self) -> Path:
        return self._shared / uuid.uuid4().hex

    def _source_in(self, place: Directory | Server, source_id: str) -> Json | None:
        name = records.source_record(source_id)
        try:
            content = self._read(place, name)
            return None if content is None else records.parse_source(content, source_id, f"{place.name}/{name}")
        except records.DamageError as damage:
            self._report(place, f"The source {source_id}", str(damage))
            return None

    def _read(self, place: Directory | Server, name: str) -> bytes | None:
        try:
            return place.read(name)
        except OSError as error:
            text = f"The build cache {place.name} cannot be read ({error.strerror or error}). Going on without it."
            self._say_once(("unreadable", place.name), text)
            return None

    def _report(self, place: Directory | Server, what: str, reason: str) -> None:
        self._say_once(("damaged", place.name, what), f"{what} in the build cache {place.name} is not used: {reason}")

    def _say_once(self, topic: tuple[str, ...], text: str) -> None:
        with contextlib.suppress(FileExistsError):
            self._mark(*topic).touch(exist_ok=False)
            self._say(text)

    def _has_said(self, *topic: str) -> bool:
        return self._mark(*topic).exists()

    def _mark(self, *topic: str) -> Path:
        return self._shared / f"mark-{fingerprint(topic)}"


def _sources(entry: Json) -> list[Json]:
    """Without what the entry adds to say how it uses them."""
    given = filter(None, [entry["source"], *entry["extras"]])
    return [{key: value for key, value in source.items() if key not in ("use", "what")} for source in given]
