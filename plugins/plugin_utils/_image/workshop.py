"""The working containers of one build, as an action reaches them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json, fingerprint
from ...module_utils._image.places import CACHE
from .._planner.node import Node, describe_node
from .._planner.refusal import Problems
from .._planner.settings import Settings
from .._run.action import RailyardAction
from .._run.bootstrap import install_python
from .._run.package_jobs import follow_package_job
from . import buildah
from .buildah import BUILDER, LAYER
from .cache import Cache, apt_setup


class Workshop:
    def __init__(self, action: RailyardAction, settings: Settings) -> None:
        self._action, self._settings = action, settings
        self.cache = Cache(settings.image)
        self.say = action.say

    @contextlib.contextmanager
    def _inside(self, role: str) -> Iterator[None]:
        self._action._connection.role = role
        try:
            yield
        finally:
            self._action._connection.role = BUILDER

    def probe(self, role: str, contents: bool = False) -> Json:
        with self._inside(role):
            return self._action.probe(self._settings, contents)

    def run(self, role: str, script: str, failure: str = "The container cannot be prepared", advice: str = "") -> None:
        command = buildah.run_command(buildah.container_name(role), ["/bin/sh", "-c", script])
        buildah.buildah(*command[1:], failure=failure, advice=advice)

    def share_packages(self, role: str, base_id: str) -> None:
        self.run(role, apt_setup(base_id))

    def install_python(self, command: str, locked: Json) -> None:
        with self._inside(LAYER):
            install_python(self._action, f"env SOURCE_DATE_EPOCH=0 {command}", locked)

    def work(self, role: str, **arguments: Any) -> Json:
        """The job's files and logs stay in the cache."""
        settings = self._settings
        place = CACHE / "layers" / fingerprint([settings.image.get(f"image_{key}") for key in ("name", "flavour")])
        arguments.update(prefix=str(place), stack_prefix=settings.prefix)
        with self._inside(role):
            return follow_package_job(self._action, settings, "layer", arguments)

    def without_mirror(self, text: str) -> str:
        return text.replace(self._settings.mirror.rpartition("@")[2], "") if self._settings.mirror else text

    def examine(self, base: Json, variable: str) -> Node:
        """A base as it came, with nothing of the cache's in its prefix."""
        buildah.start(LAYER, base["id"], self.cache.mounts())
        advice = f"Set {variable} to an image for this machine's CPU, of a distribution that Railyard supports."
        self.run(LAYER, "true", f"No shell runs in {base['reference']}", advice)
        evidence, problems = self.probe(LAYER), Problems()
        buildah.remove(LAYER)
        if evidence["state"]["entries"] or evidence["state"]["system"] or evidence["state"]["generation"]:
            raise RailyardError(
                f"{base['reference']} already has a stack in {self._settings.prefix}.\n"
                f"Set {variable} to that image's own base: the layers that they have in common are reused."
            )
        node = describe_node(base["reference"], evidence, self._settings, problems)
        problems.raise_any()
        return node
