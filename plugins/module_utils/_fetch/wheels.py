"""Downloads wheels with pip, which knows the node's index, its credentials and the tags that fit."""

from __future__ import annotations

import ast
import os
import re
import ssl
import subprocess
import sys
from pathlib import Path

from .._base.distributions import name_and_version
from .._base.errors import RailyardError
from .._base.job import CommandError, Job
from .._base.records import Json


class Pip:
    """The node's own pip, or the stack's with the stack's interpreter."""

    def __init__(self, job: Job, source: Json, scratch: Path) -> None:
        self._job, python = job, source.get("python")
        self._command = (
            [python["interpreter"], f"{python['tools']}/libexec/pip"] if python else [sys.executable, "-m", "pip"]
        )
        self.environment = {**os.environ, "TMPDIR": str(scratch), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        self.environment["PYTHONDONTWRITEBYTECODE"] = "1"
        if source.get("has_index"):
            self.environment["PIP_INDEX_URL"] = source.get("secret_url") or source["url"]
        self.settings = self._read_settings()
        # Older pips trust only a bundle of their own.
        if (system_store := ssl.get_default_verify_paths().cafile) and "cert" not in self.settings:
            self.environment["PIP_CERT"] = self.settings["cert"] = system_store

    def _read_settings(self) -> dict[str, str]:
        """The listing is not logged, because it holds credentials."""
        command = [*self._command, "config", "list"]
        listing = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False).stdout
        sections = (re.findall(rf"(?m)^{name}\.([\w-]+)=(.*)$", listing) for name in ("global", "download", ":env:"))
        return {key: ast.literal_eval(value) for section in sections for key, value in section}

    def download(self, requirements: list[str], directory: Path, options: list[str], fix: str) -> None:
        options = [*options, "--no-cache-dir", "--no-input", "--progress-bar=off", "--dest", str(directory)]
        for attempts_left in (2, 1, 0) if requirements else ():
            try:
                command = [*self._command, "download", *options, "--", *requirements]
                self._job.run("downloading wheels", command, self.environment)
                break
            except CommandError as error:
                # Since 24.2, pip can verify a server that is named by its address only in its earlier way.
                if "check_hostname requires server_hostname" in error.output:
                    self.environment["PIP_USE_DEPRECATED"] = "legacy-certs"
                # Older pips retry connections, but not a transfer that broke.
                if not attempts_left or re.search(r"No matching distribution|subprocess-exited", error.output):
                    raise RailyardError(f"{error}\nCheck {fix}, and that pip on the node reaches its index.") from error


def pins(file_names: list[str]) -> list[str]:
    return ["==".join(name_and_version(name)) for name in file_names]


def fetch_wheels(job: Job, source: Json, directory: Path) -> str:
    requirements, options = source["requirements"], [] if source["with_dependencies"] else ["--no-deps"]
    if source.get("recorded"):
        requirements, options = pins([file["name"] for file in source["recorded"]["files"]]), ["--no-deps"]
    fix = f"railyard_{source['name']}_version"
    Pip(job, source, directory.parent).download(requirements, directory, [*options, "--only-binary=:all:"], fix)
    return str(source["version"])
