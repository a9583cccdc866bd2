"""Each builder, with the real tools on tiny projects, and the way of an entry into the store."""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.job import SYSTEM_PATH
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import read_record
from ansible_collections.railyard.gpu.plugins.module_utils._build.resources import job_count
from ansible_collections.railyard.gpu.plugins.module_utils._probe.reader import ReplayReader
from ansible_collections.railyard.gpu.plugins.module_utils._store.entries import (
    export_entry,
    install_entry,
    is_intact,
)
from ansible_collections.railyard.gpu.plugins.module_utils._store.environment import clean_environment
from support.trees import write_files

MAIN = '#include <stdio.h>\n#include <dep.h>\nint main(int n, char **v) { if (n > 1) cuInit(); printf("%d", dep()); }\n'
MAKEFILE = """demo: main.c
\t$(CC) -o demo main.c $(LDFLAGS) -ldep -lcuda
install:
\tinstall -D demo $(DESTDIR)$(PREFIX)/bin/demo
"""
PROJECTS = {
    "autotools": {
        "configure.ac": "AC_INIT([demo],[1])\nAM_INIT_AUTOMAKE([foreign no-dependencies])\nAC_PROG_CC\n"
        "LT_INIT([disable-static])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "bin_PROGRAMS = demo\ndemo_SOURCES = main.c\ndemo_LDADD = -ldep -lcuda\n"
        "lib_LTLIBRARIES = libdemo.la\nlibdemo_la_SOURCES = main.c\nlibdemo_la_CPPFLAGS = -Dmain=demo\n",
    },
    "cmake": {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\nadd_executable(demo main.c)\n"
        "find_library(DEP dep REQUIRED)\nfind_library(CUDA cuda PATH_SUFFIXES stubs NO_CMAKE_SYSTEM_PATH REQUIRED)\n"
        "target_link_libraries(demo ${DEP} ${CUDA})\ninstall(TARGETS demo)\n"
    },
    "meson": {
        "meson.build": "project('demo', 'c')\ncuda = meson.get_compiler('c').find_library('cuda')\n"
        "executable('demo', 'main.c', dependencies: [dependency('dep'), cuda], install: true)\n"
    },
    "make": {"Makefile": MAKEFILE},
}
LINK_ARGUMENT = {
    "autotools": "LDFLAGS=",
    "cmake": "-DCMAKE_EXE_LINKER_FLAGS=",
    "meson": "-Dc_link_args=",
    "make": "LDFLAGS=",
}
CUDA_HEADER = "int cuInit(void);\n#ifdef PER_THREAD\nint cuLaunch_ptsz (void);\n#endif\nint other(void);\n"
STUB = {
    "header": "cuda.h",
    "soname": "libcuda.so.1",
    "functions": r"cu[A-Z]\w*",
    "views": [[], ["-DPER_THREAD"]],
    "returns": 34,
}


def run(*argv, **options):
    return subprocess.check_output(list(map(str, argv)), text=True, **options)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    directory = write_files(tmp_path_factory.mktemp("dep"), {"dep.c": "int dep(void) { return 42; }\n"})
    run("gcc", "-shared", "-fPIC", "-Wl,-soname,libdep.so.2", "-o", "libdep.so.2", "dep.c", cwd=directory)
    return (directory / "libdep.so.2").read_bytes()


@pytest.fixture
def entry(layout):
    """Put downloads in place, and return the plan's entry for them."""

    def describe(builder, downloads, name="demo", proofs=(), **changes):
        (layout.downloads / name).mkdir(parents=True, exist_ok=True)
        for file, content in downloads.items():
            (layout.downloads / name / file).write_bytes(content)
        home = str(layout.store / f"{name}-1.0-key")
        return {
            **{"id": f"{name}-1.0-key", "name": name, "version": "1.0", "origin": "source", "builder": builder},
            **{"args": [], "dependencies": [], "features": [], "stubs": [], "take": ["*"], "describe": None},
            **{"inputs": {}, "build_environment": {}, "jobs": None, "system_copies": {}, "memory_per_job_mb": 100},
            "install_args": ["install", "DESTDIR={destdir}", f"PREFIX={home}"],
            "source": {"id": name, "files": [{"name": file} for file in downloads]},
            "part": {"name": name, "version": "1.0", "home": home, "proofs": list(proofs)},
            **changes,
        }

    return describe


