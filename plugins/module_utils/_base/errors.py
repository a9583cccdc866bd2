"""The one kind of failure that users see."""

from __future__ import annotations

import errno

from .redaction import redact


class RailyardError(Exception):
    """A failure whose message says what is wrong and how to fix it. Shown without a traceback."""


def explain(error: Exception) -> str:
    """What to tell the user of a RailyardError or an OSError."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        where = f" for {error.filename}" if error.filename else ""
        return redact(f"The node has no space left{where}. Free some, and run again to resume.")
    return redact(str(error))
