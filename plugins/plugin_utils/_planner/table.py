"""A plan as a short table for people."""

from __future__ import annotations

import textwrap
from collections import Counter

from ...module_utils._base.records import Json

_DRIFT_SHOWN = 5


def render(plan: Json) -> str:
    """The text does not name the host, so that equal plans are equal texts."""
    rows = [("COMPONENT", "VERSION", "ORIGIN", "ACTION", "REASON")]
    rows += [
        (c["name"], c["version"] or "unresolved", c["origin"], c["action"], c["reason"]) for c in plan["components"]
    ]
    rows += [(c["name"], c["version"], c["origin"], "remove", "no longer in the stack") for c in plan["removed"]]
    rows += [(c["name"], "-", "-", "leave out", c["reason"]) for c in plan["left_out"]]
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    lines = ["  ".join([*(cell.ljust(width) for cell, width in zip(row, widths)), row[4]]) for row in rows]
    for name, drift in [*((c["name"], c["drift"]) for c in plan["components"]), ("the stack", plan["drift"])]:
        lines += [f"Drift in {name}: {line}" for line in drift[:_DRIFT_SHOWN]]
        if len(drift) > _DRIFT_SHOWN:
            lines.append(f"Drift in {name}: {len(drift) - _DRIFT_SHOWN} more, listed in the plan's JSON file")
    lines += [f"{c['name']} is at the commit {c['commit']}" for c in plan["components"] if c["commit"]]
    for setting in plan["environment"]:
        assignment = (
            f"Unsets {setting['name']}" if setting["value"] is None else f"Sets {setting['name']}={setting['value']}"
        )
        lines.append(f"{assignment}: {setting['reason']}")
    if plan["packages"]:
        lines.append(f"Packages to install: {' '.join(plan['packages'])}")
    return _framed(plan, lines)


def render_converged(plan: Json) -> str:
    """A run with nothing to do should fit on one screen. The playbook plan still shows the table."""
    components = ", ".join(f"{c['name']} {c['version'] or ''}".strip() for c in plan["components"])
    return _framed(plan, textwrap.wrap(f"Up to date: {components or 'no component'}", 116))


def closing(plan: Json, prefix: str, is_reboot_due: bool) -> list[str]:
    """What a run that applied this plan has changed, and what its user must do next."""
    changes = [
        f"{c['action']} {c['name']} {c['version'] or ''}".strip() for c in plan["components"] if c["action"] != "keep"
    ]
    changes += [f"remove {c['name']}" for c in plan["removed"]]
    lines = [f"Changed: {', '.join(changes) or 'the files of the stack'}" if plan["pending"] else "Changed: nothing"]
    if is_reboot_due:
        lines.append("Next: reboot the node and run again, or run with railyard_reboot: true.")
    elif changes and plan["components"]:
        lines.append(f"Next: to use it in a shell that is open, run: . {prefix}/stacks/{plan['stack']}/env.sh")
    return lines


def _framed(plan: Json, lines: list[str]) -> str:
    lines = [*lines, *(f"A reboot is due: {reason}" for reason in plan["reboot"])]
    lines += [f"Warning: {warning}" for warning in plan["warnings"]]
    return _heading(plan) + "".join(f"\n  {line}" for line in lines)


def _heading(plan: Json) -> str:
    gpus = Counter(f"{gpu['model']} ({gpu['arch'] or 'unknown'})" for gpu in plan["hardware"]["gpus"])
    nics = Counter(nic["kind"] for nic in plan["hardware"]["nics"])
    devices = [f"{count} x {name}" for name, count in (gpus + nics).items()] or ["no GPU"]
    return f"{plan['platform'].replace(':', ' ')} {plan['target']}, {', '.join(devices)}, profile {plan['profile']}"