@pytest.fixture
def install(job, layout):
    def build(entry):
        install_entry(job, layout, entry)
        assert is_intact(layout, entry["id"])
        return layout.store / entry["id"]

    return build


@pytest.fixture
def dependency(entry, install, wheel, library):
    """A prefix made from two wheels, laid out like NVIDIA's."""
    first = {"nvidia/dep/lib/libdep.so.2": library, "nvidia/dep/include/dep.h": "#include <cuda.h>\nint dep(void);\n"}
    second = {"nvidia/driver/include/cuda.h": CUDA_HEADER, "nvidia/driver/bin/tool": "#!/bin/sh\necho tool\n"}
    described = entry(
        "wheel",
        dict([wheel("dep", "1.0", first), wheel("driver", "1.0", second)]),
        name="dep",
        take=["nvidia/*"],
        stubs=[STUB],
        describe={"pkg_config": {"dep": ["dep"]}, "cmake": {"Dep": {"Dep::dep": "libdep.so"}}},
    )
    install(described)
    return described["part"]


def test_wheels_become_a_normal_prefix(dependency, tmp_path):
    home, environment = Path(dependency["home"]), clean_environment([dependency], tmp_path)
    assert [os.readlink(home / name) for name in ("lib/libdep.so", "lib64")] == ["libdep.so.2", "lib"]
    assert run("tool", env=environment) == "tool\n"
    assert run("pkg-config", "--modversion", "dep", env=environment) == "1.0\n"
    symbols = run("nm", "-D", "--defined-only", home / "lib/stubs/libcuda.so")
    assert re.findall(r" T ([a-z]\w+)", symbols) == ["cuInit", "cuLaunch_ptsz"]
    assert "soname: [libcuda.so.1]" in run("readelf", "-d", home / "lib/stubs/libcuda.so")
    project = "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(Dep 1.0 EXACT REQUIRED)\n"
    project += "add_executable(user user.c)\ntarget_link_libraries(user Dep::dep)\n"
    user = "#include <dep.h>\nint main(void) { return dep(); }\n"
    write_files(tmp_path, {"CMakeLists.txt": project, "user.c": user})
    built = subprocess.run("cmake -B out && make -C out && out/user", shell=True, cwd=tmp_path, env=environment)
    assert built.returncode == 42


def test_copies_in_a_wheel_become_links_unless_they_differ(entry, install, wheel):
    copies = dict.fromkeys(("x/lib/liba.so", "x/lib/liba.so.1", "x/lib/liba.so.1.2"), "a")
    files = {**copies, "x/lib/libb.so": "INPUT(libb.so.1)", "x/lib/libb.so.1": "b"}
    home = install(entry("wheel", dict([wheel("x", "1", files)]), take=["x"]))
    links = {path.name: os.readlink(path) for path in (home / "lib").iterdir() if path.is_symlink()}
    assert links == {"liba.so": "liba.so.1.2", "liba.so.1": "liba.so.1.2"}


def test_the_libraries_that_a_wheel_borrowed_join_its_own(entry, install, wheel):
    files = {"x/lib/liba.so": "a", "x_cu13.libs/libgomp-855c301a.so.1": "borrowed"}
    home = install(entry("wheel", dict([wheel("x", "1", files)]), take=["x"]))
    assert (home / "lib/libgomp-855c301a.so.1").read_text() == "borrowed"


