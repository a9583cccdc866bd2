"""Brings images from registries, and delivers ours."""

from __future__ import annotations

import base64
import json
import os
import subprocess
import tempfile
from pathlib import Path

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json, fingerprint, write_atomically
from ...module_utils._base.references import parse_reference
from .._run import play_run
from .buildah import buildah, inspect


def server_of(reference: str) -> str | None:
    first, slash, _ = reference.partition("/")
    return first if slash and ("." in first or ":" in first or first == "localhost") else None


def check_delivery(options: Json) -> None:
    """Before the build, which may take hours."""
    if ("image_username" in options) != ("image_password" in options):
        raise RailyardError("Set both railyard_image_username and railyard_image_password, or neither.")
    if options.get("image_push") and server_of(options.get("image_name", "")) in (None, "localhost"):
        raise RailyardError(
            "railyard_image_push is true, and railyard_image_name names no registry.\n"
            "Write it like registry.example.com/team/stack:1.0."
        )
    archive = options.get("image_archive")
    if archive and (os.path.isdir(archive) or not os.access(os.path.dirname(archive), os.W_OK)):
        raise RailyardError(
            f"{archive} cannot be written. Set railyard_image_archive to a file in a directory of yours."
        )


def obtain(reference: str, variable: str, options: Json) -> Json:
    """A local image is used as it is, unless it is to be refreshed. Under a lock, the name means the locked image."""
    lock = options.get("lock")
    if lock and reference in lock.images and "id" in lock.images[reference]:
        return _obtain_locked(reference, lock.images[reference], variable, options)
    if lock and not lock.may_be_new:
        raise RailyardError(
            f"{variable} is {reference}, and the lock has {', '.join(lock.images) or 'no image'}.\n"
            f"Run the playbook lock to bring {lock.path} in line."
        )
    is_refreshed = options.get("image_refresh") and server_of(reference) != "localhost" and not options.get("sysroot")
    if (image := inspect(reference)) and not is_refreshed:
        return image
    if server_of(reference) == "localhost":
        raise RailyardError(f"{variable} is {reference}, and there is no such local image.\nSee 'buildah images'.")
    if options.get("sysroot"):
        raise RailyardError(f"railyard_sysroot uses no network. Run 'buildah pull {reference}' first.")
    advice = f"Correct {variable}, or log in to its registry with 'buildah login'."
    arguments = ["pull", "--quiet", "--policy=always", *_access(reference, options), f"docker://{reference}"]
    pulled = buildah(*arguments, failure=f"The image {reference} cannot be pulled", advice=advice)
    return inspect(pulled.split()[-1]) or {}


def _obtain_locked(reference: str, locked: Json, variable: str, options: Json) -> Json:
    """The id is the hash of an image's configuration, which lists its layers. It outlives a copy, as no digest does."""
    if not inspect(locked["id"]) and options.get("offline"):
        _load(reference, options["offline"].image(reference, locked))
    elif not inspect(locked["id"]) and (named := parse_reference(reference)) and not named.is_local:
        obtain(f"{named.repository}@{locked['digest']}", variable, {**options, "lock": None})
    if not (image := inspect(locked["id"])):
        raise RailyardError(
            f"The lock has {reference} as the image {locked['id'][:12]}, which cannot be had.\n"
            "Bring it to the controller, or run the playbook lock with railyard_update=base_image."
        )
    return {**image, "digest": locked["digest"]}


def _load(reference: str, saved: Path) -> None:
    failure = f"The mirror's copy of {reference} is damaged"
    advice = f"Delete {saved.name} there, and run the playbook mirror."
    with tempfile.TemporaryDirectory(dir=play_run.shared_directory("scratch")) as scratch:
        layout = Path(scratch, "image")
        layout.mkdir()
        if subprocess.run(["tar", "--no-same-owner", "-xf", saved, "-C", layout], capture_output=True).returncode:
            raise RailyardError(f"{failure}. {advice}")
        buildah("pull", "--quiet", f"dir:{layout}", failure=failure, advice=advice)


def deliver(image_id: str, name: str, options: Json) -> str | None:
    """The tag moves last, so that a failure leaves it alone. Returns the digest in the registry, after a push."""
    archive, digest = options.get("image_archive"), None
    with tempfile.TemporaryDirectory(prefix=".railyard-", dir=archive and os.path.dirname(archive)) as scratch:
        draft, digest_file = Path(scratch, "archive"), Path(scratch, "digest")
        if archive:
            buildah("push", "--quiet", image_id, f"oci-archive:{draft}:{name}", failure=f"{archive} cannot be written")
        if options.get("image_push"):
            buildah(
                *("push", "--quiet", f"--digestfile={digest_file}", *_access(name, options)),
                *(image_id, f"docker://{name}"),
                failure=f"{name} cannot be pushed, and no tag was moved",
                advice="Check railyard_image_name, _username, _password and _tls_verify.",
            )
            digest = digest_file.read_text("utf-8")
        if archive:
            draft.replace(archive)
    buildah("tag", image_id, name)
    return digest


def _access(reference: str, options: Json) -> list[str]:
    """Both settings are for the registry of railyard_image_name alone."""
    server = server_of(options.get("image_name", ""))
    if not server or server != server_of(reference):
        return []
    access = [f"--tls-verify={options['image_tls_verify']}".lower()] if "image_tls_verify" in options else []
    if "image_password" in options:
        # In a file, because an argument would show in the process list.
        login = base64.b64encode(f"{options['image_username']}:{options['image_password']}".encode()).decode()
        path = play_run.shared_directory("logins") / fingerprint(server)
        write_atomically(path, json.dumps({"auths": {server: {"auth": login}}}), 0o600)
        access.append(f"--authfile={path}")
    return access
