"""A rollout in words: the batches before it, and what became of each node after it."""

from __future__ import annotations

from ...module_utils._base.records import FORMAT, Json
from ...module_utils._checks.finding import grouped, listed
from .member import Member
from .schedule import Batch

STOPPING = ("failed", "unchanged", "reboot due", "lost", "not ready")


def outcome_of(member: Member) -> str:
    if member.outcome:
        return member.outcome
    if member.stage in ("new", "planned", "staged"):
        is_due = member.pending or member.is_unfinished
        return "not ready" if member.error or member.stage == "new" else "not begun" if is_due else "up to date"
    return "lost"


def describe_schedule(members: list[Member], batches: list[Batch]) -> str:
    by_host = {member.host: member for member in members}
    count = sum(len(batch.hosts) for batch in batches)
    lines = [f"Rollout: {count} of {len(members)} nodes have something to do."]
    for batch in batches:
        for text, hosts in grouped((_intention(by_host[host]), host) for host in batch.hosts).items():
            lines.append(f"  {batch.name}: {', '.join(hosts)}: {text}")
    if series := [name for member in members for name in member.series]:
        lines.append(f"  --check asks no repository. Having the newest {listed(series)} already will cause no drain.")
    return "\n".join(lines)


def _intention(member: Member) -> str:
    if not member.pending:
        return f"to be verified{' and returned' if member.ours else ''}"
    if not member.disruption:
        return f"no drain: {listed(member.changes)}"
    why = "; ".join(member.disruption)
    if member.other:
        return f"drained by someone else, and stays so: {why}"
    return f"drained, because {why}" if member.scheduler != "none" else f"must run no jobs, because {why}"


def describe_end(members: list[Member], refusals: list[str]) -> str:
    is_stopped = bool(refusals) or any(outcome_of(member) in STOPPING for member in members)
    lines = ["The rollout has stopped." if is_stopped else "The rollout is complete."]
    lines += [f"  {listed(hosts)}: {text}" for text, hosts in grouped((_result(m), m.host) for m in members).items()]
    steps = [*refusals, *(step for step in map(_next_step, members) if step)]
    return "\n".join([*lines, *(f"Next: {step}" for step in dict.fromkeys(steps))])


def _result(member: Member) -> str:
    outcome = outcome_of(member)
    error = " ".join((member.error or "").split())
    text = {
        "upgraded": f"upgraded: {listed(member.changes)}." if member.pending else "verified.",
        "reboot due": f"changed, and waits for a reboot: {'; '.join(member.reboot_due)}.",
        "failed": f"failed. {error}",
        "unchanged": f"not changed. {error}",
        "not ready": f"not ready. {error or 'It is unreachable.'}",
        "lost": "became unreachable during its upgrade.",
        "not begun": "not begun.",
        "up to date": "up to date.",
    }[outcome]
    notes = [
        member.is_put_back and member.trial is None and "Its earlier libraries are back, and pass the checks.",
        member.is_put_back and member.trial is not None and "Its earlier libraries are back.",
        member.second_error and f"After that: {' '.join(member.second_error.split())}",
        member.scheduler_error and f"The scheduler could not be told: {member.scheduler_error}",
        member.ours and "It is left drained.",
        member.other and f"Someone else has drained it ({member.other}), and it stays so.",
        outcome == "failed" and member.trial and not (member.ours or member.other) and "NOTHING KEEPS JOBS OFF IT.",
        outcome == "up to date" and member.failing and f"It fails the checks {listed(member.failing)}.",
        outcome == "up to date" and member.reboot_due and "A reboot is due.",
    ]
    return " ".join([text, *(str(note) for note in notes if note)])


def _next_step(member: Member) -> str | None:
    outcome = outcome_of(member)
    if outcome == "reboot due":
        return "Run again with railyard_reboot: true, or reboot the nodes that wait and then run again."
    if outcome == "failed" and member.is_disturbed:
        return (
            "Mend the cause and run again. To give up, run railyard.gpu.rollback with --limit on the failed nodes, "
            "which also restores their system packages."
        )
    return "Mend the cause, and run again." if outcome in ("failed", "unchanged", "lost") else None


def document(member: Member, batches: list[Batch]) -> Json:
    return {
        "format": FORMAT,
        "host": member.host,
        "outcome": outcome_of(member),
        "batch": next((batch.name for batch in batches if member.host in batch.hosts), None),
        "changes": member.changes,
        "disruption": member.disruption,
        "error": member.error,
        "put_back": member.is_put_back,
        "drained": member.ours,
        "drained_by_another": member.other,
    }
