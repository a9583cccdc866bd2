"""The lock: a YAML file on the controller, with a section for each kind of node."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.limits import MOST_BYTES_IN_MEMORY
from ...module_utils._base.records import FORMAT, Json, write_atomically

# The name in railyard_update that moves images.
IMAGES = "base_image"
_HEADER = "# Written by the playbook railyard.gpu.lock. Run that to change it.\n"
_SHA256, _FILE_NAME = re.compile(r"[0-9a-f]{64}"), re.compile(r"(?!\.\.?$)[^/\0]+")


@dataclass(frozen=True)
class Section:
    """What one kind of node gets. While the lock is being made it is not `binding`, and only says what to keep."""

    components: dict[str, Json] = field(default_factory=dict)
    downloads: dict[str, Json] = field(default_factory=dict)
    packages: dict[str, Json] = field(default_factory=dict)
    binding: bool = False

    def record_of(self, source: Json) -> Json | None:
        """The locked download as a node records it."""
        # An environment that is locked anew must fit what the other components have moved to.
        others = self.downloads.values() if self.binding or source["kind"] != "environment" else []
        locked = self.downloads.get(source["id"]) or next((one for one in others if _stands_for(one, source)), None)
        return locked and {**locked, "id": source["id"], "files": files_of(locked)}


def _stands_for(download: Json, source: Json) -> bool:
    """These have ids that also tell of the node: of its builds, or of an earlier version that it had."""
    if download["component"] != source["name"]:
        return False
    if source["kind"] == download["kind"] == "environment":
        return download.get("requirements") == sorted(source["requirements"])
    return source["kind"] == "distro" and download.get("source_package") == source["package"]


def files_of(download: Json) -> list[Json]:
    return [{"name": name, "sha256": digest} for name, digest in sorted(download["files"].items())]


@dataclass(frozen=True)
class Lock:
    """The file is read at its first use. With `may_be_new`, a missing one is empty."""

    path: str
    may_be_new: bool = False

    @property
    def sections(self) -> dict[str, Json]:
        return dict(self._content["nodes"])

    @property
    def images(self) -> dict[str, Json]:
        return dict(self._content["images"])

    @cached_property
    def _content(self) -> Json:
        try:
            if Path(self.path).stat().st_size > MOST_BYTES_IN_MEMORY:
                raise self._damaged(f"it has more than {MOST_BYTES_IN_MEMORY >> 20} MB")
            data = yaml.load(Path(self.path).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        except FileNotFoundError as error:
            if not self.may_be_new:
                raise RailyardError(
                    f"railyard_lock is {self.path}, which does not exist. Run the playbook lock to make it."
                ) from error
            data = None
        except OSError as error:
            raise RailyardError(f"railyard_lock is {self.path}, which cannot be read: {error.strerror}.") from error
        except yaml.YAMLError as error:
            raise self._damaged(" ".join(str(error).split())) from error
        if data is None and self.may_be_new:
            return {"nodes": {}, "images": {}}
        if not isinstance(data, dict) or not isinstance(data.get("format"), int):
            raise self._damaged("it has no format number")
        if data["format"] > FORMAT:
            raise RailyardError(
                f"{self.path} has format {data['format']}, and this release reads up to {FORMAT}. "
                "A newer Railyard wrote it: upgrade the railyard.gpu collection."
            )
        if fault := _fault(data, _LOCK, ""):
            raise self._damaged(f"{fault.lstrip(' >')} is missing or wrong")
        return data

    def _damaged(self, why: str) -> RailyardError:
        return RailyardError(
            f"railyard_lock is {self.path}, which is no whole lock: {why}.\n"
            "Restore it, finish its merge, or delete it and run the playbook lock."
        )

    def write(self, sections: dict[str, Json], images: dict[str, Json]) -> None:
        try:
            write_atomically(Path(self.path).resolve(), render(sections, images))
        except OSError as error:
            raise RailyardError(f"Cannot write {self.path}: {error.strerror}. Set another railyard_lock.") from error


def render(sections: dict[str, Json], images: dict[str, Json]) -> str:
    """Sorted, with one fact a line and no date, so that a diff shows only what moved."""
    content = {"format": FORMAT, "images": images, "nodes": sections}
    return _HEADER + yaml.dump(content, Dumper=_Dumper, width=1 << 16, allow_unicode=True)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# A pattern as a key stands for every key of a mapping. A key that ends in ? may be absent.
_ANY = re.compile(r".+")
_DOWNLOAD = {"component": _ANY, "what": _ANY, "kind": _ANY, "version": re.compile(r".*"), "url?": _ANY}
_PACKAGE = {"version": re.compile(r"\w[\w.:+~^-]*"), "file?": _FILE_NAME, "url?": _ANY, "sha256?": _SHA256}
_SECTION = {
    "components": {_ANY: {"origin": _ANY, "version?": _ANY, "source?": _ANY, "sha256?": _SHA256}},
    "downloads": {_FILE_NAME: {**_DOWNLOAD, "files": {_FILE_NAME: _SHA256}}},
    "packages": {re.compile(r"\w[\w.:+-]*"): _PACKAGE},
}
_IMAGE = {"digest": re.compile(r"sha256:[0-9a-f]{64}"), "id?": _SHA256}
_LOCK = {"images": {_ANY: _IMAGE}, "nodes": {_ANY: _SECTION}}


def _fault(value: Any, shape: Any, where: str) -> str | None:
    """The first place that does not have its shape. Names in a lock become paths, and arguments of programs."""
    if isinstance(shape, re.Pattern):
        return None if isinstance(value, str) and shape.fullmatch(value) else where
    if not isinstance(value, dict):
        return where
    checks = []
    for key, inner in shape.items():
        if isinstance(key, re.Pattern):
            checks += [(part, one, name) for name in value for part, one in ((name, key), (value[name], inner))]
        elif not key.endswith("?") or value.get(key[:-1]) is not None:
            checks.append((value.get(key.rstrip("?")), inner, key.rstrip("?")))
    return next(filter(None, (_fault(part, one, f"{where} > {name}") for part, one, name in checks)), None)
