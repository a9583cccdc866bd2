"""Turns values as people and inventories write them into one form. Each function takes the variable's name."""

from __future__ import annotations

import difflib
import json
import os
import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

import yaml

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from ...module_utils._base.redaction import redact
from ...module_utils._base.references import parse_reference
from ...module_utils._base.versions import in_series

_TRUE, _FALSE = ("true", "yes", "on", "y", "1"), ("false", "no", "off", "n", "0")


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def suggestion(word: str, known: Iterable[str]) -> str:
    by_spelling = {_fold(name): name for name in known}
    close = difflib.get_close_matches(_fold(word), by_spelling, 1)
    return f" Did you mean {by_spelling[close[0]]}?" if close else ""


def lower_keys(values: Mapping[str, Any]) -> Json:
    """Ansible takes two spellings for two variables, so its precedence cannot choose between them."""
    folded: Json = {}
    for name in values:
        first = next(other for other in values if other.lower() == name.lower()) if name.lower() in folded else name
        if values[first] != values[name]:
            raise RailyardError(f"{first} and {name} are one variable, and have different values. Remove one.")
        folded[name.lower()] = values[name]
    return folded


def text(name: str, value: Any) -> str:
    if isinstance(value, (list, Mapping, bool)):
        raise RailyardError(f"{name} is {redact(json.dumps(value, default=str))}, but must be text. Put it in quotes.")
    return str(value).strip()


