"""The variables that a recipe defines itself: how each kind is read, and how it adds to a profile's value."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ...module_utils._base.distributions import canonical_name
from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from ...module_utils._base.redaction import redact
from .._catalog.recipe import Recipe, validated
from . import spelling
from .locations import file_name

Reader = Callable[[str, Any], Any]
_CLAUSE = r"\s*(===?|~=|!=|[<>]=?)\s*[\w.*+!-]+\s*"
_REQUIREMENT = re.compile(rf"[A-Za-z0-9][\w.-]*\s*(\[[\w\s,.-]+\])?({_CLAUSE}(,{_CLAUSE})*)?\s*(;[^\n#]+)?", re.ASCII)


def option_reader(option: Json) -> Reader:
    """Without a `kind`, the default says what it takes."""
    word = partial(spelling.choice, choices=option["choices"]) if option["choices"] else spelling.token
    if option["kind"]:
        return _READERS[option["kind"]]
    if isinstance(option["default"], bool):
        return spelling.boolean
    if isinstance(option["default"], int):
        return spelling.count
    if isinstance(option["default"], list):
        return lambda name, value: [word(name, item) for item in spelling.tokens(name, value)]
    return word


def merge_options(recipe: Recipe, earlier: Json, later: Json) -> Json:
    """Some kinds add up. There a later item replaces an earlier one of the same name."""
    merged = {**earlier, **later}
    for name in earlier.keys() & later.keys() & recipe.options.keys():
        if key := _ITEM_KEYS.get(recipe.options[name]["kind"]):
            replaced = set(map(key, later[name]))
            merged[name] = [item for item in earlier[name] if key(item) not in replaced] + later[name]
    return merged


def items(value: Any) -> list[Any]:
    value = spelling.structure(value)
    return value if isinstance(value, list) else [value]


def _requirements(name: str, value: Any) -> list[str]:
    value = spelling.structure(value)
    # In text, a comma also stands inside a range, and between extras.
    listed = (
        value if isinstance(value, list) else re.split(r"[,\s]+(?=[A-Za-z])(?![^\[]*\])", spelling.text(name, value))
    )
    requirements = [spelling.text(name, item).rstrip(",") for item in listed if not spelling.is_empty(item)]
    for requirement in requirements:
        # The index would be asked for a project of that name, which anyone can publish.
        is_file = requirement.lower().endswith((".txt", ".toml", ".whl", ".zip", ".tar.gz"))
        if is_file or not _REQUIREMENT.fullmatch(requirement):
            raise RailyardError(
                f"{name} has '{redact(requirement)}'. Write it like numpy, ray[serve]==2.53.0 or 'numpy>=1.26,<2'. "
                "For a file, repository or directory, define a component with the builder pip in railyard_components."
            )
    return requirements


def _environment(name: str, value: Any) -> list[Json]:
    settings = []
    for variable, given in spelling.mapping(name, value).items():
        where = f"{name}.{variable}"
        entry = validated(
            {"value": {"type": "raw"}, "why": {}}, given if isinstance(given, dict) else {"value": given}, where
        )
        if isinstance(given, dict) and "value" not in map(str.lower, given):
            raise RailyardError(f"{where} needs a `value`. To unset the variable, give null.")
        if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII) or (variable == "PATH" and entry["value"] is None):
            raise RailyardError(f"{where} is not valid. Use letters, digits and underscores, and do not unset PATH.")
        if isinstance(entry["value"], (bool, float, list, dict)):
            raise RailyardError(f"{where} is {entry['value']}, which YAML did not read as text. Put it in quotes.")
        text = None if entry["value"] is None else str(entry["value"])
        settings.append({"name": variable, "value": text, "reason": entry["why"] or name})
    return settings


def _absolute(name: str, value: Any) -> str:
    path = spelling.text(name, value)
    if not path.startswith("/") or "\n" in path:
        raise RailyardError(f"{name} is '{path}'. Set it to an absolute path on the node.")
    return posixpath.normpath(path)


def _files(name: str, value: Any) -> list[Json]:
    files = []
    for item in items(value):
        raw = {"type": "raw"}
        given = validated({"src": {}, "content": raw, "dest": {"required": True}, "mode": raw}, item, name)
        if (given["src"] is None) == (given["content"] is None):
            raise RailyardError(f"{name} needs either `src` or `content` for {given['dest']}.")
        file = {"dest": _absolute(f"A dest of {name}", given["dest"]), "mode": _mode(name, given["mode"])}
        if given["src"] is None:
            if not isinstance(given["content"], str) or given["dest"].endswith("/"):
                raise RailyardError(
                    f"{name} cannot write {given['dest']}. Give the content as text, and a dest that names the file."
                )
            files.append({**file, "content": given["content"]})
        else:
            src = spelling.location(f"A src of {name}", given["src"])
            files.append({**file, "src": src, "name": file_name(src) if given["dest"].endswith("/") else None})
    return files


def _mode(name: str, value: Any) -> int | None:
    """YAML reads an unquoted 0755 as the number that is meant."""
    mode = int(value, 8) if isinstance(value, str) and re.fullmatch(r"0?[0-7]{3}", value) else value
    is_valid = isinstance(mode, int) and mode <= 0o777 and mode & 0o446 == 0o444
    # Written without their zero, these two are valid modes by accident.
    if value is not None and (not is_valid or value in (444, 500)):
        raise RailyardError(
            f"{name} has the mode {value}. Write one in quotes that all can read and not all can write, like "
            '"0755". Every user can read these files\' receipts, so copy secrets with ansible.builtin.copy.'
        )
    return mode


def _models(name: str, value: Any) -> list[Json]:
    value = spelling.structure(value)
    models: list[Json] = []
    for item in items(value) if isinstance(value, (list, Mapping)) else spelling.words(name, value):
        if not isinstance(item, Mapping):
            item = dict(zip(("name", "revision"), spelling.text(name, item).split("@", 1)))
        patterns = {"type": "list", "elements": "str", "default": []}
        spec: Json = {
            "name": {"required": True},
            "revision": {"default": "main"},
            "include": patterns,
            "exclude": patterns,
        }
        model = validated(spec, dict(item), name)
        written = f"{model['name']}@{model['revision']}"
        if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*@\w[\w./-]*", written, re.ASCII) or ".." in written:
            raise RailyardError(f"{name} has '{redact(written)}'. Write a model as owner/name@revision.")
        if model["name"] in [other["name"] for other in models]:
            raise RailyardError(f"{name} has {model['name']} twice. A stack holds one revision of a model.")
        models.append(model)
    return models


def _command(name: str, value: Any) -> list[str]:
    """Space at the ends of an argument is part of it."""
    words, listed = spelling.arguments(name, value), spelling.structure(value)
    return list(map(str, listed)) if isinstance(listed, list) else words


_READERS: dict[str, Reader] = {
    "requirements": _requirements,
    "names": lambda name, value: [spelling.token(name, word) for word in spelling.words(name, value)],
    "environment": _environment,
    "files": _files,
    "models": _models,
    "directory": _absolute,
    "command": _command,
}
_ITEM_KEYS: dict[str, Callable[[Any], Any]] = {
    "requirements": canonical_name,
    "names": str,
    "environment": lambda setting: setting["name"],
    "files": lambda file: (file["dest"], file.get("name")),
}
