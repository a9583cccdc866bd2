"""Who is upgraded when. A pure function of the members."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._checks.finding import grouped, listed
from .member import Member
from .variables import batch_size

UNFINISHED, CANARY = "left unfinished", "canary"


@dataclass(frozen=True)
class Batch:
    name: str
    hosts: list[str]


def refusals(members: list[Member]) -> list[str]:
    """Why no node may be changed. A host that failed, or that never reported, is one reason."""
    if absent := [member.host for member in members if member.error or member.stage == "new"]:
        return [f"{listed(absent)} could not be made ready. Mend that, or leave such nodes out with --limit."]
    found = []
    for name in ("batch", "canary"):
        values = grouped((str(getattr(member, name)), member.host) for member in members)
        if len(values) > 1:
            some = [hosts[0] for hosts in values.values()]
            found.append(f"railyard_{name} differs between {listed(some)}. Set it once, for the group gpu_nodes.")
    places = grouped((tuple(member.place), member.host) for member in members if member.place)
    found += [
        f"{listed(hosts)} are all the scheduler's node {place[-1]}. Set railyard_scheduler_node for each host."
        for place, hosts in places.items()
        if len(hosts) > 1
    ]
    if unprotected := [member for member in members if member.disruption and member.scheduler is None]:
        found.append(without_scheduler(listed(member.host for member in unprotected), unprotected[0].disruption))
    return found


def without_scheduler(hosts: str, disruption: list[str]) -> str:
    return (
        f"Jobs on {hosts} would be disturbed ({'; '.join(disruption)}), and railyard_scheduler is not set. "
        "Set it to slurm or kubernetes, or to none if you keep jobs off the nodes yourself."
    )


def schedule(members: list[Member]) -> list[Batch]:
    """Nodes with nothing to do take no place in a batch. Otherwise the order is the inventory's."""
    if not members:
        return []
    # These only need their checks. One that fails them would stop the rollout anyway, so they come first.
    unverified = [member.host for member in members if member.is_unfinished and not member.pending]
    working = sorted((member for member in members if member.pending), key=lambda member: not member.is_unfinished)
    canaries = [member.host for member in working if member.host in member.canary]
    if working and not canaries:
        # A canary should try the riskiest change, and on a node that is not known to be faulty.
        canaries = [
            min(working, key=lambda m: (not m.is_unfinished, not m.disruption, bool(m.other or m.failing))).host
        ]
    rest = [member.host for member in working if member.host not in canaries]
    size = batch_size(members[0].batch, len(members))
    batches = [Batch(f"batch {n}", rest[i : i + size]) for n, i in enumerate(range(0, len(rest), size), 1)]
    return [batch for batch in (Batch(UNFINISHED, unverified), Batch(CANARY, canaries), *batches) if batch.hosts]
