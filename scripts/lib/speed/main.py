"""Measures Railyard's speed targets, each as a ratio within this run. Exits with 1 if one is missed."""

from __future__ import annotations

import argparse
import signal
import sys
import tempfile
import time
from pathlib import Path

from . import builds, compilations, converged, planner, quick_check
from .bench import Bench

ROWS = {
    "quick-check": quick_check.measure,
    "planner": planner.measure,
    "compilations": compilations.measure,
    "converged": converged.measure,
    # The second takes its baseline and its cache from the first, so either name gives both.
    "cold-build": builds.measure,
    "from-cache": builds.measure,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--brief", action="store_true", help="try the script: few nodes and rounds, and no verdict")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - ROWS.keys():
        parser.error(f"{min(unknown)} is no row. Choose among: {', '.join(ROWS)}.")
    # Leaving by an exception removes the containers.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Terminated."))
    with tempfile.TemporaryDirectory(prefix="railyard-benchmark-") as scratch:
        bench = Bench(Path(scratch), arguments.brief)
        for measure in dict.fromkeys(ROWS[name] for name in arguments.rows or ROWS):
            start = time.monotonic()
            print(f"\n{sys.modules[measure.__module__].__doc__}", flush=True)
            try:
                measure(bench)
            except RuntimeError as error:
                print(error, flush=True)
                bench.missed.append(f"{measure.__module__} could not be measured")
            bench.note(f"took {time.monotonic() - start:.0f} s")
    print("".join(f"\nMissed: {row}" for row in bench.missed))
    return bool(bench.missed)
