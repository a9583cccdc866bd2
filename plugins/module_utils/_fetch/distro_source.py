"""The upstream tarball of a Debian or Ubuntu source package, vouched for by the mirror's signed index."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import CommandError, Job
from .._base.records import Json
from .._base.redaction import redact
from .._base.versions import in_series, upstream_version
from .._system.apt_route import NO_HOOKS
from .._system.routes import current_route
from .url import fetch_url

_ORIGINAL = re.compile(r"^'(?P<url>\S+)' (?P<file>\S+?_(?P<version>\S+)\.orig\.tar\.\w+) ", re.M)


def fetch_distro_source(job: Job, source: Json, directory: Path) -> Json:
    """Where the mirror has no such package, or not the version that was asked for, take the catalog's release."""
    with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
        found = _from_mirror(job, source, Path(scratch), directory) if shutil.which("apt-get") else None
    if found:
        return {**found, "url": None, "package": source["package"]}
    if not source.get("url"):
        raise RailyardError(
            f"{source['what']}: the package mirror has no such source, and the catalog has no such release. "
            f"Set railyard_{source['name']}_source and railyard_{source['name']}_sha256."
        )
    return {"version": fetch_url(job, source, directory), "kind": "url"}


def _from_mirror(job: Job, source: Json, scratch: Path, directory: Path) -> Json | None:
    route = current_route("deb")
    mirrored = {Path(original): copy for copy, (original, _) in route.copies.items()}
    apt = ["apt-get", "-q", *_scratch_options(scratch, mirrored)]
    environment = {**os.environ, **route.environment, "LC_ALL": "C"}
    # Many third-party repositories have no source index. What matters is whether the package is found.
    with contextlib.suppress(CommandError):
        job.run("reading the mirror's source index", [*apt, "update"], environment)
    request = [*apt, "source", "--only-source", "--tar-only", source["package"]]
    try:
        original = _ORIGINAL.search(job.run("finding the tarball", [*request, "--print-uris"], environment, scratch))
    except CommandError:
        return None
    wanted = (source.get("recorded") or {}).get("version") or source["wanted"]
    if not original or (wanted and not in_series(upstream_version(original["version"]), wanted)):
        return None
    # apt checks the file against the index, and refuses an index that is not signed.
    job.run("downloading from the mirror", [*request, "--download-only"], environment, scratch)
    (scratch / original["file"]).rename(directory / original["file"])
    return {"version": upstream_version(original["version"]), "found_at": redact(original["url"])}


def _scratch_options(scratch: Path, mirrored: dict[Path, Path]) -> list[str]:
    """The node's own sources and keys, turned into source repositories, with lists that are thrown away."""
    for name in ("sources", "lists/partial", "cache"):
        (scratch / name).mkdir(parents=True)
    configured = [Path("/etc/apt/sources.list"), *Path("/etc/apt/sources.list.d").glob("*")]
    for number, path in enumerate(path for path in configured if path.is_file() and os.access(path, os.R_OK)):
        text = re.sub(r"(?m)^\s*deb(-src)?(?=\s)", "deb-src", mirrored.get(path, path).read_text("utf-8", "replace"))
        text = re.sub(r"(?mi)^Types:.*", "Types: deb-src", text)
        (scratch / "sources" / f"{number}{path.suffix}").write_text(text, "utf-8")
    (scratch / "apt.conf").write_text(NO_HOOKS, "utf-8")
    settings = {
        "Dir::Etc::SourceList": os.devnull,
        "Dir::Etc::SourceParts": scratch / "sources",
        "Dir::State::Lists": scratch / "lists",
        "Dir::Cache": scratch / "cache",
        "Dir::Cache::pkgcache": "pkgcache.bin",
        "Dir::Cache::srcpkgcache": "srcpkgcache.bin",
        "Acquire::Retries": 3,
        "APT::Get::AllowUnauthenticated": "false",
    }
    return ["-c", str(scratch / "apt.conf"), *(f"-o{name}={value}" for name, value in settings.items())]
