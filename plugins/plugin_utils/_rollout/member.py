"""One host of a rollout: what it has to do, how that went, and what becomes of it."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils._base.records import Json

_REASON_LENGTH = 240


@dataclass
class Member:
    host: str
    batch: str = ""
    canary: list[str] = field(default_factory=list)
    scheduler: str | None = None
    place: list[str | None] = field(default_factory=list)  # tells its node from all others, over all schedulers
    stack: Json = field(default_factory=dict)  # its prefix and name
    # From the plan.
    pending: bool = False
    changes: list[str] = field(default_factory=list)
    disruption: list[str] = field(default_factory=list)
    series: list[str] = field(default_factory=list)  # whose newest version no repository was asked for
    reboot_due: list[str] = field(default_factory=list)
    failing: list[str] = field(default_factory=list)
    # From the scheduler: the reasons of our drain, and of someone else's.
    ours: str | None = None
    other: str | None = None
    # From the node, while an upgrade has changed it and it has not passed its checks.
    trial: Json | None = None
    # What this run has done.
    stage: str = "new"  # then planned, staged, draining, changing and verified
    error: str | None = None
    is_put_back: bool = False
    second_error: str | None = None  # met while it was put back and checked again
    scheduler_error: str | None = None
    outcome: str | None = None

    @property
    def is_unfinished(self) -> bool:
        """Whether an earlier run left it so."""
        return bool(self.ours or self.trial)

    @property
    def is_disturbed(self) -> bool:
        """Whether it has been, or may have been, changed in a way that putting its libraries back does not undo."""
        return bool(self.trial and self.trial["disruptive"])

    @property
    def waits_for_reboot(self) -> bool:
        return bool(self.reboot_due and (self.ours or self.is_disturbed))

    @property
    def may_stay_in_service(self) -> bool:
        """After a failure: only its libraries changed, under its jobs, so it is checked again with the old ones."""
        return self.stage == "changing" and not self.ours and not self.is_disturbed

    def fate(self) -> tuple[str, str, str]:
        """Its outcome, and the state and the reason for the scheduler, once all on the node is done."""
        if not self.error:
            if self.waits_for_reboot:
                return "reboot due", "left", _short(f"a reboot is due: {'; '.join(self.reboot_due)}")
            return "upgraded", "seen", ""
        # Without the lease, the drain and the trial may be those of another run which is at work.
        if self.stage in ("planned", "staged") or (self.stage == "draining" and self.second_error):
            return "unchanged", "seen", ""
        if self.trial or self.stage == "verified":
            return "failed", "left", _short(f"upgrade failed: {self.error}")
        return ("failed", "seen", "") if self.stage == "changing" else ("unchanged", "released", "")


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _REASON_LENGTH else f"{line[: _REASON_LENGTH - 3]}..."
