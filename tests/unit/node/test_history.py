"""Going back to an earlier generation."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import write_record
from ansible_collections.railyard.gpu.plugins.module_utils._history.collection import Collector
from ansible_collections.railyard.gpu.plugins.module_utils._history.removal import remove_all
from ansible_collections.railyard.gpu.plugins.module_utils._history.survey import survey
from ansible_collections.railyard.gpu.plugins.module_utils._history.switch import switch, switch_differences, way_back
from ansible_collections.railyard.gpu.plugins.module_utils._history.system_record import complete_records
from ansible_collections.railyard.gpu.plugins.module_utils._store import generations
from ansible_collections.railyard.gpu.plugins.module_utils._store.history import read_generation, recorded_system
from ansible_collections.railyard.gpu.plugins.plugin_utils._history.rollback import plan_rollback
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.settings import read_settings
from support.generations import Prefix


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    return Prefix(tmp_path, monkeypatch)


def test_a_switch_moves_the_stack_the_default_module_and_the_loader(prefix):
    prefix.activate("low-1", node_wide=True)
    loader = generations.LOADER_FILE.read_text()
    prefix.activate("low-2", "side-1", node_wide=True)
    switch(prefix.job, prefix.layout, "default", 1, True)
    assert subprocess.check_output([prefix.layout.stack("default") / "run", "low"], text=True) == "low-1\n"
    assert "set ModulesVersion 1\n" in (prefix.layout.modulefiles / "railyard/default/.version").read_text()
    assert (generations.LOADER_FILE.read_text(), prefix.loader_updates) == (loader, 3)
    assert generations.differences(prefix.layout, "default", prefix.content("low-1", node_wide=True)) == []


def test_a_switch_that_is_killed_before_the_loader_knows_is_finished_by_the_next(prefix, monkeypatch):
    prefix.activate("low-1", node_wide=True)
    prefix.activate("low-2", node_wide=True)
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(generations, "update_loader", lambda job: 1 / 0)
        switch(prefix.job, prefix.layout, "default", 1, True)
    assert switch_differences(prefix.layout, "default", 1, True)
    switch(prefix.job, prefix.layout, "default", 1, True)
    assert (switch_differences(prefix.layout, "default", 1, True), prefix.loader_updates) == ([], 3)


@pytest.mark.parametrize(
    "path", ["store/low-1/bin/low", "receipts/store/low-1.json", "stacks/default/generations/1/env.sh"]
)
def test_a_generation_that_is_not_whole_is_refused(prefix, path):
    prefix.activate("low-1")
    prefix.activate("low-2")
    (prefix.layout.prefix / path).write_text("damaged")
    with pytest.raises(RailyardError, match="Generation 1 of the stack default is not whole"):
        switch(prefix.job, prefix.layout, "default", 1, False)
    assert prefix.current() == 2


def test_the_way_back_leaves_out_a_generation_that_was_rolled_back(prefix):
    for entry in ("low-1", "low-2", "low-3"):
        prefix.activate(entry)
    switch(prefix.job, prefix.layout, "default", 2, False)
    prefix.activate("low-4")
    assert (prefix.current(), way_back(prefix.layout, "default")) == (4, [2, 1])


@pytest.fixture
def released(prefix):
    """The records of a node that the first release provisioned twice. The files that they describe are left out."""
    layout = prefix.layout
    sample = Path(__file__).with_name("samples").joinpath("first_release.json").read_text()
    for name, record in json.loads(sample.replace("/opt/railyard", str(layout.prefix))).items():
        write_record(layout.prefix / name, {**record, "files": {}} if "files" in record else record)
    for receipt in layout.store_receipts.iterdir():
        (layout.store / receipt.stem).mkdir(parents=True)
    (layout.stack("default") / "current").symlink_to("generations/2")
    return prefix


def test_generations_of_the_first_release_roll_back_are_collected_and_are_removed(released):
    layout = released.layout
    work = plan_rollback("node", survey(layout, "default", False), read_settings({}))
    assert (work["generation"], work["sets"]) == (1, [])
    assert "generation 1 does not record its system packages" in work["lines"][1]
    switch(released.job, layout, "default", 1, True)
    kept = [part["entry"] for part in read_generation(layout.stack("default") / "current")["content"]["components"]]

    collector = Collector(layout)
    collector.remove(collector.old(1, True))
    assert (sorted(os.listdir(layout.store)), len(os.listdir(layout.downloads))) == (sorted(kept), 2)
    assert remove_all(released.job, layout, True) == os.listdir(layout.prefix) == []


@pytest.mark.parametrize(("version", "is_recorded"), [("1.0", True), ("2.0", False)])
def test_the_current_one_gains_its_system_sets_if_they_have_not_moved(released, version, is_recorded):
    receipt = {"spec": {"name": "low", "version": version}, "packages": {}, "held": {}}
    write_record(released.layout.system_receipts / "low@default.json", receipt)
    complete_records(released.layout)
    recorded = [recorded_system(released.layout.generation("default", number)) for number in (1, 2)]
    assert recorded == [None, {"low@default": receipt} if is_recorded else None]
