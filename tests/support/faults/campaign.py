"""The runs that are interrupted, the faults that fit each of their steps, and the judgement of what they leave."""

import contextlib
import dataclasses
import functools
import hashlib
import io
import itertools
import json
import re
import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

from standins.tree import opened

from ..nodes import STATE, _podman, build_image
from ..packages import distribution, gadget
from ..playbooks import start_playbook
from . import invariants
from .invariants import PREFIX
from .sandboxes import CONNECTIONS, Sandbox
from .server import KINDS, Server

HOOK = Path(__file__).with_name("hook.py")
SITE_PACKAGES = "usr/lib/python3/dist-packages"
_MAKEFILE = """low:
\t$(CC) -shared -fPIC lib.c -o liblow.so
\t$(CC) main.c -L. -llow $(LDFLAGS) -o low
install:
\tinstall -D low $(TO)/bin/low
\tinstall -D liblow.so $(TO)/lib/liblow.so
"""
_MAIN = 'int printf(const char *, ...); const char *word(void); int main(void) { printf("low %s\\n", word()); }\n'
# The versions of `low`, which says its own, and the packages of each.
_PACKAGES = {"1": ["libtiny"], "2": ["libtiny", "wrench"], "3": ["libtiny"]}
_SETUP = """rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /var/lib/apt/lists/*
echo '{key}' >/etc/apt/keyrings/distro.asc
echo 'deb [signed-by=/etc/apt/keyrings/distro.asc] {url}/apt/distro ./' >/etc/apt/sources.list.d/distro.list
apt-get -q update
apt-get -y install libbase
python3 -m compileall -q /{site}/railyard_faults.py
for file in {planted}; do mkdir -p $(dirname $file); echo '# mine' >$file; done"""
_PHASES = ("mkdir /run/railyard #2", "mkdir /run/railyard #3")
_STALE = {"format": 1, "run": "gone", "owner": "a controller that died", "node_wide": True, "expires": 1}


class Scenario(NamedTuple):
    playbook: str
    after: str | None  # the scenario whose result it starts from
    version: str  # that the variables ask for
    old: str | None
    new: str


SCENARIOS = {
    "site": Scenario("site.yml", None, "1", None, "1"),
    "upgrade": Scenario("playbooks/upgrade.yml", "site", "2", "1", "2"),
    "rollback": Scenario("playbooks/rollback.yml", "upgrade", "2", "2", "1"),
    # This one also removes a package, and collects the first generation.
    "site-again": Scenario("site.yml", "upgrade", "3", "2", "3"),
    "site-converged": Scenario("site.yml", "upgrade", "2", "2", "2"),
}


class Case(NamedTuple):
    scenario: str
    kind: str
    step: str

    def __str__(self):
        return ":".join(self)


class Reference(NamedTuple):
    """Of a run with no fault."""

    node: str
    state: Path
    steps: list
    downloads: list
    outcome: dict


