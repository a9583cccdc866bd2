"""A generation is a directory of links into the store. `current` moves to it only after its proofs hold."""

from __future__ import annotations

import shlex
import shutil
import stat
import sysconfig
import venv
from pathlib import Path

from .._base.job import SYSTEM_PATH, Job
from .._base.layout import DEFAULT_PREFIX, DEFAULT_STACK, Layout
from .._base.records import Json, fingerprint, replacing, sync_to_disk, write_atomically, write_record
from .._probe.reader import TreeReader
from .._probe.state import probe_generation
from .environment import PYTHON_DIRECTORY, VIRTUAL_ENVIRONMENT, changes, shared_libraries, shell_file
from .history import current_number, next_number, record_system, recorded_system
from .manifest import describe_files, describe_text
from .modulefile import FAMILY, default_alias, default_version, modulefile
from .proofs import prove

PROFILE_FILE = Path("/etc/profile.d/railyard.sh")
LOADER_FILE = Path("/etc/ld.so.conf.d/railyard.conf")
_HEADER = "# Written by Railyard.\n"
_UNFINISHED = "# The loader's cache is being updated.\n"


def differences(layout: Layout, stack: str, content: Json) -> list[str]:
    current = probe_generation(TreeReader(), layout, stack)
    if current and current.get("content") == content:
        return list(current["drift"])
    members = ", ".join(f"{part['name']} {part['version']}" for part in content["components"])
    return [f"a new generation of {stack}: {members or 'empty'}"]


def activate(
    job: Job, layout: Layout, stack: str, content: Json, lacking: Json | None = None, sets: Json | None = None
) -> Json:
    """`lacking` is what the proofs of these same components found before. They then do not run again.

    `sets` are the system sets to record. Those of the same components are the same.
    """
    root = layout.stack(stack)
    if lacking is not None and sets is None:
        sets = recorded_system(root / "current")
    if differences(layout, stack, content):
        job.begin(f"stack {stack}", f"stack-{stack}")
        generation = layout.generation(stack, next_number(layout, stack))
        try:
            generation.mkdir(parents=True)
            if sets is not None:
                record_system(generation, sets)
            files = _assemble(job, layout, generation, content, lacking)
        except Exception:
            shutil.rmtree(generation, ignore_errors=True)
            (layout.modulefiles / FAMILY / stack / generation.name).unlink(missing_ok=True)
            raise
        make_current(job, generation, files)
    return {"generation": str((root / "current").resolve()), "environment_file": str(root / "env.sh")}


def make_current(job: Job, generation: Path, files: dict[Path, str]) -> None:
    """`files` are those outside the prefix that go with it."""
    # Until the loader's cache is new, its file differs from every generation's record. So a later run finishes this.
    if LOADER_FILE in files:
        before = LOADER_FILE.read_text("utf-8", "replace") if LOADER_FILE.is_file() else ""
        write_atomically(LOADER_FILE, before + _UNFINISHED)
    _replace_link(generation.parent.parent / "current", f"generations/{generation.name}")
    sync_to_disk([generation.parent.parent])
    if LOADER_FILE in files:
        write_atomically(LOADER_FILE, files[LOADER_FILE] + _UNFINISHED)
        update_loader(job)
    for path, text in files.items():
        # The stacks of a prefix share one of these.
        if not _has_text(path, text):
            write_atomically(path, text)


def update_loader(job: Job) -> None:
    # -X: the links in the store are not ldconfig's to change.
    job.run("updating the loader's cache", ["ldconfig", "-X"], {"PATH": SYSTEM_PATH})


def system_files(layout: Layout, generation: Path, content: Json) -> dict[Path, str]:
    """The files outside the prefix that go with a generation."""
    root = generation.parent.parent
    files = _default_files(root, generation, _linked(generation, content)) if content["node_wide"] else {}
    if content["node_wide"] or content.get("system_changes"):
        files.update(module_path_file(layout))
    return files


def _linked(generation: Path, content: Json) -> list[Json]:
    """A virtual environment's scripts name its store path, and sys.prefix should agree with them."""
    return [
        {**part, "home": str(generation / part["name"])}
        if part["entry"] and part["name"] != VIRTUAL_ENVIRONMENT
        else part
        for part in content["components"]
    ]


