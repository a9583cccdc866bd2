"""Downloads one revision of a Hugging Face model. Each file's name is its path in the model, percent-encoded."""

from __future__ import annotations

import fnmatch
import json
import os
import re
from pathlib import Path
from urllib.parse import quote

from .._base.errors import RailyardError
from .._base.job import Job
from .._base.limits import MOST_BYTES_IN_MEMORY
from .._base.records import Json, file_sha256
from .url import download

# The same weights for other frameworks.
_OTHER_FORMATS = ["onnx/*", "openvino/*", "*.onnx", "*.h5", "*.msgpack", "*.ot", "*.tflite", "coreml/*"]
_FIX = "Check railyard_huggingface_models. A gated or private model needs railyard_huggingface_token."


def hub() -> tuple[str, dict[str, str]]:
    """Its address, and the headers that it takes."""
    headers = {"Authorization": f"Bearer {os.environ['HF_TOKEN']}"} if os.environ.get("HF_TOKEN") else {}
    return os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/"), headers


def fetch_model(job: Job, source: Json, directory: Path) -> Json:
    model, (server, headers) = source["model"], hub()
    revision = quote((source.get("recorded") or {}).get("commit") or model["revision"], safe="")
    listing = directory / "listing"
    download(
        job,
        f"{server}/api/models/{model['name']}/revision/{revision}?blobs=true",
        listing,
        _FIX,
        headers=headers,
        most=MOST_BYTES_IN_MEMORY,
    )
    commit, files = _read_listing(listing, server)
    listing.unlink()
    names = _wanted(list(files), model)
    if not names:
        raise RailyardError(f"{source['what']}: none of its files is left by `include` and `exclude`. {_FIX}")
    for name in names:
        url, path = (
            f"{server}/{model['name']}/resolve/{commit}/{quote(name)}",
            directory / f"file-{quote(name, safe='')}",
        )
        download(job, url, path, _FIX, headers=headers, keep=f"{commit}/{name}", sha256=files[name])
        if files[name] not in (None, file_sha256(path)):
            raise RailyardError(f"{source['what']}: {name} does not have the SHA-256 that the hub lists. Run again.")
    return {"commit": commit}


def _read_listing(path: Path, server: str) -> tuple[str, dict[str, str | None]]:
    try:
        listing = json.loads(path.read_bytes())
        files = {file["rfilename"]: (file.get("lfs") or {}).get("sha256") for file in listing["siblings"]}
        if not re.fullmatch(r"[0-9a-f]{40}", listing["sha"]) or any({"", ".."} & {*n.split("/")} for n in files):
            raise ValueError
    except (ValueError, KeyError, TypeError) as error:
        raise RailyardError(
            f"{server} does not answer like a model hub. Check railyard_huggingface_endpoint."
        ) from error
    return listing["sha"], files


def _wanted(names: list[str], model: Json) -> list[str]:
    def among(name: str, patterns: list[str]) -> bool:
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)

    has_safetensors = any(name.endswith(".safetensors") for name in names)
    spare = [] if model["include"] else _OTHER_FORMATS + ["pytorch_model*.bin*"] * has_safetensors
    return [
        name for name in names if among(name, model["include"] or ["*"]) and not among(name, spare + model["exclude"])
    ]
