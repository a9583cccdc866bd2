"""The records of the cache, and their names below its root. A directory and a server hold the same tree."""

from __future__ import annotations

import contextlib
import re
from urllib.parse import quote

from ...module_utils._base.records import Json, fingerprint, parse_record

MOST_RECORD_BYTES = 4 << 20


class DamageError(Exception):
    """Says what is wrong with something in the cache."""


def entry_folder(entry_id: str) -> str:
    return f"entries/{_file_name(entry_id)}"


def entry_record(entry_id: str) -> str:
    return f"{entry_folder(entry_id)}/entry.json"


def archive_file(record: Json) -> str:
    return f"{entry_folder(record['id'])}/{record['sha256']}.tar.gz"


def source_record(source_id: str) -> str:
    return f"sources/{_file_name(source_id)}.json"


def _file_name(identity: str) -> str:
    """The version in an id can be a node's answer."""
    return quote(identity, safe="+").lstrip(".")


def parse_entry(content: bytes, entry_id: str, where: str) -> Json:
    record = _parse(content, where, "id", "sha256", "size", "run")
    if record["id"] != entry_id or not re.fullmatch(r"[0-9a-f]{64}", str(record["sha256"])):
        raise DamageError("its record is damaged")
    return record


def describe_source(source: Json) -> Json:
    """No archive vouches for a source's record, so it carries a hash of its own."""
    return {"source": source, "check": fingerprint(source)}


def parse_source(content: bytes, source_id: str, where: str) -> Json:
    record = _parse(content, where, "source", "check")
    source = record["source"]
    if record["check"] != fingerprint(source) or not isinstance(source, dict) or source.get("id") != source_id:
        raise DamageError("its record is damaged")
    return source


def _parse(content: bytes, where: str, *required: str) -> Json:
    with contextlib.suppress(RecursionError):
        text = content.decode("utf-8", "replace")
        if len(content) <= MOST_RECORD_BYTES and (record := parse_record(text, where, *required)):
            return record
    raise DamageError("its record is damaged")
