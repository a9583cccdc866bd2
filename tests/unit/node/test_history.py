"""Going back to an earlier generation."""

import subprocess

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.module_utils._history.switch import switch, switch_differences, way_back
from ansible_collections.railyard.gpu.plugins.module_utils._store import generations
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
