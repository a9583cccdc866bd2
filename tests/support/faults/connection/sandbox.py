"""Reaches a sandbox, whose directory is the host's address. It reports a drop as SSH does."""

import json
import subprocess
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: sandbox
short_description: Run tasks in a sandbox of the fault suite
description: [Runs each command through nsenter.]
options:
  directory:
    description: The sandbox's directory.
    vars: [{name: ansible_host}]
"""


class Connection(ConnectionBase):
    transport = "sandbox"
    has_pipelining = True
    always_pipeline_modules = True

    def _connect(self):
        return self

    def close(self):
        pass

    def exec_command(self, cmd, in_data=None, sudoable=True):
        directory = Path(self.get_option("directory"))
        enter = json.loads((directory / "enter").read_text())
        done = subprocess.run([*enter, "sh", "-c", cmd], input=in_data or b"", capture_output=True)
        if (dropped := directory / "control" / "dropped").exists():
            dropped.unlink()
            raise AnsibleConnectionFailure("The connection was closed by the node.")
        return done.returncode, done.stdout, done.stderr

    def put_file(self, in_path, out_path):
        self._copy(f"cat >'{out_path}'", Path(in_path).read_bytes())

    def fetch_file(self, in_path, out_path):
        Path(out_path).write_bytes(self._copy(f"cat '{in_path}'"))

    def _copy(self, command, content=None):
        status, output, errors = self.exec_command(command, content)
        if status:
            raise AnsibleError(errors.decode())
        return output
