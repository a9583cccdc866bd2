"""What a write that failed, or was killed, leaves beside a file."""

import errno
import os
import subprocess

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import write_atomically


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "file", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


def test_only_this_files_drafts_of_ended_writers_are_cleared(tmp_path):
    with subprocess.Popen(["true"]) as ended:
        pass
    staying = {f".f[i]le.{os.getppid()}", ".f[i]le.swp", f".f[i]le.json.{ended.pid}", f".file.{ended.pid}"}
    for name in (*staying, f".f[i]le.{ended.pid}"):
        (tmp_path / name).touch()
    write_atomically(tmp_path / "f[i]le", "text")
    assert {path.name for path in tmp_path.iterdir()} == {"f[i]le", *staying}
