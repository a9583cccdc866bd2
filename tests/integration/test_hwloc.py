"""The real hwloc, built from the upstream tarball on Debian's mirror, and from Debian's packages."""

import pytest
from ansible_collections.railyard.gpu.plugins.plugin_utils._catalog.catalog import load_catalog
from support.playbooks import run_on

pytestmark = pytest.mark.slow

COUNT_CORES = """#include <stdio.h>
#include <hwloc.h>
int main(void) {
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_set_synthetic(topology, "package:2 core:3 pu:2");
    hwloc_topology_load(topology);
    printf("%s %d", HWLOC_VERSION, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE));
}
"""


def provision(node, server, **settings):
    """The mirror lacks hwloc, so that a plan which strays to its vendor's URL fails without leaving the machine."""
    settings.update(profile="none", hardware="cpu", mirror=server.url, cache="none", hwloc_enabled=True)
    result = run_on(node, {f"railyard_{name}": value for name, value in settings.items()})
    (hwloc,) = result.plan("node")["components"]
    return hwloc


def assert_works(node, version, link_flags=""):
    bound = node.says("hwloc-bind pu:0 -- grep Cpus_allowed_list /proc/self/status")
    assert bound == f"Cpus_allowed_list: {node.says('hwloc-calc --physical-output --intersect pu pu:0')}"
    compile_it = f"cc a.c $(pkg-config --cflags --libs hwloc) {link_flags}"
    assert node.says(f"cd $(mktemp -d); echo '{COUNT_CORES}' >a.c; {compile_it}; ./a.out") == f"{version} 6"


def test_a_build_runs_and_leaves_other_programs_the_nodes_library(node, server):
    hwloc = provision(node, server, hwloc_source="distro")
    assert_works(node, hwloc["version"], "-Wl,-rpath,$HWLOC_HOME/lib")
    assert f"{hwloc['path']}/lib/libhwloc.so" in node.says("ldd $(command -v lstopo)")
    assert "hwloc" not in node.says("echo $LD_LIBRARY_PATH; ldconfig -p")

    releases = {row["version"]: row["sha256"] for row in load_catalog().recipes["hwloc"].origins["source"].releases}
    assert releases[hwloc["version"]] in node.says("sha256sum /opt/railyard/downloads/*/hwloc*")


def test_the_distributions_packages_run(node, server):
    hwloc = provision(node, server, hwloc_origin="distro")
    assert node.says("command -v lstopo-no-graphics") == "/usr/bin/lstopo-no-graphics"
    assert_works(node, hwloc["version"])
