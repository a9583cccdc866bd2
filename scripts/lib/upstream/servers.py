"""Reads the vendors' servers: single files, and the indexes of repositories."""

from __future__ import annotations

import bz2
import contextlib
import fnmatch
import gzip
import hashlib
import http.client
import io
import lzma
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from typing import IO
from xml.etree import ElementTree

from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.package_order import package_order
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import Json
from ansible_collections.railyard.gpu.plugins.module_utils._base.redaction import redact
from ansible_collections.railyard.gpu.plugins.module_utils._fetch.url import open_with_credentials

DEBIAN_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
Index = dict[str, list[str]]  # the versions of each package


@contextlib.contextmanager
def _opened(url: str, method: str = "GET") -> Iterator[IO[bytes]]:
    try:
        with open_with_credentials(url, method=method) as response:
            yield response
    except (OSError, http.client.HTTPException) as error:
        raise RailyardError(redact(f"cannot get {url} ({error})")) from error


def require(url: str) -> None:
    with _opened(url, "HEAD"):
        pass


def read(url: str) -> bytes:
    with _opened(url) as response:
        return response.read()


def checksum(url: str) -> str:
    digest = hashlib.sha256()
    with _opened(url) as response:
        while block := response.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def commit(repository: str, ref: str) -> str:
    """What a tag or a branch points at. A server lists no other commits, so such a one is fetched."""
    with tempfile.TemporaryDirectory() as scratch:

        def git(*arguments: str) -> list[str]:
            environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
            done = subprocess.run(["git", *arguments], cwd=scratch, env=environment, capture_output=True, text=True)
            if done.returncode:
                raise RailyardError(
                    redact(f"cannot get {ref} of {repository} ({done.stderr.strip() or 'no such ref'})")
                )
            return done.stdout.splitlines()

        if re.fullmatch(r"[0-9a-f]{40}", ref):
            git("init", "--bare")
            git("fetch", "--depth=1", repository, ref)
            return ref
        # An annotated tag is listed twice, the second time with its commit.
        return git("ls-remote", "--exit-code", repository, f"refs/heads/{ref}", f"refs/tags/{ref}", f"{ref}^{{}}")[-1][
            :40
        ]


@cache
def read_index(url: str, suite: str | None, component: str | None, arch: str) -> Index:
    """Only apt's repositories have a suite."""
    index: Index = {}
    try:
        for name, version in _apt_packages(url, suite, component, arch) if suite else _rpm_packages(url, arch):
            index.setdefault(name, []).append(version)
    except (OSError, EOFError, KeyError, lzma.LZMAError, SyntaxError, subprocess.CalledProcessError) as error:
        raise RailyardError(redact(f"cannot read the index of {url} ({error})")) from error
    return index


def _apt_packages(url: str, suite: str, component: str | None, arch: str) -> Iterator[tuple[str, str]]:
    arch = DEBIAN_ARCHITECTURES[arch]
    directory = (
        f"{url}/{suite.strip('./')}" if suite.endswith("/") else f"{url}/dists/{suite}/{component}/binary-{arch}"
    )
    errors = []
    for name in ("Packages.gz", "Packages.xz", "Packages"):
        try:
            text = _unpacked(f"{directory.rstrip('/')}/{name}").decode(errors="replace")
            break
        except RailyardError as error:
            errors.append(error)
    else:
        raise errors[0]
    for paragraph in text.split("\n\n"):
        fields = dict(re.findall(r"(?m)^(Package|Version|Architecture): *(\S+)", paragraph))
        if fields.get("Architecture") in (arch, "all"):
            yield fields["Package"], fields["Version"]


def _rpm_packages(url: str, arch: str) -> Iterator[tuple[str, str]]:
    listing = ElementTree.fromstring(read(f"{url}/repodata/repomd.xml"))
    for location in listing.iterfind("{*}data[@type='primary']/{*}location"):
        for _, package in ElementTree.iterparse(io.BytesIO(_unpacked(f"{url}/{location.attrib['href']}"))):
            if package.tag.endswith("}package"):
                if package.findtext("{*}arch") in (arch, "noarch"):
                    parts = next(package.iterfind("{*}version")).attrib
                    epoch = "" if parts["epoch"] == "0" else f"{parts['epoch']}:"
                    yield package.findtext("{*}name", ""), f"{epoch}{parts['ver']}-{parts['rel']}"
                package.clear()


def _unpacked(url: str) -> bytes:
    content, suffix = read(url), url.rpartition(".")[2]
    if suffix == "zst":
        return subprocess.run(["zstd", "-dc"], input=content, capture_output=True, check=True).stdout
    return {"gz": gzip.decompress, "xz": lzma.decompress, "bz2": bz2.decompress}.get(suffix, bytes)(content)


class EmptyNode:
    """As much of a package manager as the resolver asks for, on a node that has these indexes and no packages."""

    def __init__(self, indexes: list[Index], family: str) -> None:
        self._indexes = indexes
        self.order = partial(package_order, family)

    def installed(self) -> dict[str, Json]:
        return {}

    def available(self, patterns: list[str], urls: list[str]) -> Index:
        names = {name for index in self._indexes for pattern in patterns for name in fnmatch.filter(index, pattern)}
        return {name: [version for index in self._indexes for version in index.get(name, [])] for name in names}

    def with_exact_dependencies(self, exact: dict[str, str]) -> dict[str, str]:
        return exact