def _assemble(job: Job, layout: Layout, generation: Path, content: Json, lacking: Json | None) -> dict[Path, str]:
    """Fill a generation, and return the files outside the prefix that go with it."""
    for part in (part for part in content["components"] if part["entry"]):
        (generation / part["name"]).symlink_to(part["home"])
    parts = _linked(generation, content)
    if lacking is None:
        lacking = {part["name"]: prove(job, part, parts, layout.work) for part in parts}
    has_environment = any(part["name"] == VIRTUAL_ENVIRONMENT for part in parts)
    python_files = [] if has_environment else _link_python(generation / "python-environment", parts)
    python = [{"home": str(generation / "python-environment"), "only": ["PATH"]}] if python_files else []
    layout.checker.parent.mkdir(exist_ok=True)
    checker = {"home": str(layout.prefix), "only": ["PATH"]}
    entering = changes([*python, *parts, checker], content.get("settings") or [], for_users=True)
    write_atomically(generation / "env.sh", shell_file(generation, entering))
    write_atomically(generation / "run", _run_script(generation, content.get("run") or {}), 0o755)
    root = generation.parent.parent
    links = [root / "env.sh", root / "run"]
    for link in links:
        _replace_link(link, f"current/{link.name}")
    module_files = _write_module(layout, generation, modulefile(root.name, generation, parts, entering))
    own = [path for path in generation.iterdir() if path.name != "system.json"]
    sync_to_disk(python_files)
    outside = system_files(layout, generation, content)
    files = describe_files([*own, *python_files, *links, *module_files])
    files.update({str(path): describe_text(text) for path, text in outside.items()})
    record = {"number": int(generation.name), "previous": current_number(layout, root.name), "content": content}
    write_record(generation / "generation.json", {**record, "lacking": lacking, "files": files})
    return outside


def _run_script(generation: Path, run: Json) -> str:
    default = shlex.join(map(str, run.get("entrypoint") or [])) or '"${SHELL:-/bin/sh}"'
    lines = [f". {shlex.quote(str(generation / 'env.sh'))}"]
    if run.get("workdir"):
        lines.append(f"cd -- {shlex.quote(run['workdir'])} || exit")
    lines += [f'[ "$#" -gt 0 ] || set -- {default}', 'exec "$@"']
    return f"#!/bin/sh\n{_HEADER}" + "".join(f"{line}\n" for line in lines)


def _write_module(layout: Layout, generation: Path, text: str) -> list[Path]:
    """Earlier versions stay, for the shells that have them loaded. The default version moves with `current`."""
    root = generation.parent.parent
    versions = layout.modulefiles / FAMILY / root.name
    write_atomically(versions / generation.name, text)
    pointers = {versions / ".version": ("module-version", default_version(generation))}
    if root.name == DEFAULT_STACK:
        pointers[layout.modulefiles / ".modulerc"] = ("module-alias", default_alias(root.name, generation))
    for link, (name, content) in pointers.items():
        write_atomically(generation / name, content)
        _replace_link(link, str(root / "current" / name))
    return [versions / generation.name, *pointers]


def module_path_file(layout: Layout) -> dict[Path, str]:
    """Its name sorts after lmod.sh and modules.sh, which skip the site's directories if MODULEPATH is set already."""
    suffix = "" if layout.prefix == Path(DEFAULT_PREFIX) else f"-{fingerprint(str(layout.prefix))}"
    directory = shlex.quote(str(layout.modulefiles))
    text = (
        f'{_HEADER}case ":${{MODULEPATH-}}:" in\n'
        f"    *:{directory}:*) ;;\n"
        f'    *) export MODULEPATH="${{MODULEPATH:+$MODULEPATH:}}"{directory} ;;\n'
        "esac\n"
    )
    return {PROFILE_FILE.with_name(f"railyard-modules{suffix}.sh"): text}


def _has_text(path: Path, text: str) -> bool:
    is_plain = path.is_file() and not path.is_symlink() and stat.S_IMODE(path.stat().st_mode) == 0o644
    return is_plain and path.read_bytes() == text.encode()


def _link_python(environment: Path, parts: list[Json]) -> list[Path]:
    """Give the stack's Python packages to `python3`. PYTHONPATH would force them on users' own environments."""
    directories = [path for part in parts if part["entry"] and (path := Path(part["home"], PYTHON_DIRECTORY)).is_dir()]
    if not directories:
        return []
    venv.EnvBuilder(system_site_packages=True, symlinks=True).create(environment)
    listing = environment / "lib" / f"python{sysconfig.get_python_version()}" / "site-packages" / "railyard.pth"
    write_atomically(listing, "".join(f"{path}\n" for path in directories))
    return [listing, environment / "pyvenv.cfg", environment / "bin" / "python3"]


def _default_files(root: Path, generation: Path, parts: list[Json]) -> dict[Path, str]:
    """Services and `ssh node command` read no profile, so the loader is told as well."""
    entry_point = shlex.quote(str(root / "env.sh"))
    libraries = [path.replace(str(generation), str(root / "current"), 1) for path in shared_libraries(parts)]
    return {
        PROFILE_FILE: f"{_HEADER}if [ -r {entry_point} ]; then . {entry_point}; fi\n",
        LOADER_FILE: _HEADER + "".join(f"{directory}\n" for directory in libraries),
    }


def _replace_link(path: Path, target: str) -> None:
    with replacing(path) as draft:
        draft.symlink_to(target)
