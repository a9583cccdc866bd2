"""Sort keys that order packages' versions as dpkg and rpm do. The node may have neither's library."""

from __future__ import annotations

import re
from typing import Any


def package_order(family: str, version: str) -> tuple[Any, ...]:
    epoch, colon, rest = version.partition(":")
    epoch, rest = (epoch, rest) if colon and epoch.isdecimal() else ("0", version)
    upstream, dash, release = rest.rpartition("-")
    parts = (upstream, release) if dash else (rest, "")
    return (int(epoch), *map(_rpm_order if family == "rpm" else _dpkg_order, parts))


def _dpkg_order(text: str) -> list[tuple[list[int], int]]:
    """Text and numbers take turns. A tilde comes before the end, and letters before other characters."""
    runs = [
        ([*(-1 if c == "~" else ord(c) + 256 * (not c.isalpha()) for c in letters), 0], int(digits or 0))
        for letters, digits in re.findall(r"([^0-9]*)([0-9]*)", text)
        if letters or digits
    ]
    end = ([0], 0)
    return [*(runs or [end]), end]


def _rpm_order(text: str) -> list[tuple[int, int, str]]:
    """Separators do not count. The order is a tilde, the end, a caret, letters, numbers."""
    return [
        (4, int(word), "") if word.isdigit() else ({"~": 0, "^": 2}.get(word, 3), 0, word)
        for word in re.findall(r"[0-9]+|[A-Za-z]+|[~^]", text)
    ] + [(1, 0, "")]
