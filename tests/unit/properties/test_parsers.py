"""No file of sysfs and no tool's output, however cut or garbled, crashes the probe, the checks or the planner."""

import contextlib
import functools
import json
import re
import tempfile

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._checks.checks import run_checks
from ansible_collections.railyard.gpu.plugins.module_utils._checks.summary import summarise
from ansible_collections.railyard.gpu.plugins.module_utils._health.parsers import nvidia_smi_query
from ansible_collections.railyard.gpu.plugins.module_utils._probe.evidence import collect_evidence
from ansible_collections.railyard.gpu.plugins.module_utils._probe.reader import RecordingReader, ReplayReader
from ansible_collections.railyard.gpu.plugins.plugin_utils._benchmark import parsers
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.plan import make_plan
from hypothesis import given
from hypothesis import strategies as st
from support.healthy import Healthy
from support.planning import settings

NOISE = st.sampled_from(["", "\n", " ", "N/A", "Unknown", "-1", "0", "0x", "1e999", "²", "\ufffd", ":", ".", "9" * 30])


@st.composite
def damage(draw):
    """A function that garbles a text."""
    noise, share = draw(NOISE | st.text(max_size=5)), draw(st.floats(0, 1))
    ways = {
        "replaced": lambda text: noise,
        "cut": lambda text: text[: int(len(text) * share)] + noise,
        "headless": lambda text: text[int(len(text) * share) :],
        "numbers": lambda text: re.sub(r"\d+", lambda _: noise, text),
        "values": lambda text: re.sub(r"(?m)(?<=[:= \t])\S+$", lambda _: noise, text),
        "doubled": lambda text: text + text,
    }
    return ways[draw(st.sampled_from(sorted(ways)))]


@functools.cache
def recorded(kind):
    with tempfile.TemporaryDirectory() as scratch:
        node = Healthy(scratch, kind).settle()
        collect_evidence(reader := RecordingReader(node), node.request())
        return reader.answers, node.request()


@pytest.mark.parametrize("kind", ["hgx-b200", "mi355x", "p4d.24xlarge"])
@given(st.randoms(use_true_random=False), damage())
def test_a_node_whose_answers_are_garbled_gets_findings(kind, random, garble):
    answers, request = recorded(kind)
    # Whole kinds of file at once, but not those that make a device be found at all.
    kinds = sorted({path.rpartition("/")[2] for path in answers["text"]} - {"vendor", "class"})
    chosen = {name for name in [*kinds, *answers["run"]] if random.random() < 0.3}
    texts = {
        path: garble(text) if path.rpartition("/")[2] in chosen else text for path, text in answers["text"].items()
    }
    runs = {
        key: {**run, "output": garble(run["output"])} if key in chosen else run for key, run in answers["run"].items()
    }
    evidence = json.loads(json.dumps(collect_evidence(ReplayReader({**answers, "text": texts, "run": runs}), request)))
    findings = run_checks(evidence)
    assert findings and all(one["status"] in ("pass", "warn", "fail", "skip") and one["found"] for one in findings)
    assert not [one for one in findings if "fault in Railyard" in one["found"] + one["fix"]]
    summarise(evidence)
    with contextlib.suppress(RailyardError):
        make_plan("node", evidence, settings(sysroot="/"))


NAMES = st.text("abcXY ", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.dictionaries(NAMES, st.dictionaries(NAMES, st.text("ab1: /", min_size=1).map(str.strip).filter(bool))))
def test_every_value_of_nvidia_smi_is_found_below_its_heading(sections):
    lines = ["GPU 00000000:1B:00.0"]
    for heading, values in sections.items():
        lines += [f"    {heading}", *(f"        {name:<30}: {value}" for name, value in values.items())]
    expected = {f"{heading}/{name}": value for heading, values in sections.items() for name, value in values.items()}
    assert nvidia_smi_query("\n".join(lines)) == {"0000:1b:00.0": expected}


TABLES = {
    parsers.all_reduce_points: ("# size count type redop root time algbw busbw #wrong", "{} 1 float sum -1 9 1 {} 0"),
    parsers.perftest_points: ("#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]", "{} 5 0 {} 1"),
    parsers.ucx_points: ("name,iterations,overall_bw", "{},5,{}"),
    parsers.nixlbench_points: ("Block Size (B)  Batch Size  B/W (GB/Sec)", "{} 1 {}"),
}


@pytest.mark.parametrize("parse", TABLES)
@given(st.dictionaries(st.integers(1, 1 << 33), st.integers(1, 9999)), damage())
def test_a_benchmarks_table_gives_its_rows_and_garbled_gives_only_numbers(parse, rows, garble):
    heading, row = TABLES[parse]
    output = "\n".join([heading, *(row.format(size, figure) for size, figure in rows.items())])
    assert [size for size, _ in parse(output)] == sorted(rows)
    assert all(size > 0 and 0 <= figure < float("inf") for size, figure in parse(garble(output)))
