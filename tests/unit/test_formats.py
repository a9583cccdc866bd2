"""What a release has stored opens in every later one. Never change a sample: add one for a new format.

The samples describe made-up nodes, and their checksums are those of an empty file. A node's own records are tested in
node/test_history.py.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._checks.checks import run_checks
from ansible_collections.railyard.gpu.plugins.module_utils._probe.evidence import collect_evidence
from ansible_collections.railyard.gpu.plugins.module_utils._snapshot.replay import open_root
from ansible_collections.railyard.gpu.plugins.plugin_utils._benchmark.baseline import Baseline
from ansible_collections.railyard.gpu.plugins.plugin_utils._cache.cache import BuildCache
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.plan import probe_request
from support.planning import Planner, settings

SHUNT = {"builder": "make", "source": "https://files.example.com/shunt-1.4.0.tar.gz"}


def snapshot(samples):
    for name, content in json.loads((samples / "snapshot.json").read_text()).items():
        (path := samples / "snapshot" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content) if isinstance(content, str) else path.symlink_to(content["link"])
    reader, _ = open_root(str(samples / "snapshot"))
    findings = run_checks(collect_evidence(reader, probe_request(settings(), health=True)))
    assert {one["check"] for one in findings if one["status"] == "pass"} >= {"gpus_present", "rocm_driver"}


def baseline(samples):
    (entry,) = json.loads((samples / "baseline.json").read_text())["baselines"]
    assert Baseline(str(samples / "baseline.json"), "the variable", False).figure(entry) == 1.5


def locked_entry(samples):
    shunt = {**SHUNT, "sha256": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}
    variables = {"profile": "none", "hardware": "cpu", "components": {"shunt": shunt}}
    work = Planner("cpu", packages={}).plan(**variables, lock=str(samples / "railyard.lock")).work
    assert work["system"]["locked"]["make"]["version"] == "4.4-1"
    (entry,) = work["entries"]
    return entry


def cache(samples):
    """Its key must stay the same too."""
    entry, kept = (
        locked_entry(Path(__file__).with_name("samples")),
        BuildCache(settings(cache=str(samples / "cache")), samples),
    )
    assert kept.find(entry["id"]).record["size"] == 0
    assert kept.source(entry["source"]["id"])["files"] == entry["source"]["files"]


@pytest.fixture
def samples(tmp_path):
    return shutil.copytree(Path(__file__).with_name("samples"), tmp_path / "samples")


@pytest.mark.parametrize("read", [snapshot, baseline, locked_entry, cache])
def test_a_sample_opens(samples, read):
    read(samples)


@pytest.mark.parametrize("read", [snapshot, baseline, locked_entry, cache])
def test_a_newer_format_is_refused(samples, read):
    for path in filter(Path.is_file, samples.rglob("*")):
        path.write_text(re.sub(r'(format\\?"?: )1', r"\g<1>2", path.read_text()))
    with pytest.raises(RailyardError, match="A newer Railyard wrote it"):
        read(samples)
