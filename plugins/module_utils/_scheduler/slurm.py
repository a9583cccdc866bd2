"""Drains a node through scontrol. The drain is ours while its reason starts with our mark."""

from __future__ import annotations

import os
import re

from .._base.errors import RailyardError
from .scheduler import ClientError, Scheduler, Standing

MARK = "railyard: "
# Slurm keeps a reason after a resume, and would show it again under the next person's drain.
_UNMARKED = "returned by Railyard"
# slurmctld appends its own remarks to a reason. These are what a reboot causes.
_APPENDED = " : "
_OF_A_REBOOT = re.compile(r"not responding|node unexpectedly rebooted|reboot (asap|issued|requested|complete)", re.I)
_OUT_OF_SERVICE = {"DRAIN", "DOWN", "FAIL"}
_AT_WORK = {"ALLOCATED", "MIXED", "COMPLETING"}
_REBOOTING = {"REBOOT", "REBOOT_REQUESTED", "REBOOT_ISSUED"}


def parse_node(text: str) -> tuple[set[str], str]:
    """The state with its flags, and the reason, from `scontrol show node`."""
    state, reason = re.search(r"(?m)^ {3}State=(\S+)", text), re.search(r"(?m)^ {3}Reason=(.*(?:\n {10}.*)*)", text)
    if not state:
        raise RailyardError(f"scontrol shows no state for the node: {text.strip()[:200]}")
    # Before 21.08, a star stood for NOT_RESPONDING.
    flags = set(re.findall(r"[A-Z_]+", state[1].replace("*", "+NOT_RESPONDING")))
    unsigned = re.sub(r" \[[^\[\]\n]*@[^\[\]\n]*\]$", "", reason[1], count=1, flags=re.M) if reason else ""
    return flags, " ".join(unsigned.split())


def standing(flags: set[str], reason: str, jobs: list[str]) -> Standing:
    own, *remarks = reason.split(_APPENDED)
    is_ours = "DRAIN" in flags and own.startswith(MARK) and all(map(_OF_A_REBOOT.fullmatch, remarks))
    # The state counts too, because PrivateData can hide the jobs.
    busy = jobs or [f"jobs (the node is {state.lower()})" for state in sorted(flags & _AT_WORK)[:1]]
    rebooting = "the reboot that scontrol was asked for" if flags & _REBOOTING else None
    unready = [
        *([f"{rebooting} has not ended"] if rebooting else []),
        *(["slurmd does not respond"] if "NOT_RESPONDING" in flags else []),
        *(["slurmd reports less than slurm.conf gives the node"] if "INVALID_REG" in flags else []),
    ]
    return Standing(
        ours=own.removeprefix(MARK) if is_ours else None,
        other=(reason or "no reason given") if flags & _OUT_OF_SERVICE and not is_ours else None,
        busy=[*busy, *filter(None, [rebooting])],
        unready=" and ".join(unready) or None,
    )


class Slurm(Scheduler):
    def look(self) -> Standing:
        node = self._node()
        # With no --states it lists all that hold the node: running, suspended and completing.
        jobs = self._run("squeue", "--all", "--noheader", f"--nodelist={self.node}", "--format=job %i (%T)")
        return standing(*node, [line.strip().lower() for line in jobs.splitlines() if line.strip()])

    def close(self, reason: str) -> None:
        # A node has one reason, and a second drain would overwrite the first.
        reason = " ".join(reason.replace('"', "'").split()).replace(_APPENDED, ": ")
        now = standing(*self._node(), [])
        if now.other is None and now.ours != reason:
            self._update("DRAIN", MARK + reason)

    def open(self, is_upgraded: bool) -> None:
        flags, reason = self._node()
        if standing(flags, reason, []).ours is not None:
            # Only RESUME also ends the DOWN that a long reboot leaves.
            self._update("RESUME" if is_upgraded else "UNDRAIN", _UNMARKED)

    def _node(self) -> tuple[set[str], str]:
        try:
            return parse_node(self._run("scontrol", "--all", "show", "node", self.node))
        except ClientError as error:
            if f"Node {self.node} not found" in str(error):
                raise self.unknown_node("Slurm") from error
            raise

    def _update(self, state: str, reason: str) -> None:
        self._run("scontrol", "update", f"NodeName={self.node}", f"State={state}", f"Reason={reason}")

    def _run(self, *argv: str) -> str:
        # A user's defaults for these programs would hide jobs, or change the format.
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCONTROL_"))}
        if self.params["slurm_conf"]:
            environment["SLURM_CONF"] = self.params["slurm_conf"]
        return self.client(list(argv), environment)
