"""The shared builders. Each fills `workspace.staged` with what belongs at `workspace.prefix`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from .._base.errors import RailyardError
from .._base.records import Json
from .models import models
from .prebuilt import archive, runfile, wheel
from .python_environment import venv
from .python_packages import add_build_tools, pip
from .source_tree import assemble_source
from .workspace import Workspace


def autotools(work: Workspace, source: Path, step: Json) -> None:
    if not (source / "configure").exists():
        script = next((name for name in ("autogen.sh", "autogen.pl") if (source / name).exists()), None)
        bootstrap = [f"./{script}"] if script else ["autoreconf", "--force", "--install"]
        work.run("generating configure", bootstrap, source, NOCONFIGURE="1")
    options = [f"--prefix={work.prefix}", f"--libdir={work.prefix}/lib"]
    options += ["CFLAGS=-O0 -g", "CXXFLAGS=-O0 -g"] if work.entry.get("debug") else []
    work.run("configuring", ["./configure", *options, *work.arguments(step["args"])], source)
    for directory in step.get("skip", []):
        work.own(source / directory / "Makefile").write_text("all install:\n", "utf-8")
    work.run(f"compiling with {work.jobs} jobs", ["make", f"-j{work.jobs}"], source)
    work.run("installing", ["make", "install", f"DESTDIR={work.destdir}"], source)
    # libtool's archives would write the driver stubs' directory into the rpath of what links them.
    for path in work.staged.rglob("*.la"):
        path.unlink()


def cmake(work: Workspace, source: Path, step: Json) -> None:
    options = {
        "CMAKE_INSTALL_PREFIX": work.prefix,
        "CMAKE_INSTALL_LIBDIR": "lib",
        "CMAKE_INSTALL_RPATH": ";".join(work.rpath),
        "CMAKE_BUILD_TYPE": "Debug" if work.entry.get("debug") else "Release",
        "FETCHCONTENT_FULLY_DISCONNECTED": "ON",
    }
    definitions, build = [f"-D{name}={value}" for name, value in options.items()], _build_directory(work, step)
    work.run("configuring", ["cmake", "-S", source, "-B", build, *definitions, *work.arguments(step["args"])])
    work.run(f"compiling with {work.jobs} jobs", ["cmake", "--build", build, "--parallel", work.jobs])
    work.run("installing", ["cmake", "--install", build], DESTDIR=str(work.destdir))


def meson(work: Workspace, source: Path, step: Json) -> None:
    kind = ["-Dbuildtype=debug", "-Db_ndebug=false"] if work.entry.get("debug") else ["-Dbuildtype=release"]
    options, build = [f"--prefix={work.prefix}", "--libdir=lib", *kind], _build_directory(work, step)
    # Meson would hand LDFLAGS to nvcc, which knows no -Wl.
    options += [f"-Dcuda_link_args={work.environment['LDFLAGS'].replace('-Wl,', '-Xlinker=')}"]
    options += ["--wrap-mode=nodownload", *work.arguments(step["args"])]
    work.run("configuring", ["meson", "setup", build, source, *options])
    work.run(f"compiling with {work.jobs} jobs", ["meson", "compile", "-C", build, "-j", work.jobs])
    work.run("installing", ["meson", "install", "-C", build, "--no-rebuild"], DESTDIR=str(work.destdir))


def make(work: Workspace, source: Path, step: Json) -> None:
    """Makefiles have no common interface, so the recipe names the targets."""
    command = ["make", f"-j{work.jobs}", *work.arguments(step["args"])]
    work.run(f"compiling with {work.jobs} jobs", command, source)
    if step["install_args"]:
        work.run("installing", [*command, *map(work.fill, step["install_args"])], source)


def copy(work: Workspace, source: Path, step: Json) -> None:
    """Builds nothing, and leaves the installing to the steps under `finish`."""
    work.staged.mkdir(parents=True, exist_ok=True)


def _build_directory(work: Workspace, step: Json) -> Path:
    return work.builddir if step is work.entry else work.root / f"build-{len(list(work.root.glob('build-*')))}"


_OF_SOURCE: dict[str, Callable[[Workspace, Path, Json], None]] = {
    builder.__name__: builder for builder in (autotools, cmake, meson, make, pip, copy)
}
_OF_DOWNLOADS: dict[str, Callable[[Workspace], None]] = {
    builder.__name__: builder for builder in (wheel, archive, runfile, venv, models)
}
BUILDERS = (*_OF_SOURCE, *_OF_DOWNLOADS)


def build(work: Workspace) -> None:
    entry = work.entry
    add_build_tools(work)
    if entry["builder"] in _OF_DOWNLOADS:
        _OF_DOWNLOADS[entry["builder"]](work)
        steps = entry.get("finish", [])
    else:
        if entry["builder"] != "pip" or work.downloads[0].suffix != ".whl":
            assemble_source(work)
        steps = [*entry.get("prepare", []), entry, *entry.get("finish", [])]
    for step in steps:
        directory = work.source / work.fill(step.get("subdirectory") or "")
        if step.get("subdirectory") and not directory.is_dir():
            raise RailyardError(f"{work.job.subject}: there is no {directory}. Check railyard_{entry['name']}_source.")
        if step.get("run"):
            command = [work.fill(word) for word in step["run"]]
            work.run(f"running {command[0]}", command, directory if directory.is_dir() else None)
        else:
            _OF_SOURCE[step["builder"]](work, directory, step)
