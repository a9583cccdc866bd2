"""Fetches one commit of a git repository, with its submodules, as an archive that holds no history."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .._base.errors import RailyardError
from .._base.job import CommandError, Job
from .._base.records import Json
from .._base.redaction import redact
from .._base.trees import pack_tree

SILENT_SECONDS = 300
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$RAILYARD_GIT_USER" "$RAILYARD_GIT_PASSWORD"; }; f'
# `git remote get-url` would give the mirror's URL.
_DESCRIBE = r'printf "%s\t%s\t%s\n" "$sha1" "$displaypath" "$(git config remote.origin.url)"'


def fetch_git(job: Job, source: Json, directory: Path) -> Json:
    public, ref = _split(source["url"])
    # A ref that is itself a commit cannot be another, so the one in railyard_checksums takes its place.
    if re.fullmatch(r"[0-9a-f]{40}", ref):
        ref = source.get("commit") or ref
    address, _ = _split(source.get("secret_url") or source["url"])
    environment = _environment(public, address, is_mirror=source.get("secret") == "mirror")
    recorded = (source.get("recorded") or {}).get("commit")
    with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:

        def git(doing: str, *arguments: str) -> str:
            return job.run(doing, ["git", *arguments], environment, Path(scratch))

        git("preparing", "init", "--quiet", "--template=")
        git("preparing", "remote", "add", "origin", public)
        try:
            git(f"fetching {ref}", "fetch", "--quiet", "--depth=1", "origin", recorded or ref)
            names = ["FETCH_HEAD"]
        except CommandError:
            # An abbreviated commit cannot be asked for, and a plain web server cannot leave out history.
            try:
                git("fetching all branches", "fetch", "--quiet", "--tags", "origin")
            except CommandError as error:
                raise RailyardError(f"{error}\nCheck railyard_{source['name']}_source and railyard_mirror.") from error
            names = [recorded] if recorded else [f"refs/tags/{ref}", f"refs/remotes/origin/{ref}", ref]
        found = git("resolving", "rev-list", "--ignore-missing", "--no-walk=unsorted", *names, "--").split()
        commit = next((word for word in found if re.fullmatch(r"[0-9a-f]{40}", word)), None)
        if not commit or source.get("commit") not in (None, commit):
            raise RailyardError(_mismatch(source, public, recorded or ref, commit))
        git("checking out", "checkout", "--quiet", "--detach", commit)
        # Only a repository on the node itself may lead to others there.
        local = ["-c", "protocol.file.allow=always"] if address.startswith("file:") else []
        git("fetching submodules", *local, "submodule", "update", "--init", "--recursive", "--jobs=4")
        listing = git("listing submodules", "submodule", "--quiet", "foreach", "--recursive", _DESCRIBE)
        job.step("packing")
        pack_tree(Path(scratch), directory / "tree.tar")
    rows = re.findall(r"(?m)^([0-9a-f]{40})\t(.*)\t(.*)$", listing)
    return {"commit": commit, "submodules": [{"path": p, "url": redact(url), "commit": c} for c, p, url in rows]}


def _split(location: str) -> tuple[str, str]:
    """The repository and the ref. A user stands before the first slash, and a ref can hold slashes."""
    parts = urlsplit(location.removeprefix("git+"))
    path, _, ref = parts.path.partition("@")
    return f"{parts.scheme}://{parts.netloc}{path}", ref


def _environment(public: str, address: str, is_mirror: bool) -> dict[str, str]:
    """Credentials go in here, where no other user's process list shows them."""
    parts = urlsplit(address)
    settings = [("core.autocrlf", "false"), ("core.hooksPath", os.devnull), ("gc.auto", "0")]
    # git waits for ever for a server that has gone silent.
    settings += [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", str(SILENT_SECONDS))]
    environment = {**os.environ, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"}
    if parts.scheme in ("http", "https") and parts.username:
        server = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        # A header would follow a redirect to another server. The empty helper keeps the node's own from storing them.
        settings += [(f"credential.{server}.helper", helper) for helper in ("", _HELPER)]
        environment["RAILYARD_GIT_USER"] = unquote(parts.username)
        environment["RAILYARD_GIT_PASSWORD"] = unquote(parts.password or "")
        address = server + parts.path
    if is_mirror and address != public:
        # So the submodules come from the mirror too.
        mirror = address.removesuffix(public.partition("://")[2])
        settings += [(f"url.{mirror}.insteadOf", scheme) for scheme in ("https://", "http://")]
    # CI systems give git their own settings in the same way.
    given = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    environment["GIT_CONFIG_COUNT"] = str(given + len(settings))
    for number, (key, value) in enumerate(settings, given):
        environment.update({f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value})
    return environment


def _mismatch(source: Json, repository: str, ref: str, commit: str | None) -> str:
    if commit:
        return (
            f"{source['what']}: {ref} of {repository} is the commit {commit}, but {source['commit']} was expected. "
            "If you trust it, give that commit in railyard_checksums."
        )
    again = f", or add {source['name']} to railyard_update" if source.get("recorded") else ""
    return f"{source['what']}: {repository} has no {ref}. Correct railyard_{source['name']}_source{again}."
