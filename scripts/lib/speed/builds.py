"""libfabric and UCX, built and then taken from the cache, against a shell script"""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Iterator
from statistics import median
from typing import Any

from support.nodes import Node

from .bench import Bench, cpu_seconds, image_of, new_nodes

# Debian keeps upstream's tarballs. Each has its version, its place on the mirror and its SHA-256.
SOURCES = {
    "libfabric": (
        "2.1.0",
        "pool/main/libf/libfabric/libfabric_2.1.0.orig.tar.xz",
        "1a66369772d5bb151737214af1c478993e969cf298e8f9ed369e7a2ab8d8c6df",
    ),
    "ucx": (
        "1.13.1",
        "pool/main/u/ucx/ucx_1.13.1.orig.tar.xz",
        "1a88e09ca1b406c046a469c2ae271d2c330050b5664c0bcd9890e26c6ef09f3c",
    ),
}
_BUILD = """/usr/lib/apt/apt-helper download-file {url} /var/tmp/{name}.tar.xz SHA256:{sha256}
mkdir /var/tmp/{name}
cd /var/tmp/{name}
tar --strip-components=1 -xf ../{name}.tar.xz
[ ! -d debian.upstream ] || mv debian.upstream debian
[ -e configure ] || ./autogen.sh
./configure --prefix=/opt/{name} {options}
make -j"$(nproc)"
make install
"""


def measure(bench: Bench) -> None:
    with new_nodes(1) as (model,):
        variables = _variables(model, "-O0" if bench.brief else "")
        bench.play("playbooks/plan.yml", [model], variables)
        packages = shlex.join(bench.planned(model.name)["packages"])
        bench.note(f"both sides start with {packages}")
        model.sh(
            f"apt-get update; DEBIAN_FRONTEND=noninteractive apt-get -y --no-install-recommends install {packages}"
        )
        with image_of(model) as tag:
            rounds = list(_rounds(bench, variables, tag, 1 if bench.brief else 3))
    cold, cached, plain = map(median, zip(*rounds))
    figures = f"{cold:.1f} s against {plain:.1f} s, {cold / plain:.2f} times"
    bench.result("cold-build", figures, "at most 1.1", cold <= 1.1 * plain)
    figures = f"{cached:.1f} s against {plain:.1f} s, {plain / cached:.1f} times faster"
    bench.result("from-cache", figures, "at least 20", plain >= 20 * cached)


def _rounds(bench: Bench, variables: dict[str, Any], tag: str, count: int) -> Iterator[tuple[float, float, float]]:
    """The seconds of a build, of a node that takes it from the cache, and of the script. Each has a new node."""
    for _ in range(count):
        shutil.rmtree(bench.scratch / "cache", ignore_errors=True)
        with new_nodes(3, tag) as (builder, receiver, by_hand):
            cold = _timed(bench, "site.yml, building", "site.yml", builder, variables)
            cached = _from_cache(bench, variables, receiver)
            yield cold, cached, _by_script(bench, variables, builder, by_hand)


def _from_cache(bench: Bench, variables: dict[str, Any], receiver: Node) -> float:
    seconds = _timed(bench, "site.yml, from the cache", "site.yml", receiver, variables)
    if any(_configure_options(receiver, name) for name in SOURCES):
        raise RuntimeError("The second node compiled, and did not use the cache.")
    for name in SOURCES:
        size = sum(path.stat().st_size for path in (bench.scratch / "cache").glob(f"entries/{name}-*/*.tar.gz"))
        unpacked = int(receiver.says(f"du -sb /opt/railyard/store/{name}-*").split()[0])
        bench.note(f"{name}: {size / 1e6:.1f} MB sent, {unpacked / 1e6:.1f} MB in the store")
    return seconds


def _by_script(bench: Bench, variables: dict[str, Any], builder: Node, by_hand: Node) -> float:
    if not all(_configure_options(builder, name) for name in SOURCES):
        raise RuntimeError("The first node did not compile.")
    script = "set -e\nexec >/var/tmp/build.log\n" + "".join(
        _BUILD.format(
            name=name,
            url=shlex.quote(variables[f"railyard_{name}_source"]),
            sha256=sha256,
            options=shlex.join(_configure_options(builder, name)),
        )
        for name, (_, _, sha256) in SOURCES.items()
    )
    playbook = bench.playbook("script", gather_facts=False, tasks=[{"ansible.builtin.shell": {"cmd": script}}])
    seconds = _timed(bench, "the script", playbook, by_hand, {})
    by_hand.sh("/opt/libfabric/bin/fi_info --version; /opt/ucx/bin/ucx_info -v")
    return seconds


def _timed(bench: Bench, what: str, playbook: object, node: Node, variables: dict[str, Any]) -> float:
    before = cpu_seconds(node)
    run = bench.play(playbook, [node], variables)
    used = f"{cpu_seconds(node) - before:.1f} s of CPU on the node and {run.cpu_seconds:.1f} s on the controller"
    bench.note(f"{what}: {run.seconds:.1f} s, with {used}")
    return run.seconds


def _variables(node: Node, optimisation: str) -> dict[str, Any]:
    """With no `optimisation`, each project chooses its own."""
    mirror = node.says("apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: trixie'").split()[0]
    settings: dict[str, Any] = {"profile": "none", "hardware": "cpu", "rdma_origin": "distro"}
    for name, (version, path, sha256) in SOURCES.items():
        given = {"enabled": True, "origin": "source", "version": version, "source": mirror + path, "sha256": sha256}
        settings.update({f"{name}_{key}": value for key, value in given.items()})
    settings.update(
        libfabric_features=["efa", "verbs"],
        libfabric_build_args=[f"CFLAGS={optimisation}"] if optimisation else [],
        ucx_features=["threads", "verbs"],
        # This release is older than the node's compiler, and its configure replaces CXXFLAGS with CFLAGS.
        ucx_build_args=[f"CFLAGS=-Wno-error {optimisation}".strip(), "CXX=g++ -include cstdint"],
    )
    return {f"railyard_{name}": value for name, value in settings.items()}


def _configure_options(node: Node, name: str) -> list[str]:
    """Those of Railyard's own build, from its log."""
    line = node.sh(f"grep -h '^\\$ ./configure' /opt/railyard/logs/{name}-*.log || true").stdout
    return [word for word in shlex.split(line)[2:] if not word.startswith(("--prefix=", "--libdir="))]