class Campaign:
    def __init__(self, directory, image, server):
        self.directory, self.server, self._image = directory, server, image
        self._names = (f"n{number}" for number in itertools.count())
        (directory / "compiled").mkdir()

    @classmethod
    @contextlib.contextmanager
    def start(cls):
        tag = build_image("tools")
        with tempfile.TemporaryDirectory(dir=STATE, prefix="faults-") as scratch:
            _publish(served := Path(scratch, "served"))
            image = _podman("image", "mount", tag).stdout.strip()
            try:
                with Server.start(served) as server:
                    yield cls(Path(scratch), image, server)
            finally:
                _podman("image", "unmount", tag)

    @property
    def setup(self):
        key = (self.server.directory / "distro.asc").read_text()
        return _SETUP.format(key=key, url=self.server.url, site=SITE_PACKAGES, planted=" ".join(invariants.PLANTED))

    def variables(self, version, node="{{ inventory_hostname }}"):
        """Each node compiles for itself, so that all take the same steps."""
        file = f"low-{version}.tar.gz"
        release = {"version": version, "url": f"{self.server.url}/{node}/{file}"}
        release["sha256"] = hashlib.sha256((self.server.directory / file).read_bytes()).hexdigest()
        source = {"builder": "make", "install_args": ["install", "TO={destdir}{prefix}"], "releases": [release]}
        recipe = {"origins": {"source": {**source, "packages": _PACKAGES[version]}}}
        packaged = {"repositories": ["cuda"], "matched": ["gadget", "gadget-libs"]}
        vendor = f"{self.server.url}/apt/vendor"
        key = json.loads((self.server.directory / "standins.json").read_text())["keys"]["vendor"]
        return {
            "railyard_profile": "none",
            "railyard_hardware": "cpu",
            "railyard_target": "host",
            "railyard_components": {
                "low": {**recipe, "proofs": [{"run": ["low"], "prints": "^low "}]},
                "tiny": {"origins": {"distro": {"packages": ["tiny-dev"], "home": "/usr"}}},
                "gadget": {"node_wide": True, "origins": {"vendor": packaged}},
            },
            "railyard_repositories": {"cuda": {"url": vendor, "key_url": f"{vendor}.asc", "fingerprints": [key]}},
            "railyard_gadget_enabled": True,
            "railyard_gadget_version": "1.0" if version == "1" else "1.1",
            "railyard_tiny_enabled": version == "2",
            "railyard_low_version": version,
            "railyard_low_enabled": True,
            "railyard_low_build_args": f"NODE={node}",
            "railyard_keep_generations": 2,
        }

    def _node(self, state):
        node = Sandbox(self.directory / next(self._names), self._image, state, self.directory / "compiled")
        node.sh(f"""echo 'Acquire::http::User-Agent "{node.name}";' >/etc/apt/apt.conf.d/name""")
        return node

    @functools.cached_property
    def _fresh(self):
        hooked = self.directory / "hooked"
        (hooked / SITE_PACKAGES).mkdir(parents=True)
        shutil.copy(HOOK, hooked / SITE_PACKAGES / "railyard_faults.py")
        (hooked / SITE_PACKAGES / "railyard_faults.pth").write_text("import railyard_faults\n")
        with self._node(hooked) as node:
            node.sh(self.setup)
            node.save(self.directory / "fresh")
        return self.directory / "fresh"

    def _start_state(self, name):
        return self.reference(SCENARIOS[name].after).state if SCENARIOS[name].after else self._fresh

    def _play(self, name, nodes):
        # As canaries, all are in one batch, so that one's failure does not spare the others their faults.
        variables = {"railyard_scheduler": "none", "railyard_canary": [node.name for node in nodes]}
        scenario = SCENARIOS[name]
        is_same = scenario.version == scenario.old
        variables |= self.variables(scenario.version, *[self.reference(scenario.after).node] if is_same else [])
        env = {"ANSIBLE_CONNECTION_PLUGINS": CONNECTIONS, "ANSIBLE_LOG_VERBOSITY": 0}
        hosts = {node.name: node.inventory_vars for node in nodes}
        return start_playbook(scenario.playbook, hosts, variables, env=env)

    @functools.cache  # noqa: B019
    def reference(self, name):
        with self._node(self._start_state(name)) as node:
            node.control.arm()
            assert self._play(name, [node]).finish().rc == 0
            assert invariants.active_word(node) == SCENARIOS[name].new
            node.save(state := self.directory / name)
            downloads = list(dict.fromkeys(self.server.served[node.name]))
            return Reference(node.name, state, node.control.steps, downloads, invariants.outcome(node))

    def cases(self, name):
        """Every step with every fault that can strike there."""
        reference, start = self.reference(name), self._start_state(name)
        found = [(kind, step) for step in reference.steps for kind in kinds_at(step)]
        for file, kind in itertools.product(reference.downloads, KINDS):
            found += [(kind, f"get {file} once"), (kind, f"get {file} always")]
        records = sorted(f"/{path.relative_to(start)}" for path in start.glob(f"{PREFIX[1:]}/**/*.json"))
        for record in dict.fromkeys(re.sub(r"[0-9a-f]{12,}", "*", record) for record in records):
            # A rollback rightly refuses a generation whose records it cannot read.
            if name != "rollback" or not re.search(r"/generations/1/|/store/low-1-", record):
                found += [("damaged", f"{how} {record}") for how in ("halve", "empty")]
        found += [("stale", "lease"), ("rival", "controller")] * bool(reference.steps)
        return [Case(name, *one) for one in found]

    def batches(self, cases, size):
        """When one node of a rollout fails before the canary, all stop. So its phases cannot share a play."""

        def group(case):
            if case.scenario != "upgrade" or case.kind == "rival":
                return case.scenario, case.kind == "rival"
            steps = self.reference(case.scenario).steps
            if case.step not in steps:
                return case.scenario, 3 if re.search(r"\.(deb|tar\.gz)\b", case.step) else 2
            before = steps[: steps.index(case.step) + 1]
            return case.scenario, 2 + sum(start in before for start in _PHASES)

        for _, members in itertools.groupby(sorted(cases, key=group), group):
            members = list(members)
            yield from (members[first : first + size] for first in range(0, len(members), size))

    def interrupt(self, cases):
        """One batch, each case on a node of its own. Returns what is wrong, by case, or None."""
        name = cases[0].scenario
        scenario, reference = SCENARIOS[name], self.reference(name)
        with contextlib.ExitStack() as stack:
            nodes = {case: stack.enter_context(self._node(self._start_state(name))) for case in cases}
            theirs = {case: invariants.foreign(node) for case, node in nodes.items()}
            wrong = dict.fromkeys(cases)

            def judge(when, check):
                for case, node in ((case, node) for case, node in nodes.items() if not wrong[case]):
                    try:
                        check(case, node)
                        changed = invariants.differences(theirs[case], invariants.foreign(node))
                        assert not changed, f"something foreign changed: {changed}"
                    except (AssertionError, KeyError, ValueError) as error:
                        wrong[case] = f"{when}: {error}"

            def is_whole(case, node):
                assert node.control.has_struck, "the fault never struck"
                assert "Traceback" not in (said := _said(results, node)), said
                # The test itself has made the damaged one less than whole.
                if case.kind != "damaged":
                    assert invariants.active_word(node) in (scenario.old, scenario.new)

            def has_converged(case, node):
                assert not _said([again], node), _said([again], node)
                assert invariants.active_word(node) == scenario.new, f"{scenario.new} is not active"
                outcome = invariants.outcome(node)
                # A run with nothing to do writes nothing. The lease that it finds lapses by itself.
                if not node.control.steps:
                    outcome["lease"] = outcome["drafts"] = []
                assert not (changed := invariants.differences(reference.outcome, outcome)), changed

            for case, node in nodes.items():
                self._arm(case, node)
            controllers = 2 if cases[0].kind == "rival" else 1
            runs = [stack.enter_context(self._play(name, nodes.values())) for _ in range(controllers)]
            results = [run.finish() for run in runs]
            # Another node's failure may have ended the play for these. They get one of their own.
            spared = [case for case, node in nodes.items() if not node.control.has_struck]
            if spared and len(spared) < len(cases):
                wrong |= self.interrupt(spared)
                nodes = {case: node for case, node in nodes.items() if case not in spared}
            judge("after the fault", is_whole)
            for node in nodes.values():
                node.control.arm()
                node.make_room()
                self.server.faults.pop(node.name, None)
            again = stack.enter_context(self._play(name, nodes.values())).finish()
            judge("after the next run", has_converged)
            return wrong

    def _arm(self, case, node):
        node.control.arm(case.kind, case.step)
        words = case.step.split()
        if case.kind in KINDS:
            self.server.arm(node.name, case, node.control)
        elif case.kind == "damaged":
            damage = "truncate -s $(($(stat -c %s $f) / 2)) $f" if words[0] == "halve" else "echo '{\"format\": 1}' >$f"
            node.sh(f"for f in $(ls {words[1]}); do {damage}; done")
        elif case.kind == "stale":
            node.sh(f"mkdir -p /run/railyard; echo '{json.dumps(_STALE)}' | tee {{/run/railyard,{PREFIX}}}/lease.json")
        if case.kind in ("damaged", "stale", "rival"):
            node.control.strike()