@pytest.mark.parametrize("builder", PROJECTS)
def test_a_build_carries_an_rpath_to_the_store_and_none_to_stubs(
    builder, entry, install, tarball, dependency, tmp_path
):
    source = {"demo.tar.gz": tarball({**PROJECTS[builder], "main.c": MAIN})}
    args = [LINK_ARGUMENT[builder] + "-Wl,-z,now"]
    home = install(entry(builder, source, dependencies=[dependency], args=args))
    dynamic = run("readelf", "-d", home / "bin/demo", env={"PATH": SYSTEM_PATH})
    ((tag, paths),) = re.findall(r"\((RPATH|RUNPATH)\).*\[(.*)\]", dynamic)
    assert (tag, set(paths.split(":"))) == ("RPATH", {f"{home}/lib", f"{dependency['home']}/lib"})
    assert "BIND_NOW" in dynamic
    assert list(home.rglob("*.la")) == []
    # The stub stands in for the driver, and a broken library for what a user may have on LD_LIBRARY_PATH.
    foreign = write_files(tmp_path / "foreign", {"libdep.so.2": "broken"})
    shutil.copy(Path(dependency["home"], "lib/stubs/libcuda.so"), foreign / "libcuda.so.1")
    assert run(home / "bin/demo", env={"LD_LIBRARY_PATH": str(foreign)}) == "42"


def scripted(entry, tarball, command, **changes):
    """An entry whose build runs one shell command, and installs its output as the file `result`."""
    makefile = f"all:\n\t({command}) > result\ninstall:\n\tinstall -D result $(DESTDIR)$(PREFIX)/result\n"
    return entry("make", {"demo.tar.gz": tarball({"Makefile": makefile, "bad.c": "missing_t value;\n"})}, **changes)


