"""Writes the pkg-config and CMake files that a library does not bring itself."""

from __future__ import annotations

from .._base.records import write_atomically
from .workspace import Workspace


def describe_libraries(work: Workspace) -> None:
    wanted, version = work.entry["describe"], work.entry["version"]
    if not wanted:
        return
    files = {}
    for name, libraries in wanted.get("pkg_config", {}).items():
        files[f"pkgconfig/{name}.pc"] = (
            f"prefix={work.prefix}\nlibdir=${{prefix}}/lib\nincludedir=${{prefix}}/include\n\n"
            f"Name: {name}\nDescription: {work.entry['name']}, installed by Railyard\nVersion: {version}\n"
            f"Cflags: -I${{includedir}}\nLibs: -L${{libdir}} {' '.join(f'-l{library}' for library in libraries)}\n"
        )
    for package, targets in wanted.get("cmake", {}).items():
        if not any((work.staged / "lib/cmake").glob("*/*.cmake")):
            files[f"cmake/{package}/{package}Config.cmake"] = "".join(
                f"if(NOT TARGET {target})\n"
                f"  add_library({target} {'STATIC' if file.endswith('.a') else 'SHARED'} IMPORTED)\n"
                f'  set_target_properties({target} PROPERTIES IMPORTED_LOCATION "{work.prefix}/lib/{file}"\n'
                f'    INTERFACE_INCLUDE_DIRECTORIES "{work.prefix}/include")\nendif()\n'
                for target, file in targets.items()
            )
            files[f"cmake/{package}/{package}ConfigVersion.cmake"] = _VERSION_FILE.replace("@VERSION@", version)
    for name, text in files.items():
        if not (work.staged / "lib" / name).exists():
            write_atomically(work.own(work.staged / "lib" / name), text)


_VERSION_FILE = """set(PACKAGE_VERSION "@VERSION@")
if(NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
"""
