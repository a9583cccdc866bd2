"""A converged site.yml with its checks, against a play that only gathers facts"""

from __future__ import annotations

import contextlib
import re
import time
from pathlib import Path
from statistics import median

from support.nodes import Node

from .bench import Bench, image_of, new_nodes

# Debian's libfabric saves a build, which this row does not measure.
STACK = {
    "railyard_profile": "starter",
    "railyard_hardware": "p5.48xlarge",
    "railyard_libfabric_origin": "distro",
    "railyard_libfabric_features": ["efa", "verbs"],
}


def measure(bench: Bench) -> None:
    count, rounds = (3, 1) if bench.brief else (32, 3)
    with new_nodes(1) as (first,):
        bench.note("provisioning the profile starter")
        bench.play("site.yml", [first], STACK)
        files = first.sh("grep -rho '\"mode\":' /opt/railyard/receipts | wc -l").stdout.strip()
        bench.note(f"the receipts hold {files} files")
        alone = _compare(bench, [first], 3 * rounds)
        # They would only slow the copy down. Their records stay, and a converged run reads no more of them.
        first.sh("find /opt/railyard/downloads -type f -size +1M -delete")
        with image_of(first) as tag, new_nodes(count, tag) as nodes:
            together = _compare(bench, nodes, rounds)
    for name, one, many in zip(("site.yml", "facts"), alone, together):
        bench.note(f"{name}: {(many - one) / (count - 1) * 1000:.0f} ms of the controller's CPU for each further host")


def _compare(bench: Bench, nodes: list[Node], rounds: int) -> tuple[float, float]:
    """Returns the CPU seconds of the controller for both."""
    playbooks = "site.yml", bench.playbook("facts", gather_facts=True)
    # The first of each is not timed. It opens the connections and fills the page cache.
    for playbook in playbooks:
        memory = _Memory()
        bench.play(playbook, nodes, STACK, watch=memory.sample)
        bench.note(f"{Path(playbook).name}: {memory.main:.0f} MB, and at most {memory.fork:.0f} MB more for each fork")
    ours, facts = zip(*([bench.play(playbook, nodes, STACK) for playbook in playbooks] for _ in range(rounds)))
    if any(run.changed or "checks: " not in run.output for run in ours):
        raise RuntimeError(f"The nodes were not converged, or not checked:\n{ours[-1].output}")
    seconds, baseline = (median(run.seconds for run in runs) for runs in (ours, facts))
    figures = f"{seconds:.2f} s against {baseline:.2f} s, {seconds / baseline:.2f} times"
    bench.result(f"converged, {len(nodes)} node{'s' * (len(nodes) > 1)}", figures, "at most 2", seconds <= 2 * baseline)
    return median(run.cpu_seconds for run in ours), median(run.cpu_seconds for run in facts)


class _Memory:
    """The peaks, in megabytes. A fork counts with the pages that it does not share."""

    main = fork = 0.0

    def sample(self, pid: int) -> None:
        with contextlib.suppress(OSError):
            self.main = max(self.main, _megabytes(pid, "Rss"))
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                self.fork = max(self.fork, _megabytes(int(child), "Private_Dirty"))
        time.sleep(0.05)


def _megabytes(pid: int, kind: str) -> float:
    return sum(map(int, re.findall(rf"(?m)^{kind}: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text()))) / 1024
