"""What the next site would do to a node that was rolled back, or that lost a component."""

from __future__ import annotations

from ...module_utils._base.records import Json


def outlook(plan: Json) -> list[str]:
    changes = [
        f"{part['action']} {part['name']} {part['version'] or ''}".strip() + f" ({part['reason']})"
        for part in plan["components"]
        if part["action"] != "keep"
    ]
    changes += [f"remove {part['name']} (no variable asks for it)" for part in plan["removed"]]
    if changes:
        return ["the next site will change this again, unless you change the variables or the lock:", *changes]
    return [f"the next site keeps these components{', and brings their settings up to date' * plan['pending']}"]
