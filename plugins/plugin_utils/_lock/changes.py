"""What a run of the playbook lock has changed, in a few lines."""

from __future__ import annotations

from ...module_utils._base.records import Json


def describe_changes(before: tuple[Json, Json], after: tuple[Json, Json], resolved: Json) -> list[str]:
    """`before` and `after` are the sections and the images."""
    lines = []
    for kind, section in after[0].items():
        if kind not in resolved:
            lines.append(f"{kind}: no node of this run resolved it, so it stays")
        elif kind not in before[0]:
            counts = ", ".join(f"{len(section[key])} {key}" for key in ("components", "downloads", "packages"))
            lines.append(f"{kind}: new, with {counts}")
        elif moves := _moves(before[0][kind], section):
            lines += [f"{kind}:", *(f"  {move}" for move in moves)]
    return lines + [f"{name} is {one['digest']}" for name, one in after[1].items() if before[1].get(name) != one]


def _moves(old: Json, new: Json) -> list[str]:
    def state(section: Json, name: str) -> str:
        locked = section["components"].get(name)
        return f"{locked.get('version', 'any version')} from {locked['origin']}" if locked else "absent"

    def changed(key: str) -> list[str]:
        return [name for name in sorted({*old[key], *new[key]}) if old[key].get(name) != new[key].get(name)]

    moved = [name for name in changed("components") if state(old, name) != state(new, name)]
    downloads = {**old["downloads"], **new["downloads"]}
    refetched = sorted({downloads[name]["component"] for name in changed("downloads")} - set(moved))
    return [
        *(f"{name}: {state(old, name)} -> {state(new, name)}" for name in moved),
        *(f"{name}: other downloads" for name in refetched),
        *([f"{len(packages)} system packages"] if (packages := changed("packages")) else []),
    ]