def kinds_at(step):
    verb, subject = step.split()[:2]
    if verb == "script":
        return ["kill", "crash", "dpkg", "full"]
    # Only new content needs space. A name does not, on this disk.
    needs_space = ["full"] * (verb in ("write", "run"))
    return ["kill", "crash", "drop", *needs_space, *["locked"] * (subject == "apt-get")]


def _said(results, node):
    """The node's failures."""
    pattern = rf"(?m)^fatal: \[{node.name}\].*\n(?: .*\n|\n)*"
    return " ".join(word for result in results for text in re.findall(pattern, result.output) for word in text.split())


def _publish(directory):
    """The sources, and a repository whose packages' scripts are steps, in the midst of dpkg's work."""
    directory.mkdir()
    for version in _PACKAGES:
        library = f'const char *word(void) {{ return "{version}"; }}\n'
        with tarfile.open(directory / f"low-{version}.tar.gz", "w:gz") as archive:
            for name, text in {"Makefile": _MAKEFILE, "main.c": _MAIN, "lib.c": library}.items():
                member = tarfile.TarInfo(f"low-{version}/{name}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
    with opened(directory) as tree:
        for name, packages in {"distro": distribution("1.0-1"), "vendor": [*gadget("1.0"), *gadget("1.1")]}.items():
            tree.key(name, f"{name}.asc")
            tree.apt(name, name, [*map(_with_steps, packages)], Label=name)


def _with_steps(package):
    code = f'import railyard_faults; railyard_faults.step("script %s {package.name}")'
    call = f"[ ! -e /faults/plan ] || python3 -c '{code}'\n"
    return dataclasses.replace(package, post=call % "postinst", preun=call % "prerm")
