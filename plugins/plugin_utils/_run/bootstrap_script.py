"""What a job does with the network settings, as a shell script for a node that has no Python to run one."""

from __future__ import annotations

import base64
import shlex
import uuid
from collections.abc import Iterator
from pathlib import Path

from ...module_utils._base.job import SYSTEM_PATH
from ...module_utils._base.network import Network
from ...module_utils._base.records import Json
from ...module_utils._probe.reader import ReplayReader
from ...module_utils._probe.system import probe_os
from ...module_utils._system.locked import Versions
from ...module_utils._system.route import Edits, Route
from ...module_utils._system.routes import ROUTERS
from ...module_utils._system.view import View, apt_view

_READ = [
    "/etc/os-release",
    "/etc/apt/preferences",
    *(pattern for router in ROUTERS.values() for pattern in router.read),
]
_LISTED = [pattern for router in ROUTERS.values() for pattern in router.listed]
# -vvv shows the answer, so the node's own passwords stay out of it. No line moves.
SURVEY = f"""show() {{ printf @; {{ echo "$1"; cat; }} | base64 -w0; echo; }}
for file in {" ".join(_READ)}; do
    [ ! -f "$file" ] || sed -E 's#://[^/ ]*@#://#g; s/^((proxy_)?password *=).*/\\1/' "$file" | show "$file"
done
for file in {" ".join(_LISTED)}; do [ ! -f "$file" ] || show "$file" </dev/null; done
"""


def script(
    command: str,
    values: Json,
    survey: str,
    parent: Path = Path("/var/cache"),
    locked: Versions | None = None,
    files: dict[str, str] | None = None,
) -> str:
    """Runs `command`, and leaves nothing else. Only the shell's built-ins see a password, so no process list does.

    With `files`, which has each package's SHA-256 by its path on the node, apt sees only those.
    """
    answers = (base64.b64decode(line[1:]) for line in survey.splitlines() if line.startswith("@"))
    texts = dict(answer.decode("utf-8", "replace").split("\n", 1) for answer in answers)
    family = probe_os(ReplayReader({"text": texts}))["family"]
    router = ROUTERS[family]
    found = {path: text for path, text in texts.items() if any(map(Path(path).match, router.read + router.listed))}
    directory = parent / f"railyard-bootstrap-{uuid.uuid4().hex[:12]}"
    network, place = Network(values, directory, directory / "mirror"), shlex.quote(str(directory))
    route = router.route(network, found)
    lines = ['rm -f -- "$0"', "set -e", "umask 022", f"export PATH={SYSTEM_PATH} LC_ALL=C", f"mkdir {place}"]
    lines += [f"trap {shlex.quote(f'rm -rf {place}')} EXIT", "trap 'exit 1' HUP INT TERM PIPE"]
    if values.get("ca_certificate"):
        stores = " || ".join(f"cat {path}" for path in network.system_bundles)
        authority = _print("\n" + values["ca_certificate"])
        lines.append(f"{{ {stores} || true; {authority}; }} 2>/dev/null >{shlex.quote(str(network.bundle))}")
    lines += _lay_out(route)
    view = View(directory / "view", locked or {}, is_local=files is not None)
    # dnf 4 is itself written in Python, so a node that has it needs no package for that.
    if family == "deb" and (seen := apt_view(view, route, texts)) is not route:
        route = seen
        lines += [*_lay_out(route), *(_index(view.repository, files) if files else [])]
    lines += [f"export {name}={shlex.quote(v)}" for name, v in {**network.environment(), **route.environment}.items()]
    return "\n".join([*lines, f"{command} </dev/null", ""])


def _index(repository: Path, files: dict[str, str]) -> Iterator[str]:
    yield shlex.join(["mkdir", str(repository)])
    for path, sha256 in files.items():
        link, index = (shlex.quote(str(repository / name)) for name in (f"{sha256}.deb", "Packages"))
        yield f"ln -s {shlex.quote(path)} {link}"
        yield f"dpkg-deb --field {link} >>{index}"
        yield f"printf 'Filename: %s\\nSize: %s\\nSHA256: %s\\n\\n' {sha256}.deb $(wc -c <{link}) {sha256} >>{index}"


def _print(text: str) -> str:
    return f"printf %s {shlex.quote(text)}"


def _lay_out(route: Route) -> Iterator[str]:
    directories = {*route.directories, *(path.parent for path in (*route.files, *route.programs, *route.copies))}
    yield from (shlex.join(["mkdir", "-p", str(directory)]) for directory in sorted(directories))
    yield "umask 077"
    yield from (f"{_print(text)} >{shlex.quote(str(path))}" for path, text in {**route.files, **route.programs}.items())
    yield from (shlex.join(["chmod", "700", str(path)]) for path in route.programs)
    for path, (original, edits) in route.copies.items():
        if edits:
            yield f"{{ {'; '.join(_edited(original, edits))}; }} >{shlex.quote(str(path))}"
        else:
            yield shlex.join(["ln", "-s", original, str(path)])
    yield "umask 022"


def _edited(original: str, edits: Edits) -> Iterator[str]:
    first = 1
    for number, text in sorted(edits.items()):
        if first < number:
            yield shlex.join(["sed", "-n", f"{first},{number - 1}p", original])
        yield _print(f"{text}\n")
        first = number + 1
    yield shlex.join(["sed", "-n", f"{first},$p", original])
