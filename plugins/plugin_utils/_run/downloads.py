"""Has a node download sources, with what a plan leaves out: credentials, the controller's files and the mirror."""

from __future__ import annotations

from urllib.parse import quote

from ...module_utils._base.records import Json
from ...module_utils._base.redaction import redact
from .._planner.network import job_network
from .._planner.settings import Settings
from .._planner.sources import address_with_credentials
from .action import RailyardAction


def download(action: RailyardAction, args: Json) -> Json:
    """`args` are options of the module download."""
    settings, sources = action.settings(), args.get("sources", [])
    addresses = {} if settings.offline else _addresses(sources, settings)
    # Ansible blanks a secret wherever it occurs, and an error has to name the file that a mirror lacks.
    secret = {key: url for key, url in addresses.items() if redact(url) != url}
    if plain := {key: url for key, url in addresses.items() if key not in secret}:
        args = {**args, "sources": [{**source, "address": plain.get(source["id"])} for source in sources]}
    for source in (source for source in sources if source.get("local")):
        copy = action.send(settings.local_file(source["local"])["copy"], source["id"])
        secret[source["id"]] = f"file://{quote(copy)}"
    mirror = {}
    if settings.offline:
        remote = [source for source in sources if not source.get("local")]
        if settings.offline.is_on_controller:
            absent = action.call("download", {**args, "list_only": True})["absent"]
            remote = [source for source in remote if source["id"] in absent]
        files = [file for source in remote for file in source["recorded"]["files"]]
        mirror = {"mirror": settings.offline.address(action, files)}
    network = job_network(settings.network)
    return action.follow("download", {"secret_urls": secret, **mirror, "network": network, **args})


def _addresses(sources: list[Json], settings: Settings) -> dict[str, str]:
    """Of the sources that are not taken from their `url` as it stands."""
    addresses = {source["id"]: address_with_credentials(source, settings) for source in sources if source.get("secret")}
    public = [source.get("url") for source in sources]
    return {key: url for key, url in addresses.items() if url and url not in public}
