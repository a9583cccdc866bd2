"""Whether a build is left to the hosts of railyard_build_host, and why not."""

from __future__ import annotations

from ...module_utils._base.records import Json
from .._run.build_board import BuildBoard


class BuildHosts:
    def __init__(self, names: list[str], host: str, task_vars: Json, board: BuildBoard) -> None:
        groups = task_vars["groups"] if names else {}
        self._hosts = list(dict.fromkeys(str(member) for name in names for member in groups.get(name) or [name]))
        self._vars, self._board = task_vars, board
        self.excludes_this_host = bool(self._hosts) and host not in self._hosts

    def responsible_for(self, key: str) -> str | None:
        """The build host that will get to this key, and how far it is. In the first round it may not have begun."""
        for host in self._hosts if self.excludes_this_host else []:
            if host in self._vars["ansible_play_batch"] and not self._board.has_failed(host):
                remaining = self._board.remaining_of(host)
                if key in remaining or (not remaining and self._board.is_first_round):
                    return f"{host} {len(remaining)}"
        return None

    def excuses(self) -> str:
        return ", and ".join(f"the build host {host} {self._excuse(host)}" for host in self._hosts)

    def _excuse(self, host: str) -> str:
        if host not in self._vars["ansible_play_hosts_all"]:
            return "is not in this run"
        if host not in self._vars["ansible_play_hosts"] or self._board.has_failed(host):
            return "has failed"
        return "does not need it" if host in self._vars["ansible_play_batch"] else "is in another batch"
