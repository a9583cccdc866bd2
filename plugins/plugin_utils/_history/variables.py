"""The variables of rollback, remove and the collection of old generations."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json
from .._planner import spelling
from .._planner.options import Reader

KEPT_GENERATIONS = 5


def _generation(name: str, value: Any) -> int:
    word = str(value).strip().lower()
    if word == "previous":
        return -1
    if not re.fullmatch(r"-?0*[1-9]\d{0,17}", word, re.ASCII):
        raise RailyardError(f"{name} is '{value}'. Set it to a generation's number, or to -2 for two steps back.")
    return int(word)


def _kept(name: str, value: Any) -> int | str:
    word = str(value).strip().lower()
    if word != "all" and not re.fullmatch(r"0*[1-9]\d{0,17}", word, re.ASCII):
        raise RailyardError(f"{name} is '{value}'. Set it to a number of generations, 1 or more, or to all.")
    return word if word == "all" else int(word)


HISTORY: dict[str, Reader] = {
    "generation": _generation,
    "rollback_packages": spelling.boolean,
    "remove": spelling.words,
    "remove_in_use": spelling.boolean,
    "keep_generations": _kept,
    "collect_unseen": spelling.boolean,
}


def collection_options(history: Json) -> Json:
    """As the modules take them."""
    keep = history.get("keep_generations", KEPT_GENERATIONS)
    return {"keep": 0 if keep == "all" else keep, "unseen": history.get("collect_unseen", False)}
