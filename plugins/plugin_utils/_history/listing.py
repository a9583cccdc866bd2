"""A stack's generations, for people and for their scripts."""

from __future__ import annotations

from ...module_utils._base.records import Json

_NAMED = 6


def describe_stacks(survey: Json) -> Json:
    return {
        name: [
            {
                "number": generation["number"],
                "made": generation["made"],
                "current": generation["number"] == stack["current"],
                "components": versions(generation),
                "records_system": generation["sets"] is not None,
                "damage": generation["damage"],
            }
            for generation in stack["generations"]
        ]
        for name, stack in survey["stacks"].items()
    }


def versions(generation: Json) -> dict[str, str]:
    return {name: part["version"] for name, part in parts_of(generation).items()}


def parts_of(generation: Json | None) -> dict[str, Json]:
    content = generation and generation["content"]
    return {part["name"]: part for part in content["components"]} if content else {}


def numbered(stack: Json, number: int | None) -> Json | None:
    return next((generation for generation in stack["generations"] if generation["number"] == number), None)


def changes(before: Json | None, after: Json) -> list[str]:
    old, new = parts_of(before), parts_of(after)

    def change(name: str) -> str | None:
        if name not in old or name not in new:
            return f"{name} {new[name]['version']}".strip() if name in new else f"no {name}"
        if old[name]["version"] != new[name]["version"]:
            return f"{name} {old[name]['version']} -> {new[name]['version']}"
        return f"another build of {name}" if old[name]["home"] != new[name]["home"] else None

    return list(filter(None, map(change, {**new, **old})))


def render(survey: Json, name: str) -> str:
    """Each generation by how it differs from the one above it."""
    others = [other for other in survey["stacks"] if other != name]
    lines = [f"Other stacks: {', '.join(others)}"] * bool(others)
    if name not in survey["stacks"]:
        return "\n  ".join([f"the stack {name} has no generation", *lines])
    stack, before = survey["stacks"][name], None
    rows = [("", "NUMBER", "MADE", "WHAT CHANGED")]
    for generation in stack["generations"]:
        found = changes(before, generation) if generation["content"] else ["no record"]
        text = ", ".join(found[:_NAMED] or ["settings only"]) + f" and {len(found) - _NAMED} more" * (
            len(found) > _NAMED
        )
        text += " (damaged)" if generation["damage"] else " (libraries only)" * (generation["sets"] is None)
        mark = "*" * (generation["number"] == stack["current"])
        rows.append((mark, str(generation["number"]), generation["made"], text))
        before = generation if generation["content"] else before
    table = [f"{mark:1} {number:>6}  {made:20}  {text}" for mark, number, made, text in rows]
    return "\n  ".join([f"the generations of the stack {name}; * is current", *table, *lines])
