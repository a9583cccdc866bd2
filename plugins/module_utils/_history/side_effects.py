"""What a change of system sets leaves that no receipt holds: directories, and what dnf trusts and enables by itself."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from .._base.job import SYSTEM_PATH, Job
from .._base.layout import Layout
from .._base.records import Json, file_sha256, read_record, write_record
from .._probe.reader import TreeReader
from .._probe.system import probe_os
from .._system.repositories import repository_files

_STREAMS = Path("/etc/dnf/modules.d")


@contextlib.contextmanager
def noting_side_effects(layout: Layout, sets: list[Json]) -> Iterator[None]:
    """`sets` are those of the system module. What dnf did in a job that was killed is not noted, and so stays."""
    specs = [one["spec"] for one in sets]
    paths = [Path(file["path"]) for spec in specs for file in spec.get("files", [])]
    paths += [path for spec in specs for r in spec.get("repositories", []) for path in _own_files(r["id"])]
    _add(layout, directories=sorted({str(parent) for path in paths for parent in path.parents if not parent.exists()}))
    keys, streams = _keys(), _streams()
    try:
        yield
    finally:
        enabled = {path: digest for path, digest in _streams().items() if path not in streams}
        _add(layout, keys=sorted(_keys() - keys), streams=[[path, digest] for path, digest in enabled.items()])


def undo_side_effects(job: Job, layout: Layout) -> None:
    """Each stays if something has come to depend on it."""
    record = read_record(layout.side_effects) or {}
    if keys := sorted(_keys().intersection(record.get("keys", []))):
        signatures = _query("%{RSAHEADER:pgpsig} %{DSAHEADER:pgpsig}\\n", "--all")
        if unused := [key for key in keys if key.split("-")[2][-8:] not in signatures]:
            job.begin("removing", "remove")
            job.run("removing keys", ["rpm", "--erase", *unused], {"PATH": SYSTEM_PATH})
    for path, digest in record.get("streams", []):
        if _streams().get(path) == digest and f"\n{Path(path).stem}:" not in _query("\\n%{MODULARITYLABEL}", "--all"):
            Path(path).unlink()
    for directory in sorted(record.get("directories", []), reverse=True):
        with contextlib.suppress(OSError):
            Path(directory).rmdir()


def _add(layout: Layout, **found: list[str] | list[list[str]]) -> None:
    before = read_record(layout.side_effects) or {}
    added = {kind: [item for item in items if item not in before.get(kind, [])] for kind, items in found.items()}
    if any(added.values()):
        write_record(layout.side_effects, {**before, **{kind: before.get(kind, []) + added[kind] for kind in added}})


def _is_rpm() -> bool:
    return bool(probe_os(TreeReader())["family"] == "rpm")


def _own_files(repository_id: str) -> list[Path]:
    return [
        path for kind, path in repository_files(repository_id).items() if (kind in ("repo", "rpm_key")) == _is_rpm()
    ]


def _keys() -> set[str]:
    names = _query("%{NAME}-%{VERSION}-%{RELEASE}\\n", "gpg-pubkey").split() if _is_rpm() else []
    return {name for name in names if name.startswith("gpg-pubkey-")}


def _streams() -> dict[str, str]:
    return {str(path): file_sha256(path) for path in _STREAMS.glob("*.module")}


def _query(form: str, packages: str) -> str:
    return TreeReader().output(["rpm", "--query", "--queryformat", form, packages]) or ""
