"""What must hold after any fault. Written apart from the product's own probe."""

import hashlib
import json
import re

PREFIX = "/opt/railyard"
CURRENT = f"{PREFIX}/stacks/default/current"
# Someone else's files, in the directories that Railyard writes to.
PLANTED = [f"{PREFIX}/bin/mine", f"{PREFIX}/store/mine/kept", "/etc/ld.so.conf.d/mine.conf", "/etc/profile.d/mine.sh"]
_RAILYARDS = re.compile(rf"{PREFIX}/(?!.*mine)|/run/railyard/|/etc/.*railyard|/usr/share/tiny/(?!libbase)")
_BOOKKEEPING = re.compile(r"/var/(lib/(apt|dpkg)|cache|log)/|/etc/ld\.so\.cache~?$")
_SAYS = f"""{PREFIX}/stacks/default/run low || true
bash -lc low || true"""
_STATE = f"""{_SAYS}
tiny='^(lib)?(tiny|wrench|gadget|base )'
ldconfig -p | grep -o '/.*/liblow.so' || true
dpkg --audit
dpkg-query --show --showformat='${{Package}} ${{Version}} ${{db:Status-Abbrev}}\\n' | grep -E "$tiny"
apt-mark showhold
{PREFIX}/bin/railyard-check --help >/dev/null"""


def active_word(node):
    """What the program of the active generation says, or None if there is none. The generation must be whole."""
    files = node.files()
    if CURRENT not in files:
        return None
    generation = f"{PREFIX}/stacks/default/{files[CURRENT]}"
    record = json.loads(files[f"{generation}/generation.json"])
    expected = {name: file for name, file in record["files"].items() if name.startswith(PREFIX)}
    for entry in (part["entry"] for part in record["content"]["components"] if part["entry"]):
        receipt = json.loads(files[f"{PREFIX}/receipts/store/{entry}.json"])
        expected |= {f"{PREFIX}/store/{entry}/{name}": file for name, file in receipt["files"].items()}
    for name, file in expected.items():
        assert name in files, f"the active generation lacks {name}"
        found = files[name] if "link" in file else hashlib.sha256(files[name]).hexdigest()
        assert found == file.get("link", file.get("sha256")), f"{name} is not as its generation recorded"
    return node.sh(f"{PREFIX}/stacks/default/run low").removeprefix("low ")


def foreign(node):
    return {
        name: content
        for name, content in node.files().items()
        if not _RAILYARDS.match(name) and not _BOOKKEEPING.match(name)
    }


def outcome(node):
    """What a user meets, and what lies around. Two nodes that have converged agree in this."""
    files = node.files()
    return {
        "state": node.sh(_STATE, check=False),
        "lease": sorted(name for name in files if re.match(rf"/run/railyard/|{PREFIX}/(lease\.json|work/)", name)),
        "drafts": sorted(name for name in files if re.fullmatch(rf"{PREFIX}/(.*/)?\.[^/]+\.\d+", name)),
        **{name: files[name] for name in files if _RAILYARDS.match(name) and name.startswith(("/etc", "/usr"))},
    }


def differences(expected, found):
    return "; ".join(
        f"{key}: {found.get(key, 'nothing')!r:.300}, not {expected.get(key, 'nothing')!r:.300}"
        for key in sorted({*expected, *found})
        if expected.get(key, ()) != found.get(key, ())
    )
