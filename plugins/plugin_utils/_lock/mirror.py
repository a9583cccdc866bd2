"""The mirror of an offline run, as the controller sees it."""

from __future__ import annotations

import shlex
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit

from ...module_utils._base import network
from ...module_utils._base.errors import RailyardError
from ...module_utils._base.job import Job
from ...module_utils._base.layout import Layout
from ...module_utils._base.records import Json, file_sha256, fingerprint, write_atomically
from ...module_utils._base.redaction import redact
from ...module_utils._fetch.mirror import FIX, fetch_from_mirror, place_in_mirror
from ...module_utils._fetch.url import download, open_with_credentials
from .._planner.network import job_network
from .._run import play_run

if TYPE_CHECKING:
    from .._run.action import RailyardAction

# Keeps a command below the kernel's limit for one argument.
_BATCH = 500
# Object stores answer 403 for what they lack, unless one may list them.
_ABSENT = (403, 404, 410)


@dataclass(frozen=True)
class Mirror:
    """`location` is a directory of the controller, a file:// URL of the node, or a server's URL."""

    location: str = field(repr=False)
    network: Json = field(repr=False, default_factory=dict)

    def __str__(self) -> str:
        return redact(self.location)

    @property
    def is_on_controller(self) -> bool:
        return self.location.startswith("/")

    @property
    def _is_on_node(self) -> bool:
        return self.location.lower().startswith("file:")

    def address(self, action: RailyardAction, files: list[Json]) -> str:
        """Where the node finds these files for as long as the action runs. It may hold credentials."""
        if not self.is_on_controller or not files:
            return self.location
        shell = action._connection._shell
        directory = shell.tmpdir or action._make_tmp_path()
        action._low_level_execute_command(shlex.join(["mkdir", "-p", f"{directory}/files"]), sudoable=False)
        action._fixup_perms2((directory, f"{directory}/files"))
        for place in sorted(set(map(place_in_mirror, files))):
            action.send(Path(self.location, place), place)
        return f"file://{quote(directory.rstrip('/'))}"

    def node_path(self, file: Json) -> str:
        return f"{unquote(urlsplit(self.location).path).rstrip('/')}/{place_in_mirror(file)}"

    def copy(self, file: Json) -> Path | None:
        """A verified copy on the controller. None if only the node can read the mirror."""
        if self._is_on_node:
            return None
        if self.is_on_controller:
            path = Path(self.location, place_in_mirror(file))
            if not path.is_file() or file_sha256(path) != file["sha256"]:
                raise RailyardError(f"The mirror's copy of {file['name']} is missing or damaged. {FIX}")
            return path
        path = play_run.shared_directory("mirror") / file["sha256"]
        if not path.exists():
            with controller_network(self.network) as layout:
                fetch_from_mirror(Job(layout.logs), self.location, file, layout.prefix / "file")
                (layout.prefix / "file").replace(path)
        return path

    def image(self, reference: str, locked: Json) -> Path:
        """The saved image on the controller, which for an image is also the node."""
        if self.is_on_controller or self._is_on_node:
            path = (
                Path(self.location, place_in_mirror(locked)) if self.is_on_controller else Path(self.node_path(locked))
            )
            if not path.is_file():
                raise RailyardError(f"The mirror {self} lacks the image {reference}. {FIX}")
            return path
        path = play_run.shared_directory("mirror") / Path(place_in_mirror(locked)).name
        with controller_network(self.network) as layout:
            download(Job(layout.logs), f"{self.location.rstrip('/')}/{place_in_mirror(locked)}", path, FIX)
        return path

    def missing(self, action: RailyardAction, files: list[Json]) -> list[Json]:
        if self.is_on_controller:
            return [file for file in files if not Path(self.location, place_in_mirror(file)).is_file()]
        if self._is_on_node:
            tests = [f"[ -f {shlex.quote(self.node_path(file))} ] && echo {file['sha256']}" for file in files]
            found = "".join(action.shell("\n".join(tests[at : at + _BATCH])) for at in range(0, len(tests), _BATCH))
            return [file for file in files if file["sha256"] not in found]
        with controller_network(self.network), ThreadPoolExecutor(8) as pool:
            return [file for file, is_there in zip(files, pool.map(self._is_served, files)) if not is_there]

    def _is_served(self, file: Json) -> bool:
        """Once a run, however many nodes need the file."""
        seen = play_run.shared_directory("served", fingerprint(self.location)) / file["sha256"]
        try:
            if not seen.exists():
                open_with_credentials(f"{self.location.rstrip('/')}/{place_in_mirror(file)}", method="HEAD").close()
                write_atomically(seen, "")
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code in _ABSENT:
                return False
            raise RailyardError(
                f"The controller cannot read the mirror {self} ({redact(str(error))}).\n"
                "Check railyard_mirror, railyard_proxy and railyard_ca_certificate."
            ) from error
        return True


@contextmanager
def controller_network(values: Json) -> Iterator[Layout]:
    """The run's proxy and authority for the controller's own downloads, with a scratch prefix."""
    with tempfile.TemporaryDirectory(dir=play_run.shared_directory("scratch")) as scratch:
        layout = Layout(scratch)
        with network.applied(layout, job_network(values)):
            yield layout
