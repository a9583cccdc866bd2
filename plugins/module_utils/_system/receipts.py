"""Writes the receipts of system sets, and keeps the ledger of the packages that Railyard installed."""

from __future__ import annotations

from pathlib import Path

from .._base.layout import Layout
from .._base.records import Json, read_record
from .._base.spares import write_with_spare
from .._probe.files import read_ledger
from .._probe.reader import TreeReader
from .._store.manifest import describe_files
from .manager import Manager
from .resolution import matches

# In the name of a receipt whose packages only support a store entry. They stay when it goes.
SUPPORT = "+support"
# Minimal images leave these out, and people delete them.
_UNTRACKED = ("/usr/share/doc/", "/usr/share/man/", "/usr/share/info/", "/usr/share/locale/", "/usr/share/lintian/")
# Tens of thousands of files. The modules that are built from them are watched.
_KERNELS = ("/usr/src/linux-headers", "/usr/src/kernels", "/lib/modules/", "/usr/lib/modules/", "/boot/")


def receipt_path(layout: Layout, name: str) -> Path:
    return layout.system_receipts / f"{name}.json"


def describe_packages(manager: Manager, spec: Json, others: list[str]) -> Json:
    """The set's packages as they are now, with their files."""
    installed, wanted = manager.installed(), [*spec.get("wanted", []), *others]
    virtual = set(wanted) - installed.keys()
    # libfoo-dev keeps its library in libfoo1, whose name the catalog need not know.
    stems = [name.removesuffix("-dev") for name in wanted if name.endswith("-dev")]
    described = {}
    for name, package in installed.items():
        provides = virtual & set(package.get("provides", ()))
        if name in wanted or provides or name.rstrip("0123456789t-") in stems or matches(name, spec.get("watched", [])):
            paths = (Path(path) for path in manager.files(name) if not path.startswith((*_UNTRACKED, *_KERNELS)))
            described[name] = {"version": package["version"], "files": describe_files(paths)}
    return described


def describe_downloads(layout: Layout, spec: Json) -> list[Json]:
    """The records of the set's downloads, which an image does not keep. They name no run."""
    users = [spec, *spec.get("repositories", []), *spec.get("copies", [])]
    ids = sorted({user["download"] for user in users if "download" in user})
    records = (read_record(layout.source_record(source_id), "files") for source_id in ids)
    return [{key: value for key, value in record.items() if key != "refresh"} for record in records if record]


class Ledger:
    """`begun` names the sets of a change that has not ended, so that the next run knows whose work it finds."""

    def __init__(self, layout: Layout) -> None:
        self._path = layout.package_ledger
        record = read_ledger(TreeReader(), layout)
        self.installed: set[str] = set(record.get("installed", []))
        self.begun: set[str] = set(record.get("begun", []))

    def save(self) -> None:
        write_with_spare(self._path, {"installed": sorted(self.installed), "begun": sorted(self.begun)})
