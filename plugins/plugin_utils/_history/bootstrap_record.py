"""Notes which packages came with the Python that Railyard brought to a node, so that remove can take them away."""

from __future__ import annotations

import contextlib
import json
import re
import shlex
from collections.abc import Iterator

from ...module_utils._base.layout import Layout
from ...module_utils._base.records import FORMAT
from .._run.action import RailyardAction

# dnf needs Python itself, so there is nothing to note for rpm.
_INSTALLED = r"! command -v dpkg-query >/dev/null || dpkg-query -Wf '${db:Status-Status} ${Package}\n'"


@contextlib.contextmanager
def noting_packages(action: RailyardAction) -> Iterator[None]:
    """What a killed run installed is not noted, and so stays. An image's builder has the cache as its prefix."""
    settings = action.settings()
    if settings.for_image or settings.prefix.startswith("~"):
        yield
        return
    before = _installed(action)
    yield
    if added := sorted(_installed(action) - before):
        record = Layout(settings.prefix).bootstrap_record
        directory, path = shlex.quote(str(record.parent)), shlex.quote(str(record))
        text = shlex.quote(json.dumps({"format": FORMAT, "installed": added}))
        action.shell(f"umask 022; mkdir -p {directory} && printf '%s\\n' {text} >{path}")


def _installed(action: RailyardAction) -> set[str]:
    return set(re.findall(r"(?m)^installed ([a-z0-9][\w.+-]*)\r?$", action.shell(_INSTALLED)))
