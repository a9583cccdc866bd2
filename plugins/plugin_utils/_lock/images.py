"""The images that the controller pulls: their digests in the lock, and their copies in a mirror."""

from __future__ import annotations

import tarfile
import tempfile
from pathlib import Path

from ...module_utils._base.records import Json
from .._image.buildah import buildah
from .._image.registry import obtain
from .._planner.locations import is_image
from .._planner.plan import Plan


def lock_images(plan: Plan) -> Json:
    options = plan.settings.image
    bases = [options.get(name) for name in ("image_base", "image_runtime_base")] if plan.settings.for_image else []
    places = (source.get("local", "") for source in plan.sources)
    sources = [place.removeprefix("docker://").partition("#")[0] for place in places if is_image(place)]
    found = {reference: obtain(reference, "the image", options) for reference in filter(None, [*bases, *sources])}
    return {reference: {"digest": image["digest"], "id": image["id"]} for reference, image in found.items()}


def save_image(reference: str, options: Json, path: Path) -> None:
    """buildah's own layout keeps the image's configuration byte for byte, and with that its id."""
    image = obtain(reference, "the image", options)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        layout = Path(scratch, "image")
        buildah("push", "--quiet", image["id"], f"dir:{layout}", failure=f"{reference} cannot be saved")
        with tarfile.open(path, "w") as archive:
            for file in sorted(layout.iterdir()):
                archive.add(file, file.name)
