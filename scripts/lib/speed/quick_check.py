"""railyard-check --quick, against the start of Python"""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from unittest import mock

from support.checker import install
from support.healthy import Healthy

from .bench import Bench

SYSTEM_PYTHON = "/usr/bin/python3"


def measure(bench: Bench) -> None:
    # As on a node, it is compiled for the Python that will run it, and not for a virtual environment.
    with mock.patch.object(sys, "executable", SYSTEM_PYTHON):
        program = install(bench.scratch / "prefix")
    for kind in ("hgx-h100", "mi300x", "p5.48xlarge"):
        node = Healthy(bench.scratch / kind, kind).settle()
        for device in node.nodes:
            (node.root / device.lstrip("/")).chmod(0o666)
        commands = [program, "--quick", "--sysroot", node.root], [SYSTEM_PYTHON, "-c", "pass"]
        # The commands take turns, so that other load falls on both alike.
        rounds = [list(map(_seconds, commands)) for _ in range(3 if bench.brief else 40)]
        ours, python = map(statistics.median, zip(*rounds))
        figures = f"{ours * 1000:.0f} ms, {ours / python:.1f} times"
        bench.result(f"quick-check, {kind}", figures, "at most 10", ours <= 10 * python)


def _seconds(command: list[object]) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
