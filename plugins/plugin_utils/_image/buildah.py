"""Runs buildah on the controller."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.job import SYSTEM_PATH, telling_lines
from ...module_utils._base.records import Json
from ...module_utils._base.trees import SEALED_TIME
from ...module_utils._image.places import BUILDING
from .._run import play_run

BUILDER, LAYER = "builder", "layer"
_STEM = "railyard-image"
# The base's own values could pick another Python, or have a shell run its start-up files.
_ENVIRONMENT = {"PATH": SYSTEM_PATH, "HOME": "/root", "BASH_ENV": "", "PYTHONDONTWRITEBYTECODE": "1", BUILDING: "1"}


def buildah(*arguments: object, failure: str = "buildah failed", advice: str = "") -> str:
    if not shutil.which("buildah"):
        raise RailyardError("Images are made with buildah, which the controller lacks. Install the package buildah.")
    command = ["buildah", *map(str, arguments)]
    # A later buildah takes this variable for an option, which it refuses beside --timestamp.
    environment = {name: value for name, value in os.environ.items() if name != "SOURCE_DATE_EPOCH"}
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise RailyardError(f"{failure}:\n{telling_lines(done.stderr)}\n{advice}".rstrip())
    return done.stdout.strip()


def container_name(role: str) -> str:
    """It names the process of its run, so that a later run can tell whether that has ended."""
    identity = play_run.identity()
    return f"{_STEM}-{identity['controller']}-{identity['process']}-{role}"


def run_command(container: str, argv: list[str]) -> list[str]:
    variables = (f"--env={name}={value}" for name, value in _ENVIRONMENT.items())
    options = ["--network=host", "--user=0:0", "--workingdir=/", "--terminal=false", *variables]
    return ["buildah", "run", *options, container, "--", *argv]


def start(role: str, image: str, mounts: dict[Path, Path]) -> str:
    """`mounts` has the controller's directories by their places in the container."""
    remove(role)
    volumes = (f"--volume={outside}:{inside}" for inside, outside in mounts.items())
    options = ["--quiet", "--pull-never", "--format=oci", "--security-opt=label=disable"]
    return buildah("from", *options, f"--name={container_name(role)}", *volumes, image)


def _containers() -> list[str]:
    return buildah("containers", "--format={{.ContainerName}}").split()


def is_started(role: str) -> bool:
    return container_name(role) in _containers()


def remove(role: str) -> None:
    if is_started(role):
        buildah("rm", container_name(role))


def remove_abandoned() -> None:
    """A run that was killed could not remove its own."""
    for name in (name for name in _containers() if name.startswith(f"{_STEM}-")):
        controller, process, *_ = [*name.removeprefix(f"{_STEM}-").split("-"), ""]
        if process.isdecimal() and play_run.has_ended({"controller": controller, "process": int(process)}):
            buildah("rm", name)


def commit(role: str, name: str, is_sealed: bool = True) -> str:
    """Returns the image's id. In a sealed layer all files have the store's time, so equal content has one digest."""
    options = ["--quiet", "--rm", "--format=oci", "--identity-label=false", *[f"--timestamp={SEALED_TIME}"] * is_sealed]
    return buildah("commit", *options, container_name(role), name).split()[-1]


def inspect(image: str) -> Json | None:
    """The `id`, `digest` and `config` of a local image, or None."""
    try:
        found = json.loads(buildah("inspect", "--type=image", image))
    except RailyardError:
        return None
    return {
        "id": found["FromImageID"],
        "digest": found["FromImageDigest"],
        "config": found["OCIv1"]["config"],
        "architecture": found["OCIv1"]["architecture"],
        "layers": found["OCIv1"]["rootfs"].get("diff_ids") or [],
    }
