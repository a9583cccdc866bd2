"""Turns wheels, archives and runfiles into a normal prefix, which compilers and linkers can use."""

from __future__ import annotations

import filecmp
import re
from pathlib import Path

from .._base.errors import RailyardError
from .._base.records import Json
from .source_tree import assemble_source
from .workspace import Workspace


def wheel(work: Workspace) -> None:
    unpacked = work.source = work.root / "wheels"
    for path in work.downloads:
        work.unzip(path, unpacked)
    work.take(unpacked)
    # auditwheel keeps borrowed libraries beside the package, where no rpath leads now. Their names are unique.
    for path in list(unpacked.glob("*.libs/*")):
        (work.staged / "lib").mkdir(exist_ok=True)
        path.rename(work.staged / "lib" / path.name)
    _normalise(work)


def archive(work: Workspace) -> None:
    assemble_source(work)
    target = work.staged / work.entry.get("into", "")
    target.parent.mkdir(parents=True)
    work.source = work.source.rename(target)
    _normalise(work)


def runfile(work: Workspace) -> None:
    """Only the payload is used. The installer inside would also write to /usr/local and /etc."""
    unpacked = work.source = work.root / "payload"
    work.run("unpacking", ["sh", work.downloads[0], "--nox11", "--noexec", "--target", unpacked])
    work.take(unpacked)
    _normalise(work)


def use_system_copies(work: Workspace) -> None:
    """Replace libraries that a wheel carries with links to the node's own, so that a process loads only one."""
    for pattern, soname in work.entry["system_copies"].items():
        found = re.search(rf"\s{re.escape(soname)} .*=> (\S+)", work.run("finding " + soname, ["ldconfig", "-p"]))
        if not found:
            raise RailyardError(f"{work.job.subject} needs {soname}, which the loader does not know. Run ldconfig.")
        for path in list(work.staged.glob(pattern)):
            work.own(path.parent)
            path.unlink()
            path.symlink_to(found[1])


def _normalise(work: Workspace) -> None:
    libraries = work.staged / "lib"
    if libraries.is_dir():
        _restore_links(work.own(libraries))
        # nvcc and many Makefiles look in lib64 only.
        if not (work.staged / "lib64").exists():
            (work.staged / "lib64").symlink_to("lib")
    for path in work.staged.rglob("*.la"):
        path.unlink()
    for path in work.staged.rglob("*.pc"):
        if path.is_file() and not path.is_symlink():
            path.write_bytes(re.sub(rb"(?m)^prefix\s*=.*", b"prefix=" + bytes(work.prefix), path.read_bytes()))
    for stub in work.entry["stubs"]:
        _link_stub(work, stub)


def _restore_links(directory: Path) -> None:
    """A wheel cannot hold links, so it has a copy for each name of a library, or only the versioned name."""
    for path in sorted(directory.rglob("*.so*"), key=lambda path: -len(path.name)):
        if path.is_symlink() or not path.is_file():
            continue
        name = path.name
        while re.search(r"\.so.*\.\d+$", name):
            name = name.rpartition(".")[0]
            shorter = path.with_name(name)
            if shorter.is_file() and not shorter.is_symlink() and filecmp.cmp(path, shorter, shallow=False):
                shorter.unlink()
            elif shorter.is_symlink() or shorter.exists() or not name.endswith(".so"):
                continue
            shorter.symlink_to(path.name)


def _link_stub(work: Workspace, stub: Json) -> None:
    """Wheels lack the driver's link stubs. Make one from its header, in which every function returns an error."""
    header = work.staged / "include" / stub["header"]
    preprocess = ["gcc", "-E", "-P", f"-I{work.staged}/include"]
    declared = "".join(work.run("reading " + header.name, [*preprocess, *flags, header]) for flags in stub["views"])
    functions = sorted({match[1] for match in re.finditer(rf"\b({stub['functions']})\s*\(", declared)})
    if not functions:
        raise RailyardError(f"{work.job.subject}: {stub['header']} declares no function like '{stub['functions']}'.")
    # The header renames a function to its newest version. The driver keeps the first name, which configure tests.
    functions = sorted({*functions, *(re.sub(r"_v\d+", "", name) for name in functions)})
    source = work.root / "stub.c"
    source.write_text("".join(f"int {name}(void) {{ return {stub['returns']}; }}\n" for name in functions), "utf-8")
    library = work.own(work.staged / "lib" / "stubs" / stub["soname"].rpartition(".")[0])
    library.parent.mkdir(parents=True, exist_ok=True)
    work.run(
        "linking " + library.name, ["gcc", "-shared", "-fPIC", f"-Wl,-soname,{stub['soname']}", "-o", library, source]
    )
