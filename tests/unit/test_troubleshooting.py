"""docs/troubleshooting.md is found by searching for a message, so it must quote the real ones."""

import ast
import re
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def test_the_quoted_messages_are_in_the_code():
    nodes = (node for path in (REPOSITORY / "plugins").rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    texts = "\n".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    page = (REPOSITORY / "docs/troubleshooting.md").read_text()
    openings = re.findall(r"(?m)^(?:\| )?((?:`[^`]* [^`]*`(?:, )?)+)", page)
    quoted = [message for opening in openings for message in re.findall(r"`([^`]*)`", opening)]
    pieces = [piece.strip() for message in quoted for piece in message.split("…")]
    assert quoted and [piece for piece in pieces if piece not in texts] == []