def test_a_build_sees_the_recipe_environment_and_not_the_callers(entry, install, tarball, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-march=native")
    home = install(scripted(entry, tarball, "echo $$CFLAGS $$LDFLAGS", build_environment={"LDFLAGS": "-lm"}))
    assert (home / "result").read_text() == f"-lm -Wl,--disable-new-dtags -Wl,-rpath,{home}/lib\n"


BACKEND = """import shutil
def build_wheel(directory, config_settings=None, metadata_directory=None):
    return shutil.copy("{path}", directory).rpartition("/")[2]
"""


@pytest.mark.parametrize("from_source", [False, True])
def test_pip(entry, install, wheel, tarball, tmp_path, from_source):
    files = {
        "demo.py": "def main():\n    print('hello')\n",
        "{info}/entry_points.txt": "[console_scripts]\ndemo = demo:main\n",
    }
    name, content = wheel("demo", "1.0", files, requires=["absent"])
    if from_source:
        (tmp_path / name).write_bytes(content)
        project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        backend = BACKEND.format(path=tmp_path / name)
        name, content = "demo.tar.gz", tarball({"pyproject.toml": project, "backend.py": backend})
    proof = {"run": ["python3", "-c", "import demo; demo.main()"], "prints": "^hello$"}
    described = entry("pip", {name: content}, proofs=[proof])
    home = install(described)
    assert (home / "bin/demo").read_text().startswith("#!/usr/bin/env python3\n")
    assert run(sys.executable, home / "bin/demo", env={"PYTHONPATH": str(home / "python")}) == "hello\n"
    assert list(home.glob("python/__pycache__/demo.*.pyc"))
    assert [path for path in home.rglob("*.pyc") if b"destdir" in path.read_bytes()] == []


def test_an_archive_is_moved_to_its_prefix(entry, install, tarball):
    files = {"lib/pkgconfig/demo.pc": "prefix=/build\nName: theirs\n", "lib/libdemo.la": "", "lib/libdemo.so.1": ""}
    home = install(entry("archive", {"demo.tgz": tarball(files)}, describe={"pkg_config": {"demo": ["demo"]}}))
    assert (home / "lib/pkgconfig/demo.pc").read_text() == f"prefix={home}\nName: theirs\n"
    assert sorted(os.listdir(home / "lib")) == ["libdemo.so", "libdemo.so.1", "pkgconfig"]


RUNFILE = b"""[ "$1 $2 $3" = "--nox11 --noexec --target" ] || exit 1
mkdir -p "$4" && cd "$4" && mkdir -p builds/a/targets/include builds/b/include builds/driver
touch builds/a/targets/include/a.h builds/b/include/b.h builds/driver/installer
ln -s targets/include builds/a/include
"""


def test_the_chosen_parts_of_a_runfile_are_merged_through_links(entry, install):
    home = install(entry("runfile", {"demo.run": RUNFILE}, take=["builds/[ab]"]))
    assert sorted(os.listdir(home)) == ["include", "targets"]
    assert sorted(os.listdir(home / "include")) == ["a.h", "b.h"]


def refusal(job, layout, entry):
    """The message of a failed install, which must leave no entry, receipt or build tree."""
    with pytest.raises(RailyardError) as failure:
        install_entry(job, layout, entry)
    assert [path for at in (layout.store, layout.store_receipts, layout.work) for path in at.glob("*")] == []
    return str(failure.value)


def test_a_failed_build_gives_the_log_and_the_telling_line(job, layout, entry, tarball):
    message = refusal(job, layout, scripted(entry, tarball, "gcc -c bad.c; seq 100 >&2; false"))
    assert re.search("error: unknown type name .missing_t", message)
    assert f"{layout.logs}/demo-1.0-key.log" in message
    assert "\n50\n" in (layout.logs / "demo-1.0-key.log").read_text()


def test_unusable_downloads_and_empty_builds_are_refused(job, layout, entry, wheel, tarball):
    assert "cannot unpack demo.whl" in refusal(job, layout, entry("wheel", {"demo.whl": b"<html>"}))
    assert "holds none of x/*" in refusal(job, layout, entry("wheel", dict([wheel("a", "1")]), take=["x/*"]))
    assert "installed nothing" in refusal(job, layout, scripted(entry, tarball, "true", install_args=[]))
    headers = {"demo.tgz": tarball({"include/cuda.h": "int other(void);"})}
    assert "declares no function" in refusal(job, layout, entry("archive", headers, stubs=[STUB]))


@pytest.mark.parametrize(
    ("proof", "problem"),
    [
        ({"file": "lib/*cuda.so"}, "there is no"),
        ({"file": "result", "prints": "^cuda$"}, "nothing in"),
        ({"file": "result", "targets": ["sm_90"]}, "no device code for sm_90"),
        ({"file": "result", "loads": True}, "cannot load"),
        ({"run": ["echo", "verbs"], "prints": "cuda"}, "nothing that 'echo verbs' prints"),
        ({"run": ["false"]}, "'false' failed"),
    ],
)
def test_a_missing_feature_leaves_no_entry(job, layout, entry, tarball, proof, problem):
    message = refusal(job, layout, scripted(entry, tarball, "true", proofs=[{**proof, "feature": "cuda"}]))
    assert re.search(f"cuda: .*{problem}", message)
    assert "railyard_demo_features" in message


def test_a_library_may_lack_the_driver_but_nothing_else(job, layout, entry, install, tarball, dependency):
    makefile = MAKEFILE.replace("-o demo", "-shared -fPIC -o demo")
    source = {"demo.tgz": tarball({"Makefile": makefile, "main.c": MAIN})}
    proofs = [{"file": "bin/demo", "loads": True}]
    install(entry("make", source, dependencies=[dependency], proofs=proofs))
    source = {"demo.tgz": tarball({"Makefile": makefile, "main.c": MAIN + "int gone(); int f() { return gone(); }"})}
    with pytest.raises(RailyardError, match="cannot load: it needs gone\n"):
        install(entry("make", source, dependencies=[dependency], proofs=proofs))


@pytest.mark.parametrize(("pattern", "error"), [("absent", RailyardError), ("(", re.error)])
def test_a_failed_repair_brings_the_old_files_back(layout, entry, install, tarball, pattern, error):
    home = install(scripted(entry, tarball, "echo first"))
    (home / "result").write_text("edited")
    assert not is_intact(layout, home.name)
    with pytest.raises(error):
        install(scripted(entry, tarball, "echo second", proofs=[{"file": "result", "prints": pattern}]))
    assert (home / "result").read_text() == "edited"
    assert (install(scripted(entry, tarball, "echo third")) / "result").read_text() == "third\n"


def test_an_exported_entry_gives_another_node_the_same_receipt(job, layout, entry, install, tarball):
    built = entry("archive", {"demo.tgz": tarball({"bin/demo": "#!/bin/sh\n", "lib/libdemo.so.1": "code"})})
    install(built)
    receipt = read_record(layout.store_receipts / "demo-1.0-key.json")
    exported = export_entry(job, layout, built["id"])
    content, received = Path(exported["path"]).read_bytes(), {**built, "archive_sha256": exported["sha256"]}
    received["archive"] = str(layout.prefix / "received")
    shutil.rmtree(layout.prefix)
    layout.work.mkdir(parents=True)
    Path(received["archive"]).write_bytes(content[:-1])
    assert "does not have the recorded SHA-256" in refusal(job, layout, received)
    Path(received["archive"]).write_bytes(content)
    install(received)
    assert read_record(layout.store_receipts / "demo-1.0-key.json") == receipt


@pytest.mark.parametrize(
    ("free_gb", "limits", "jobs"),
    [
        (512, {}, 64),
        (16, {}, 8),
        (1, {}, 1),
        (512, {"cpu.max": "max 100000", "memory.max": "max"}, 64),
        (512, {"cpu.max": "250000 100000"}, 3),
        (512, {"memory.max": str(8 << 30)}, 4),
        (512, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        (512, {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        (512, {"memory/memory.limit_in_bytes": str(12 << 30)}, 6),
    ],
)
def test_job_counts_follow_cores_and_memory(monkeypatch, free_gb, limits, jobs):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)))
    files = {f"/sys/fs/cgroup/{name}": f"{value}\n" for name, value in limits.items()}
    files["/proc/meminfo"] = f"MemFree: 1 kB\nMemAvailable:   {free_gb << 20} kB\n"
    assert job_count(ReplayReader({"text": files}), 2048) == jobs


def packed(*members):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, str(target)
            archive.addfile(member)
    return content.getvalue()


FILE, LINK = tarfile.REGTYPE, tarfile.SYMTYPE
HOSTILE = {
    "up": lambda outside: [(f"{'../' * 20}{outside}/new", FILE, "")],
    "through a link": lambda outside: [("a/out", LINK, outside), ("a/out/new", FILE, "")],
    "a hard link": lambda outside: [("a/file", tarfile.LNKTYPE, outside / "libx.so.1")],
    "a device": lambda outside: [("a/disk", tarfile.BLKTYPE, "")],
    "its libraries": lambda outside: [("a/lib", LINK, outside)],
    "its descriptions": lambda outside: [("a/lib/pkgconfig", LINK, outside)],
    "an edited file": lambda outside: [("a/edited", LINK, outside / "libx.so.1")],
}


@pytest.mark.parametrize("case", HOSTILE)
def test_an_archive_cannot_reach_outside_its_directory(entry, install, layout, tmp_path, case):
    outside = write_files(tmp_path / "outside", {"libx.so.1": "foreign"})
    edits = [{"file": "edited", "find": "foreign", "replace": "ours"}] * (case == "an edited file")
    archive = {"a.tar": packed(*HOSTILE[case](outside))}
    with pytest.raises(RailyardError):
        install(entry("archive", archive, describe={"pkg_config": {"x": ["x"]}}, edits=edits))
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"libx.so.1": "foreign"}
    assert not list(layout.store.glob("*"))


def test_a_wheel_that_would_fill_the_disk_is_refused_unread(entry, install):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a/lib/large", "")
        archive.getinfo("a/lib/large").file_size = 201 << 30
    with pytest.raises(RailyardError, match="more than 200 GB"):
        install(entry("wheel", {"a.whl": content.getvalue()}))
