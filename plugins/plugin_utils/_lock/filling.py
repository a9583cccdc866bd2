"""Fills a mirror's directory. A file has its place only once it is whole and right."""

from __future__ import annotations

import contextlib
import fcntl
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.job import Job
from ...module_utils._base.layout import Layout
from ...module_utils._base.records import file_sha256, read_record, write_record
from .._planner.settings import Settings
from .._run.action import PROGRESS_SECONDS
from .contents import Item
from .mirror import controller_network

_AT_ONCE = 4


class MirrorDirectory:
    def __init__(self, path: Path, settings: Settings, say: Callable[[str], None]) -> None:
        self._path, self._settings, self._say = path, settings, say
        self._index, self._partial = path / "mirror.json", path / ".partial"
        self._doing: dict[str, str] = {}

    def missing(self, items: list[Item]) -> list[Item]:
        read_record(self._index)
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return [item for item, is_whole in zip(items, pool.map(self._has, items)) if not is_whole]

    def _has(self, item: Item) -> bool:
        path = self._path / item.place
        return path.is_file() and (not item.sha256 or file_sha256(path) == item.sha256)

    def fill(self, items: list[Item]) -> list[Item]:
        """Returns what it added."""
        try:
            (self._path / "files").mkdir(parents=True, exist_ok=True)
            with (self._path / ".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                return self._fill(items)
        except OSError as error:
            raise RailyardError(
                f"Cannot write {error.filename or self._path}: {error.strerror}. Set railyard_mirror_dir."
            ) from error

    def _fill(self, items: list[Item]) -> list[Item]:
        missing = self.missing(items)
        with controller_network(self._settings.network), ThreadPoolExecutor(_AT_ONCE) as pool:
            futures = [pool.submit(self._add, item) for item in missing]
            while left := wait(futures, PROGRESS_SECONDS).not_done:
                self._say("; ".join([f"{len(left)} of {len(missing)} files are left", *list(self._doing.values())]))
        with contextlib.suppress(OSError):
            self._partial.rmdir()
        names = (read_record(self._index, "files") or {"files": {}})["files"]
        added = {item.place: item.name for item in items if (self._path / item.place).exists()}
        if not added.items() <= names.items() or not self._index.exists():
            write_record(self._index, {"files": {**names, **added}})
        if failures := [failure for future in futures if (failure := future.result())]:
            heading = f"{len(failures)} of the lock's files could not be had. The rest is in {self._path}."
            raise RailyardError("\n".join([heading, *failures]))
        return missing

    def _add(self, item: Item) -> str | None:
        """Returns what went wrong. The start of a download stays in the item's own directory, for the next run."""
        layout = Layout(str(self._partial / Path(item.place).name))
        shutil.rmtree(layout.work, ignore_errors=True)
        layout.work.mkdir(parents=True)
        job, draft = Job(layout.logs, lambda step, _: self._doing.update({item.place: step})), layout.work / "file"
        job.subject = item.name
        try:
            item.fetch(job, draft)
            if item.sha256 and (found := file_sha256(draft)) != item.sha256:
                shutil.rmtree(layout.prefix)
                return f"{item.name} now has the SHA-256 {found}, and the lock has {item.sha256}. It was discarded."
        except RailyardError as error:
            return str(error).replace(" on the node.", ".")
        finally:
            self._doing.pop(item.place, None)
        draft.chmod(0o644)
        draft.replace(self._path / item.place)
        shutil.rmtree(layout.prefix)
        return None
