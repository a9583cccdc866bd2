"""Fetches a vendor's signing key, and keeps only what the catalog or the user vouches for."""

from __future__ import annotations

import tempfile
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import Job
from .._base.limits import MOST_BYTES_IN_MEMORY
from .._base.records import Json
from .._fetch.url import download
from .openpgp import read_keys


class Fetcher:
    """`secrets` maps the public start of a URL to the same with its credentials."""

    def __init__(self, job: Job, secrets: dict[str, str]) -> None:
        self._job, self._secrets = job, secrets

    def with_credentials(self, url: str) -> str:
        public = max((start for start in self._secrets if url.startswith(start)), key=len, default=None)
        return self._secrets[public] + url[len(public) :] if public else url

    def small_file(self, url: str, repository: Json) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            fix = f"Check railyard_mirror and railyard_repositories.{repository['name']}."
            download(self._job, self.with_credentials(url), Path(scratch, "file"), fix, most=MOST_BYTES_IN_MEMORY)
            return Path(scratch, "file").read_bytes()

    def keys(self, repository: Json) -> list[bytes]:
        found = read_keys(self.small_file(repository["key_url"], repository))
        trusted = [key for fingerprint, key in found.items() if fingerprint in repository["fingerprints"]]
        if not trusted:
            raise RailyardError(
                f"{repository['key_url']} holds {'the keys ' + ', '.join(found) if found else 'no key'}, but "
                f"{' or '.join(repository['fingerprints']) or 'no fingerprint'} is trusted.\n"
                "Nothing was installed from it. If the vendor confirms a new key, set "
                f"railyard_repositories: {{{repository['name']}: {{fingerprints: [FINGERPRINT]}}}}."
            )
        return trusted