def boolean(name: str, value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in _TRUE + _FALSE:
        raise RailyardError(f"{name} is '{value}'. Set it to true or false.")
    return word in _TRUE


def count(name: str, value: Any) -> int:
    if not str(value).strip().isdecimal():
        raise RailyardError(f"{name} is '{value}'. Set it to a whole number.")
    return int(value)


def choice(name: str, value: Any, choices: Iterable[str]) -> str:
    # YAML reads an unquoted off as false.
    word = "off" if value is False else text(name, value)
    by_spelling = {_fold(known): known for known in choices}
    if _fold(word) not in by_spelling:
        known = list(by_spelling.values())
        listed = f"Set it to one of: {', '.join(known)}." if known else "It takes no value here: remove it."
        raise RailyardError(f"{name} is '{word}', which is unknown.{suggestion(word, known)} {listed}")
    return by_spelling[_fold(word)]


def _fold(word: str) -> str:
    return word.lower().replace("-", "_")


def structure(value: Any) -> Any:
    """`-e name=[...]` and INI group variables deliver lists and mappings as text."""
    if isinstance(value, str) and value.strip().startswith(("[", "{")):
        try:
            return yaml.safe_load(str(value))
        except yaml.YAMLError:
            return value
    return value


def words(name: str, value: Any) -> list[str]:
    value = structure(value)
    items = value if isinstance(value, list) else re.split(r"[,;\s]+", text(name, value))
    return [text(name, item) for item in items if not is_empty(item)]


def names(name: str, value: Any) -> list[str]:
    return [_fold(word) for word in words(name, value)]


def tokens(name: str, value: Any) -> list[str]:
    """In text, a comma separates only where no = shows that it belongs to a value, as in pci=realloc,bfsort."""
    value = structure(value)
    return text(name, value).split() if isinstance(value, str) and "=" in value else words(name, value)


def token(name: str, value: Any) -> str:
    """A word that goes into a file which has no quoting, or which a shell reads."""
    word = text(name, value)
    if not re.fullmatch(r"\w[\w.,:=+/@-]*", word, re.ASCII):
        raise RailyardError(f"{name} has '{word}'. Use only letters, digits and .,:=+/@_- in each of its words.")
    return word


def arguments(name: str, value: Any) -> list[str]:
    """Text is split as a shell would, because commas are ordinary in compiler flags."""
    value = structure(value)
    try:
        return [text(name, item) for item in value] if isinstance(value, list) else shlex.split(text(name, value))
    except ValueError as error:
        raise RailyardError(f"{name} cannot be split into arguments: {error}. Write it as a list.") from error


def mapping(name: str, value: Any) -> Json:
    value = structure(value)
    if not isinstance(value, Mapping):
        raise RailyardError(f"{name} must be a mapping. docs/variables.md has an example.")
    return dict(json.loads(json.dumps(value, default=str)))


def version(name: str, value: Any, known: list[str]) -> str:
    written = text(name, value)
    if isinstance(value, float) and re.fullmatch(r"\d+\.[1-9]", written):
        as_read, longer = (any(in_series(release, guess) for release in known) for guess in (written, written + "0"))
        if longer or not as_read:
            raise RailyardError(
                f"{name} is the number {written}, and YAML reads an unquoted {written}0 as that too. "
                f'Put the version in quotes: {name}: "{written}0" or "{written}".'
            )
    match = re.fullmatch(r"[vV]?(\d+(?:\.\d+)*)(?:-\d|([.+_-]?[a-zA-Z][\w.+-]*))?", written, re.ASCII)
    if not match:
        example = known[0] if known else "1.2.3"
        raise RailyardError(f"{name} is '{written}', which is no version. Write it like \"{example}\", or remove it.")
    return match[1] + (match[2] or "")


def checksum(name: str, value: Any) -> str:
    digest = text(name, value).lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise RailyardError(f"{name} is not a SHA-256. Set it to the 64 hexadecimal digits that sha256sum prints.")
    return digest


def url(name: str, value: Any) -> str:
    address = text(name, value)
    if not re.fullmatch(r"(https?://[^/\s]+|file://)(/\S*)?", address, re.I) or not _parses(address):
        raise RailyardError(
            f"{name} is '{redact(address)}'. Set it to an https://, http:// or file:// URL that the node can read, "
            "with %20 for a space."
        )
    return address


def location(name: str, value: Any) -> str:
    """A URL, a git URL with its ref, a path on the controller, or a directory of an image."""
    written = text(name, value)
    if written.startswith("docker://"):
        reference, _, path = written.partition("#")
        if not path.startswith("/"):
            raise RailyardError(f"{name} names no directory of the image. Write it like docker://image:tag#/opt/ucx.")
        return f"docker://{image(name, reference)}#{directory(f'The directory in {name}', path)}"
    if written.lower().startswith("git+"):
        return _git_url(name, "git+" + written[4:])
    if re.match(r"[\w.-]+@[\w.-]+:", written) or re.match(r"(git|ssh)://|https?://\S+\.git(@\S+)?$", written):
        return _git_url(name, written)
    return url(name, written) if "://" in written else os.path.abspath(os.path.expanduser(written))


def _git_url(name: str, address: str) -> str:
    if not re.fullmatch(r"git\+((https?|ssh)://[^/\s]+|file://)/[^@\s?#]+@\w[^\s?#~^:*\[\\]*", address):
        raise RailyardError(
            f"{name} is '{redact(address)}'. Write a repository as git+https://host/path@ref, or with ssh:// or "
            "file://, where the ref is a tag, a branch or a commit."
        )
    return address


def image(name: str, value: Any) -> str:
    reference = text(name, value).removeprefix("docker://")
    if not parse_reference(reference):
        raise RailyardError(
            f"{name} is no image's name. Write it like registry.example.com/team/name:tag, with the path in lower "
            "case and no password."
        )
    return reference


def base_url(name: str, value: Any) -> str:
    address = url(name, value)
    if "?" in address:
        raise RailyardError(
            f"{name} has a query, so no path can be added to it. Give credentials as in https://user:token@host/path."
        )
    return address


def _parses(address: str) -> bool:
    try:
        return urlsplit(address).port != 0
    except ValueError:
        return False


def directory(name: str, value: Any) -> str:
    """A directory that goes into Makefiles, linker flags and search paths, none of which can quote."""
    path = text(name, value)
    if not re.fullmatch(r"(~[\w.-]*)?(/[\w.@+-]+/*)+", path, re.ASCII):
        raise RailyardError(
            f"{name} is '{path}'. Set it to an absolute path of letters, digits and ._@+- only: "
            "build systems break on other characters."
        )
    return posixpath.normpath(path)


def label(name: str, value: Any) -> str:
    word = text(name, value)
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", word, re.ASCII):
        raise RailyardError(f"{name} is '{word}'. Use only letters, digits and ._- in it.")
    return word


def gpu_targets(name: str, value: Any) -> list[str]:
    return [gpu_target(name, word) for word in words(name, value)]


def gpu_target(name: str, value: Any) -> str:
    word = text(name, value).lower()
    if match := re.fullmatch(r"(?:sm_?|compute_)?(\d\d?)\.?(\d[af]?)", word):
        return f"sm_{match[1]}{match[2]}"
    if not re.fullmatch(r"gfx[0-9a-f]{3,4}", word):
        raise RailyardError(f"{name} has '{word}', which is no GPU target. Write it like sm_90, 9.0 or gfx942.")
    return word
