"""Moves built entries between the cache and a node."""

from __future__ import annotations

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils._base.records import Json, file_sha256
from ...module_utils._base.redaction import redact
from .._planner.network import for_packages, job_network
from .._run.action import ModuleFailure, RailyardAction
from . import records
from .cache import BuildCache, Copy
from .server import Server


def install(action: RailyardAction, prefix: str, entries: list[Json], copies: dict[str, Copy], network: Json) -> Json:
    """Each entry comes from its copy, if it has one. Returns the result of store_entry."""
    described, secret_urls = [], {}
    for entry in entries:
        copy = copies.get(entry["id"])
        archive = copy and _hand_over(action, copy)
        if copy and archive and archive != redact(archive):
            secret_urls[entry["id"]] = archive
        received = {"archive": redact(archive or ""), "archive_sha256": copy.record["sha256"]} if copy else {}
        described.append({**entry, **received})
    uses_server = any(isinstance(copy.place, Server) for copy in copies.values())
    route = {"secret_urls": secret_urls, "network": job_network(for_packages(network))} if uses_server else {}
    return action.follow("store_entry", {"prefix": prefix, "entries": described, **route})


def _hand_over(action: RailyardAction, copy: Copy) -> str | None:
    """Where the node finds the archive. None if it has just been deleted, which the node reports as any damage."""
    name = records.archive_file(copy.record)
    if isinstance(copy.place, Server):
        return copy.place.address(name)
    try:
        return action.send(copy.place.root / name, f"{copy.record['sha256']}.tar.gz")
    except (AnsibleError, OSError):
        if (copy.place.root / name).exists():
            raise
        return None


def collect(action: RailyardAction, prefix: str, entry: Json, cache: BuildCache) -> None:
    """The node has its entry, so nothing that goes wrong here fails it."""
    fetched = cache.scratch_file()
    try:
        archive = action.follow("store_entry", {"prefix": prefix, "export": entry["id"]})["archive"]
        action._connection.fetch_file(archive["path"], str(fetched))
        if (sha256 := file_sha256(fetched)) == archive["sha256"]:
            cache.publish(entry, fetched, sha256)
        else:
            action.say(f"{entry['id']} is not shared: it was damaged on its way to the controller")
    except AnsibleConnectionFailure:
        raise
    except (AnsibleError, ModuleFailure, OSError) as error:
        action.say(f"{entry['id']} is not shared: {error}")
    finally:
        fetched.unlink(missing_ok=True)
