"""Resolves an environment with uv, around what the stack's components provide, and downloads the rest."""

from __future__ import annotations

import os
import re
import tarfile
import tempfile
import zipfile
from importlib.metadata import Distribution
from pathlib import Path

from .._base.distributions import canonical_name, is_among, name_and_version
from .._base.errors import RailyardError
from .._base.installed_python import installed_in, site_directories
from .._base.job import CommandError, Job
from .._base.layout import Layout
from .._base.records import Json, file_sha256
from .._store.environment import PYTHON_DIRECTORY
from .wheels import Pip, pins

# The other files are these packages, and what it takes to build those that come as source.
PINS_FILE = "requirements.txt"
_FIX = "railyard_python_packages"
# uv runs these to read the metadata of a package that comes as source, so it must get the real ones.
_BUILD_TOOLS = ("setuptools", "wheel", "packaging")
# uv's variables, with the setting of pip that each stands for.
_PIP_SETTINGS = {
    "UV_DEFAULT_INDEX": "index-url",
    "UV_INDEX": "extra-index-url",
    "UV_INSECURE_HOST": "trusted-host",
    "SSL_CERT_FILE": "cert",
    "SSL_CLIENT_CERT": "client-cert",
    **dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), "proxy"),
}


def fetch_environment(job: Job, source: Json, directory: Path) -> Json:
    pip, recorded = Pip(job, source, directory.parent), source.get("recorded")
    if recorded:
        # One at a time where a build needs another version of a package than the environment has.
        wanted, files = recorded["pins"], pins([f["name"] for f in recorded["files"] if f["name"] != PINS_FILE])
        for requirements in [wanted, *([pin] for pin in files if pin not in wanted)]:
            pip.download(requirements, directory, ["--no-deps"], _FIX)
    else:
        with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
            wanted = _resolve(job, source, pip, Path(scratch))
        reused = _reuse(source.get("previous"), wanted, directory)
        pip.download([pin for pin in wanted if pin not in reused], directory, ["--no-deps"], _FIX)
        for archive in [path for path in directory.iterdir() if path.suffix != ".whl"]:
            pip.download(_build_requirements(archive), directory, ["--only-binary=:all:"], _FIX)
    (directory / PINS_FILE).write_text(pins_text(wanted), "utf-8")
    return {"pins": wanted}


def pins_text(wanted: list[str]) -> str:
    return "".join(f"{pin}\n" for pin in wanted)


