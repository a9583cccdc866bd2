"""Reads package files, and makes a repository of them with nothing but dpkg-deb or rpm."""

from __future__ import annotations

import gzip
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from .._base.errors import RailyardError
from .._base.records import write_atomically
from .._probe.reader import TreeReader

# Each line starts with what it tells of.
_RELATIONS = {"provides": "PROVIDE", "requires": "REQUIRE", "conflicts": "CONFLICT", "obsoletes": "OBSOLETE"}
_RPM_FORMAT = (
    r"package\t%{NAME}\t%|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}\t%{ARCH}\t%{SOURCERPM}\t%{LONGSIZE}\n"
    + "".join(rf"[{kind}\t%{{{t}NAME}}\t%{{{t}FLAGS}}\t%{{{t}VERSION}}\n]" for kind, t in _RELATIONS.items())
    + r"[file\t%{FILENAMES}\n]"
)
# The bits of rpm's flags.
_COMPARISONS = {2: "LT", 4: "GT", 8: "EQ", 10: "LE", 12: "GE"}
_BEFORE_SCRIPTS = 64 | 512 | 1024
_METADATA = "http://linux.duke.edu/metadata"
# Large packages on slow disks.
_PATIENCE = 600


@dataclass(frozen=True)
class Header:
    name: str
    version: str
    needs: list[str]  # of alternatives, the first
    provides: list[str]
    text: str


def read_header(path: Path, family: str) -> Header:
    rpm = ["rpm", "--query", "--package", "--nosignature", "--nomanifest", "--queryformat", _RPM_FORMAT]
    text = TreeReader(timeout=_PATIENCE).output([*(["dpkg-deb", "--field"] if family == "deb" else rpm), str(path)])
    if not text:
        raise RailyardError(f"{path} is no package that this node can read.")
    if family == "deb":
        fields = control_fields(text)
        provides = [names[0] for names in relations(fields, "Provides")]
        needs = [names[0] for names in relations(fields, "Pre-Depends", "Depends")]
        return Header(fields["Package"], fields["Version"], needs, provides, text)
    rows = _rows(text)
    needs = [row[0] for row in rows.get("requires", []) if not row[0].startswith(("rpmlib(", "("))]
    provides = [row[0] for kind in ("provides", "file") for row in rows.get(kind, [])]
    return Header(rows["package"][0][0], rows["package"][0][1], needs, provides, text)


def control_fields(stanza: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^([\w-]+): *(.*(?:\n[ \t].*)*)", stanza))


def relations(fields: dict[str, str], *names: str) -> list[list[str]]:
    """The alternatives of each relation, without their versions."""
    items = (item for name in names for item in fields.get(name, "").split(",") if item.strip())
    return [re.findall(r"(?:^|\|)\s*([^\s:|(]+)", item) for item in items]


def write_index(directory: Path, files: dict[Path, str], family: str) -> None:
    """`files` are in the directory, and each has its SHA-256."""
    (_write_apt if family == "deb" else _write_dnf)(directory, files)


def _write_apt(directory: Path, files: dict[Path, str]) -> None:
    stanzas = (
        read_header(path, "deb").text.strip()
        + f"\nFilename: {path.relative_to(directory)}\nSize: {path.stat().st_size}\nSHA256: {sha256}\n"
        for path, sha256 in files.items()
    )
    index = "\n".join(stanzas).encode()
    write_atomically(directory / "Packages", index)
    checksum = f" {hashlib.sha256(index).hexdigest()} {len(index)} Packages"
    release = f"Label: {directory.name}\nDate: Thu, 01 Jan 2026 00:00:00 UTC\nSHA256:\n{checksum}\n"
    write_atomically(directory / "Release", release)


def _rows(text: str) -> dict[str, list[list[str]]]:
    rows: dict[str, list[list[str]]] = {}
    for kind, *cells in (line.split("\t") for line in text.splitlines()):
        rows.setdefault(kind, []).append(cells)
    return rows


def _add(parent: ElementTree.Element, tag: str, content: str | None = None, **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, attributes)
    element.text = content
    return element


def _version(text: str) -> dict[str, str]:
    epoch, _, rest = text.rpartition(":")
    version, _, release = rest.partition("-")
    return {"epoch": epoch or "0", "ver": version, **({"rel": release} if release else {})}


def _write_dnf(directory: Path, files: dict[Path, str]) -> None:
    described = {path: _rows(read_header(path, "rpm").text) for path in files}
    needed = {row[0] for rows in described.values() for row in rows.get("requires", [])}
    spaces = {"xmlns": f"{_METADATA}/common", "xmlns:rpm": f"{_METADATA}/rpm"}
    primary = ElementTree.Element("metadata", spaces, packages=str(len(files)))
    for path, rows in described.items():
        name, version, arch, source, size = rows["package"][0]
        package = _add(primary, "package", type="rpm")
        _add(package, "name", name)
        _add(package, "arch", arch)
        _add(package, "version", **_version(version))
        _add(package, "checksum", files[path], type="sha256", pkgid="YES")
        _add(package, "size", package=str(path.stat().st_size), installed=size)
        _add(package, "location", href=str(path.relative_to(directory)))
        form = _add(package, "format")
        _add(form, "rpm:sourcerpm", source)
        for kind in _RELATIONS:
            _add_relations(_add(form, f"rpm:{kind}"), rows.get(kind, []))
        # As createrepo lists them, and whatever else a package asks for.
        for file, *_ in rows.get("file", []):
            if file in needed or "bin/" in file or file.startswith("/etc/"):
                _add(form, "file", file)
    packed = gzip.compress(ElementTree.tostring(primary, "utf-8"))
    write_atomically(directory / "repodata/primary.xml.gz", packed)
    repomd = ElementTree.Element("repomd", xmlns=f"{_METADATA}/repo")
    data = _add(repomd, "data", type="primary")
    _add(data, "checksum", hashlib.sha256(packed).hexdigest(), type="sha256")
    _add(data, "location", href="repodata/primary.xml.gz")
    write_atomically(directory / "repodata/repomd.xml", ElementTree.tostring(repomd, "utf-8"))


def _add_relations(parent: ElementTree.Element, rows: list[list[str]]) -> None:
    for name, flags, version in rows:
        if not name.startswith("rpmlib("):
            comparison = {"flags": _COMPARISONS[int(flags) & 14], **_version(version)} if version else {}
            _add(parent, "rpm:entry", name=name, **comparison, **({"pre": "1"} if int(flags) & _BEFORE_SCRIPTS else {}))
