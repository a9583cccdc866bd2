"""Installs Python on a node that has only a shell."""

from __future__ import annotations

import shlex

from ...module_utils._base.errors import RailyardError
from ...module_utils._base.job import telling_lines
from ...module_utils._base.records import Json
from ...module_utils._system.index import control_fields, relations
from ...module_utils._system.locked import PYTHON, file_of, versions_of
from .._lock.mirror import Mirror
from .._planner.network import for_packages
from .action import RailyardAction
from .bootstrap_script import SURVEY, script

_INSTALLED = r"! command -v dpkg-query >/dev/null || dpkg-query -Wf '${db:Status-Status} ${Package} ${Version}\n'"
_NETWORK = "If the node needs a mirror, a proxy or a certificate authority, see docs/networks.md."
_LOCK = "If the repositories no longer have a locked version, lock again with railyard_update, or use railyard_offline."
_OFFLINE = "Lock on a node of this base, and run the playbook mirror with that lock."


def install_python(action: RailyardAction, command: str, locked: Json) -> None:
    settings, pins = action.settings(), versions_of({n: entry for n, entry in locked.items() if entry.get("url")})
    values = {} if settings.offline else for_packages(settings.network)
    advice = _OFFLINE if settings.offline else f"{_NETWORK}\n{_LOCK}" if pins else _NETWORK
    if values or pins or settings.offline:
        files = _bring_files(action, settings.offline, locked) if settings.offline else None
        # As a file, because a command shows in -vvv and in process lists.
        text = script(command, values, _run(action, _shell(SURVEY), advice), locked=pins, files=files)
        directory = action._connection._shell.tmpdir or action._make_tmp_path()
        path = action._transfer_data(action._connection._shell.join_path(directory, "bootstrap"), text)
        command = shlex.join(["sh", path])
    _run(action, command, advice)


def _bring_files(action: RailyardAction, mirror: Mirror, locked: Json) -> dict[str, str]:
    """Python and what it needs, by their paths on the node, with their SHA-256. The rest of the lock can be large."""
    rows = [line.split() for line in _run(action, _shell(_INSTALLED), _OFFLINE).splitlines()]
    installed = {row[1]: row[2] for row in rows if len(row) == 3 and row[0] == "installed"}
    absent = {n: e for n, e in locked.items() if e.get("sha256") and installed.get(n) != e["version"]}
    if not installed or PYTHON not in absent:
        raise RailyardError(f"{action.host} has no Python, and the lock has none that apt can install.\n{_OFFLINE}")
    files: dict[str, str] = {}
    names = {PYTHON}
    while names:
        paths = {_place(action, mirror, entry): entry for entry in map(absent.pop, sorted(names))}
        files.update({path: entry["sha256"] for path, entry in paths.items()})
        answer = _run(action, _shell("\n".join(_read_needs(path, entry) for path, entry in paths.items())), _OFFLINE)
        stanzas = map(control_fields, answer.replace("\r", "").split("\n\n"))
        needs = (need for fields in stanzas for need in relations(fields, "Pre-Depends", "Depends"))
        names = {name for alternatives in needs for name in alternatives if name in absent}
    return files


def _place(action: RailyardAction, mirror: Mirror, entry: Json) -> str:
    copy = mirror.copy(file_of(entry))
    return action.send(copy, entry["sha256"]) if copy else mirror.node_path(file_of(entry))


def _read_needs(path: str, entry: Json) -> str:
    complaint = shlex.quote(f"E: The mirror's copy of {entry['file']} is missing or damaged.")
    file, expected = shlex.quote(path), shlex.quote(f"{entry['sha256']}  -")
    check = f'[ "$(sha256sum <{file})" = {expected} ] || {{ echo {complaint}; exit 1; }}'
    return f"{check}; dpkg-deb --field {file} Package Pre-Depends Depends; echo"


def _shell(text: str) -> str:
    return shlex.join(["sh", "-c", text])


def _run(action: RailyardAction, command: str, advice: str) -> str:
    result = action._low_level_execute_command(command)
    if result["rc"]:
        output = f"{result['stdout']}\n{result['stderr']}"
        raise RailyardError(f"Python could not be installed on {action.host}:\n{telling_lines(output)}\n{advice}")
    return str(result["stdout"])