def _resolve(job: Job, source: Json, pip: Pip, scratch: Path) -> list[str]:
    """What is installed elsewhere is offered as wheels of metadata alone. What a component provides cannot move."""
    interpreter, layers = source["python"]["interpreter"], source["layers"]
    directories = [os.path.join(layer["home"], PYTHON_DIRECTORY) for layer in layers]
    base = site_directories(job, interpreter) if source["inherit"] else []
    present, own = installed_in(directories + base), installed_in(directories)
    provided = [pattern for layer in layers for pattern in layer["provides"]]
    ignored = {name: layer["ignores"] for layer, path in zip(layers, directories) for name in installed_in([path])}
    # A component that names nothing stands for all that it installed.
    unnamed = installed_in([path for layer, path in zip(layers, directories) if not layer["provides"]])
    fixed = [name for name in present if is_among(name, provided) or name in unnamed]
    offered = [name for name in present if name in fixed or name not in _BUILD_TOOLS]
    stubs = {name: _write_stub(present[name], ignored.get(name, []), scratch / "stubs") for name in offered}
    inputs = {
        "wanted.in": [*source["requirements"], *(name for name in fixed if name in own)],
        "fixed.txt": [f"{name} @ {stubs[name].as_uri()}" for name in fixed],
        # uv keeps what its output file holds, where it can.
        "pins.txt": list({canonical_name(pin): pin for pin in _preferred(present, source.get("previous"))}.values()),
    }
    for name, lines in inputs.items():
        (scratch / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    (scratch / "stubs").mkdir(exist_ok=True)
    command = [f"{source['python']['tools']}/bin/uv", "pip", "compile", "--quiet", "--python", interpreter]
    command += ["--no-header", "--no-annotate", "--constraints=fixed.txt", *_uv_options(pip), "-opins.txt", "wanted.in"]
    try:
        job.run("resolving", command, _uv_environment(pip, scratch), scratch)
    except CommandError as error:
        held = ", ".join(f"{name} {present[name].version}" for name in fixed)
        advice = f" The stack provides {held}: only those components' variables change them." if held else ""
        explanation = "\n".join(error.output.strip().splitlines()[-30:])
        raise RailyardError(
            f"The Python packages cannot be resolved.\n{explanation}\nChange {_FIX}.{advice}"
        ) from error
    resolved = re.findall(r"(?m)^([\w.-]+)==(\S+)", (scratch / "pins.txt").read_text("utf-8"))
    return [
        f"{name}=={version}" for name, version in resolved if name not in present or present[name].version != version
    ]


def _preferred(present: dict[str, Distribution], previous: Json | None) -> list[str]:
    versions = {name: one.version for name, one in present.items() if re.fullmatch(r"\d[\w.+!]*", one.version)}
    return [*(f"{name}=={version}" for name, version in versions.items()), *(previous or {}).get("pins", [])]


def _write_stub(installed: Distribution, ignored: list[str], directory: Path) -> Path:
    stem = f"{canonical_name(installed.metadata['Name']).replace('-', '_')}-{installed.version.replace('-', '_')}"
    lines = ["Metadata-Version: 2.1", f"Name: {installed.metadata['Name']}", f"Version: {installed.version}"]
    lines += [f"Provides-Extra: {extra}" for extra in installed.metadata.get_all("Provides-Extra") or []]
    lines += [f"Requires-Dist: {need}" for need in installed.requires or [] if not is_among(need, ignored)]
    directory.mkdir(exist_ok=True)
    with zipfile.ZipFile(path := directory / f"{stem}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(lines) + "\n")
    return path


def _uv_environment(pip: Pip, scratch: Path) -> dict[str, str]:
    """uv reads none of pip's settings, and the two must see the same index."""
    given = {name: " ".join(pip.settings.get(key, "").split()) for name, key in _PIP_SETTINGS.items()}
    translated = {name: value for name, value in given.items() if value}
    # pip passes over a directory that is not there, and uv would fail.
    links = map(os.path.expanduser, pip.settings.get("find-links", "").split())
    present = [link for link in links if link.startswith("http") or os.path.exists(link.removeprefix("file://"))]
    translated["UV_FIND_LINKS"] = ",".join(["stubs", *present])
    own = {"UV_CACHE_DIR": str(scratch / "cache"), "UV_PYTHON_DOWNLOADS": "never", "UV_NO_CONFIG": "1", "NO_COLOR": "1"}
    # pip looks in every index. uv would stop at the first that has the name, whatever versions it has.
    return {"UV_INDEX_STRATEGY": "unsafe-first-match", **pip.environment, **translated, **own}


def _uv_options(pip: Pip) -> list[str]:
    """The settings of pip for which uv has no variable, or none that adds to an option."""
    has_no_index = pip.settings.get("no-index", "").lower() in ("1", "y", "yes", "t", "true", "on")
    constraints = [f"--constraints={path}" for path in pip.settings.get("constraint", "").split()]
    return [*["--no-index"] * has_no_index, *constraints]


def _reuse(previous: Json | None, wanted: list[str], directory: Path) -> set[str]:
    """Take over the wheels that the last environment downloaded. Those of another Python do not fit."""
    reused = set()
    kept = Layout(str(directory.parent.parent)).downloads / previous["id"] if previous else directory
    for file in previous["files"] if previous and previous.get("same_python") else []:
        path, pin = kept / file["name"], "==".join(name_and_version(file["name"]))
        if pin in wanted and path.is_file() and file_sha256(path) == file["sha256"]:
            os.link(path, directory / file["name"])
            reused.add(pin)
    return reused


def _build_requirements(archive: Path) -> list[str]:
    """Those of its pyproject.toml. Without one, a project is built by setuptools."""
    top_level = re.compile(r"[^/]+/pyproject\.toml").fullmatch
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            content = b"".join(map(zipped.read, filter(top_level, zipped.namelist())))
    else:
        with tarfile.open(archive) as packed:
            members = (packed.extractfile(member) for member in packed if top_level(member.name))
            content = b"".join(member.read() for member in members if member)
    text = re.sub(r"(?m)^\s*#.*|\s#[^\"'\n]*$", "", content.decode("utf-8"))
    listed = re.search(r"""(?ms)^\[build-system\].*?^\s*requires\s*=\s*\[((?:"[^"]*"|'[^']*'|[\s,])*)\]""", text)
    return [a or b for a, b in re.findall(r"""'([^']*)'|"([^"]*)["]""", listed[1] if listed else "")] + [
        "setuptools",
        "wheel",
    ]
