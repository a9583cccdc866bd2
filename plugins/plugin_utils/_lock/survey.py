"""Where the hosts of a run agree on who resolves for each kind of node, and hand in the results."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path

from ...module_utils._base.records import Json, fingerprint, write_atomically
from .._planner.locked import kind_of
from .._planner.plan import Plan
from .._run import play_run
from .lock_file import Lock


class Survey:
    def __init__(self, lock: Lock, host: str) -> None:
        self._directory, self._host = play_run.shared_directory("locks", fingerprint(lock.path)), host

    def _entry(self, host: str) -> Path:
        return self._directory / f"host-{fingerprint(host)}.json"

    @property
    def own(self) -> Json:
        return dict(json.loads(self._entry(self._host).read_bytes()))

    def enter(self, plan: Plan, become: bool) -> None:
        work = {key: plan.work[key] for key in ("prefix", "install_python", "system_changes")}
        locked = plan.settings.locked_packages if work["install_python"] else {}
        entry = {
            "kind": kind_of(plan.node, plan.settings),
            "versions": fingerprint(
                [[one["name"], one["version"], one["origin"]] for one in plan.document["components"]]
            ),
            "is_provisioned": bool(plan.node.state["generation"]),
            "is_converged": not plan.work["pending"],
            "work": {
                **work,
                "system": {"locked": locked},
                "become": become,
            },
        }
        write_atomically(self._entry(self._host), json.dumps(entry))

    def choose(self, hosts: list[str]) -> tuple[str, list[str]]:
        """The host that resolves for this one's kind, and the provisioned hosts that plan other versions.

        What most of the provisioned nodes have counts. Among those, a converged one knows most.
        """
        kind, path = self.own["kind"], self._directory / f"choice-{fingerprint(self.own['kind'])}.json"
        if not path.exists():
            entries = {host: json.loads(self._entry(host).read_bytes()) for host in hosts if self._entry(host).exists()}
            alike = {host: entry for host, entry in entries.items() if entry["kind"] == kind}
            voters = {host: entry for host, entry in alike.items() if entry["is_provisioned"]} or alike
            votes = Counter(entry["versions"] for entry in voters.values())
            chosen = max(voters, key=lambda host: (votes[voters[host]["versions"]], voters[host]["is_converged"]))
            others = [host for host, entry in voters.items() if entry["versions"] != voters[chosen]["versions"]]
            play_run.claim(path, json.dumps([chosen, others]))
        chosen, others = json.loads(path.read_bytes())
        return chosen, others

    def deliver(self, section: Json, images: Json) -> None:
        kind = self.own["kind"]
        write_atomically(self._directory / f"section-{fingerprint(kind)}.json", json.dumps([kind, section, images]))

    def delivered(self) -> tuple[Json, Json]:
        """The sections by their kinds, and all their images."""
        rows = [json.loads(path.read_bytes()) for path in sorted(self._directory.glob("section-*.json"))]
        return {kind: section for kind, section, _ in rows}, {k: v for *_, images in rows for k, v in images.items()}

    def is_first_to(self, step: str) -> bool:
        return play_run.claim(self._directory / step, self._host) == self._host
