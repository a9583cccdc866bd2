"""The `when` of recipes, and the {placeholders} in their text."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.versions import satisfies

# Each is a set of words, tested with a word, a list of alternatives, or true for "not empty".
FACTS = (
    *("gpu", "gpu_model", "gpu_target", "nvlink", "nic", "rails", "arch", "family", "os", "secure_boot"),
    *("target", "stack", "system_changes", "wanted", "asked", "chosen"),
    *("origin", "feature", "without", "option", "term", "debug", "built_without"),
)
# These, and the names of components, are tested with a version range.
VERSIONS = ("version", "gcc", "python", "driver")
# Filled in later: the prefix depends on the key, and the others are the node's choice.
_DEFERRED = ("prefix", "destdir", "source", "builddir", "jobs", "interpreter")
_PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z][a-z0-9_]*)\}")
# One plan asks the same few questions thousands of times.
_satisfies = cache(satisfies)


def _matcher(patterns: Any) -> Callable[[str], object]:
    return _compiled(*map(str, patterns)) if isinstance(patterns, list) else _compiled(str(patterns))


@cache
def _compiled(*patterns: str) -> Callable[[str], object]:
    alternatives = [re.compile(fnmatch.translate(pattern)).match for pattern in patterns]
    if not any(set(pattern) & set("*?[") for pattern in patterns):
        return frozenset(patterns).__contains__
    return cache(lambda word: any(match(word) for match in alternatives))


@dataclass(frozen=True)
class Situation:
    facts: dict[str, set[str]] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    # An item of a list that names one of these is repeated for each of its values.
    lists: dict[str, list[str]] = field(default_factory=dict)

    def extend(
        self,
        facts: dict[str, set[str]] | None = None,
        versions: dict[str, str] | None = None,
        values: dict[str, str] | None = None,
        lists: dict[str, list[str]] | None = None,
    ) -> Situation:
        return Situation(
            {**self.facts, **facts} if facts else self.facts,
            {**self.versions, **versions} if versions else self.versions,
            {**self.values, **values} if values else self.values,
            {**self.lists, **lists} if lists else self.lists,
        )

    def holds(self, condition: Any) -> bool:
        """A mapping holds if all its tests do, and a list of mappings if one does. No unknown version is in range."""
        if isinstance(condition, bool):
            return condition
        if isinstance(condition, list):
            return any(map(self.holds, condition))
        return not condition or all(map(self._test, condition, condition.values()))

    def matching(self, fact: str, patterns: str | list[str]) -> list[str]:
        return sorted(filter(_matcher(patterns), self.facts.get(fact, ())))

    def choose(self, items: list[Any]) -> list[Any]:
        """Flatten a list whose items may be {when, then, else}, and fill in its placeholders."""
        chosen = []
        for item in items:
            if isinstance(item, dict) and "then" in item:
                branch = item["then"] if self.holds(item.get("when")) else item.get("else", [])
                words = self.choose(branch if isinstance(branch, list) else [branch])
                is_joined = "join" in item and words
                chosen += [self.fill(item.get("lead", "")) + item["join"].join(words)] if is_joined else words
            elif not isinstance(item, dict):
                chosen += self._repeat(str(item))
            elif self.holds(item.get("when")):
                chosen.append(
                    self.fill({key: value for key, value in item.items() if key != "when" and value not in (None, [])})
                )
        return chosen

    def choose_one(self, item: Any) -> Any:
        return next(iter(self.choose([item])), None) if item else None

    def _repeat(self, text: str) -> list[str]:
        name = next((name for name in _PLACEHOLDER.findall(text) if name in self.lists), None)
        return [self.extend(values={name: one}).fill(text) for one in self.lists[name]] if name else [self.fill(text)]

    def fill(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item) for item in value]
        return _PLACEHOLDER.sub(self._value, value) if isinstance(value, str) else value

    def _test(self, name: str, wanted: Any) -> bool:
        if name == "not":
            return not self.holds(wanted)
        if isinstance(wanted, bool):
            return wanted == (bool(self.facts.get(name)) if name in FACTS else name in self.versions)
        if name in FACTS:
            return any(map(_matcher(wanted), self.facts.get(name, ())))
        return _satisfies(self.versions.get(name, ""), str(wanted))

    def _value(self, match: re.Match[str]) -> str:
        if match[1] in self.values:
            return self.values[match[1]]
        if match[1] in _DEFERRED:
            return match[0]
        raise RailyardError(
            f"The recipe of {self.values.get('name')} uses {match[0]}, which has no value here. "
            f"List the component under `needs`, or use one of: {', '.join(sorted(self.values))}."
        )


def tested_names(data: Any, where: str) -> set[str]:
    """What the conditions anywhere in a recipe test."""
    if isinstance(data, list):
        return {name for item in data for name in tested_names(item, where)}
    if not isinstance(data, dict):
        return set()
    terms = data.get("terms")
    conditions = [data.get(key) for key in ("when", "auto", "private_libraries")]
    conditions += terms.values() if isinstance(terms, dict) else []
    return _names([c for c in conditions if c not in (None, True, False)], where) | tested_names(
        list(data.values()), where
    )


def _names(condition: Any, where: str) -> set[str]:
    if isinstance(condition, list):
        return {name for alternative in condition for name in _names(alternative, where)}
    if not isinstance(condition, dict):
        raise RailyardError(f"{where} has the condition '{condition}'. Write it as a mapping, like {{gpu: nvidia}}.")
    return condition.keys() - {"not"} | _names(condition.get("not", []), where)
