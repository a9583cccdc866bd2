"""Vendor repositories: one source file and one keyring each, with priorities that keep vendors in their place."""

from __future__ import annotations

import contextlib
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .._base.errors import RailyardError
from .._base.layout import Layout
from .._base.records import Json, write_atomically
from .._base.redaction import redact
from .._probe.reader import TreeReader
from .apt import PREFERENCES, Apt
from .local_repository import unpack_repository
from .manager import Manager
from .openpgp import armour
from .trust import Fetcher
from .view import rooted

_HEADER = "# Written by Railyard.\n"
_SOURCE_FILES = ("/etc/apt/sources.list", "/etc/apt/sources.list.d/*.list", "/etc/apt/sources.list.d/*.sources")
# Each has the repository's id in place of {}.
_OUR_FILES = {
    "source": "/etc/apt/sources.list.d/railyard-{}.sources",
    "keyring": "/etc/apt/keyrings/railyard-{}.gpg",
    "priorities": f"{PREFERENCES}/01-railyard-{{}}.pref",
    "login": "/etc/apt/auth.conf.d/railyard-{}.conf",
    "repo": "/etc/yum.repos.d/railyard-{}.repo",
    "rpm_key": "/etc/pki/rpm-gpg/railyard-{}",
}


def repository_files(repository_id: str) -> dict[str, Path]:
    return {kind: Path(pattern.format(repository_id)) for kind, pattern in _OUR_FILES.items()}


def _files_in_view(repository_id: str) -> dict[str, Path]:
    return {kind: rooted(path) for kind, path in repository_files(repository_id).items()}


def forget(layout: Layout, repository_id: str) -> None:
    for path in repository_files(repository_id).values():
        path.unlink(missing_ok=True)
    shutil.rmtree(layout.repositories / repository_id, ignore_errors=True)


def address(layout: Layout, repository: Json) -> str:
    """Where the package manager reads it: at a source that was already configured, if there is one."""
    if repository.get("download"):
        return f"file:{rooted(layout.repositories / repository['id'])}"
    return _adopted(repository) or str(repository["url"])


def _adopted(repository: Json) -> str | None:
    """Read from the files, because apt reads no source at all once one is listed twice with different keys."""
    reader, wanted = TreeReader(), {_comparable(repository[key]) for key in ("url", "vendor_url")}
    for path in (path for pattern in (*_SOURCE_FILES, "/etc/yum.repos.d/*.repo") for path in reader.glob(pattern)):
        if Path(path) not in repository_files(repository["id"]).values():
            for stanza in re.split(r"\n\s*\n|\n(?=\[)", re.sub(r"(?m)^[ \t]*#.*\n?", "", reader.text(path) or "")):
                if not re.search(r"(?mi)^(enabled\s*[:=]\s*(no|0|false))\s*$", stanza):
                    urls = (redact(url) for url in re.findall(r"(?:https?|file):/\S+", stanza))
                    if found := next((url for url in urls if _comparable(url) in wanted), None):
                        return found
    return None


def _comparable(url: str) -> str:
    return url.partition("://")[2].rstrip("/")


@contextlib.contextmanager
def configured(
    manager: Manager, layout: Layout, fetcher: Fetcher, repositories: list[Json], obsolete: list[str]
) -> Iterator[None]:
    """Add repositories and read their indexes. If that or the block fails, all is as it was."""
    paths = [path for name in [*(r["id"] for r in repositories), *obsolete] for path in _files_in_view(name).values()]
    before = {path: (path.read_bytes(), path.stat().st_mode & 0o777) for path in paths if path.exists()}
    try:
        for path in paths:
            path.unlink(missing_ok=True)
        for repository in repositories:
            _add(manager, layout, fetcher, repository)
        manager.refresh([address(layout, repository) for repository in repositories])
        if isinstance(manager, Apt):
            for repository in repositories:
                _prioritise(repository, str(manager.release(address(layout, repository))))
        yield
    except Exception:
        for path in paths:
            path.unlink(missing_ok=True)
        for path, (content, mode) in before.items():
            write_atomically(path, content, mode)
        raise


def _add(manager: Manager, layout: Layout, fetcher: Fetcher, repository: Json) -> None:
    url, files = address(layout, repository), _files_in_view(repository["id"])
    if repository.get("download"):
        keys = unpack_repository(manager, layout, repository, Path(url.removeprefix("file:")))
        repository = {**repository, "suite": "./", "component": None}
    elif _adopted(repository):
        return
    else:
        keys = fetcher.keys(repository)
    login = urlsplit(fetcher.with_credentials(url))
    user, password = unquote(login.username or ""), unquote(login.password or "")
    if manager.family == "deb":
        fields = {"Types": "deb", "URIs": url, "Suites": repository["suite"], "Components": repository["component"]}
        # A bundle has no signature, and its checksum was verified when it was downloaded.
        fields.update({"Signed-By": files["keyring"]} if keys else {"Trusted": "yes"})
        write_atomically(files["keyring"], b"".join(keys))
        write_atomically(files["source"], _HEADER + "".join(f"{k}: {v}\n" for k, v in fields.items() if v))
        if user:
            write_atomically(files["login"], f"machine {url}\nlogin {user}\npassword {password}\n", 0o600)
        return
    if not keys:
        raise RailyardError(f"The download for {repository['name']} holds no signing key, which dnf needs.")
    fields = {
        "name": f"{repository['name']}, added by Railyard",
        "baseurl": url,
        "gpgcheck": 1,
        "gpgkey": f"file://{files['rpm_key']}",
        "module_hotfixes": 1,
        "skip_if_unavailable": "False",
        "priority": 50 if repository["leads"] else 120,
        "excludepkgs": ",".join(repository["avoid"] if repository["leads"] else []),
        "username": user,
        "password": password,
    }
    write_atomically(files["rpm_key"], "".join(map(armour, keys)))
    text = f"{_HEADER}[railyard-{repository['id']}]\n" + "".join(f"{k}={v}\n" for k, v in fields.items() if v)
    write_atomically(files["repo"], text, 0o600 if user else 0o644)


def _prioritise(repository: Json, release: str) -> None:
    """At 100 a vendor supplies only what the distribution does not have."""
    rules = [(repository["avoid"], 100), (["*"], 600 if repository["leads"] else 100)]
    pins = [
        f"Package: {' '.join(names)}\nPin: {release}\nPin-Priority: {priority}\n" for names, priority in rules if names
    ]
    write_atomically(_files_in_view(repository["id"])["priorities"], _HEADER + "\n".join(pins))
