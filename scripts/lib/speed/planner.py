"""The planner alone, on the evidence of 1,000 nodes against 100"""

from __future__ import annotations

import json
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.settings import read_settings
from ansible_collections.railyard.gpu.plugins.plugin_utils._run.shared_plans import plan_once
from support.planned_fleet import NODE_KINDS, evidence_of_kind, individual

from .bench import Bench


def measure(bench: Bench) -> None:
    kinds = bench.scratch / "kinds.json"
    kinds.write_text(json.dumps([evidence_of_kind(*kind) for kind in NODE_KINDS]))
    counts = (10, 100) if bench.brief else (100, 1000)
    rounds = [[_in_new_process(kinds, count) for count in counts] for _ in range(1 if bench.brief else 3)]
    few, many = ([median(values) for values in zip(*runs)] for runs in zip(*rounds))
    for what, unit, small, large in zip(("time", "memory"), ("s", "MB"), few, many):
        figures = f"{large:.2f} {unit} against {small:.2f} {unit}, {large / small:.1f} times"
        bench.result(f"planner, {what}", figures, "at most 10", large <= 10 * small)
    figures = f"{many[2]} for {counts[1]} nodes of {len(NODE_KINDS)} kinds"
    bench.result("planner, plans made", figures, "1 for each kind", few[2] == many[2] == len(NODE_KINDS))
    seconds, megabytes = ((large - small) / (counts[1] - counts[0]) for small, large in zip(few[:2], many[:2]))
    bench.note(f"{seconds * 1000:.1f} ms and {megabytes:.2f} MB for each further node")


def _in_new_process(kinds: Path, count: int) -> tuple[float, float, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_plan_fleet, kinds, count).result()


def _plan_fleet(kinds: Path, count: int) -> tuple[float, float, int]:
    """The CPU seconds, the peak megabytes and the plans made. As in a run, each node's variables are read anew."""
    texts = [json.dumps(evidence) for evidence in json.loads(kinds.read_text())]
    fleet = [individual(json.loads(texts[number % len(texts)]), number) for number in range(count)]
    start = time.process_time()
    with tempfile.TemporaryDirectory() as shared:
        plans = [
            plan_once(Path(shared), f"node{number}", evidence, read_settings({"railyard_profile": "auto"}))
            for number, evidence in enumerate(fleet)
        ]
    peak = int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    return time.process_time() - start, peak, sum(not plan.is_reused for plan in plans)
