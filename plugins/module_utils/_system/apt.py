"""apt. A hold is a pin, as in NVIDIA's own packages: it also steers dependencies and unattended upgrades."""

from __future__ import annotations

import contextlib
import fnmatch
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from .._base import network
from .._base.errors import RailyardError
from .._base.job import CommandError, Job
from .._base.records import Json, file_sha256, write_atomically
from .._base.redaction import redact
from .._probe.packages import DPKG_STATUS
from .._probe.reader import TreeReader
from .apt_route import mapped
from .index import control_fields, relations
from .locked import Versions, has_version
from .manager import LOCK_WAIT, Manager, Transaction, locked_entry
from .routes import current_route
from .view import is_local, locked_versions, rooted

PREFERENCES = Path("/etc/apt/preferences.d")
_APT_GET = (
    *("apt-get", "-qy", "--no-install-recommends", "-oAcquire::Retries=3", "-oDpkg::Use-Pty=0"),
    *("-oDpkg::Options::=--force-confdef", "-oDpkg::Options::=--force-confold"),
    # An unknown name with a dot or a plus would be a regular expression, and all that matches would be installed.
    "-oAPT::Cmd::Pattern-Only=true",
)
# Reading the mirror's lists takes most of a command that asks only about what is installed.
_WITHOUT_LISTS = (
    *("-oDir::Etc::SourceList=/dev/null", "-oDir::Etc::SourceParts=/dev/null"),
    *("-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache="),
)


class Apt(Manager):
    family = "deb"
    # apt's own time-out covers only one of its three locks.
    busy = "Could not get lock|lock was locked by another"
    unresolvable = ("was not found", "nmet dependencies", "no installation candidate", "Unable to locate package")

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        # needrestart would restart daemons under running jobs.
        self.environment.update(DEBIAN_FRONTEND="noninteractive", NEEDRESTART_SUSPEND="1")
        self._released: set[str] = set()  # marked as held by the node, and named for removal
        self._unread: list[str] = []  # apt's warnings of the indexes that it could not get

    def prepare(self, was_interrupted: bool, ours: set[str]) -> None:
        if was_interrupted:
            self._finish(ours)
        try:
            # This takes the lock, so that a running upgrade is waited for and not taken for damage.
            self.run("checking the package database", [*_APT_GET, *_WITHOUT_LISTS, "check"])
            damage = self.unfinished()
        except CommandError as error:
            damage = [str(error)]
        if damage:
            raise RailyardError(
                f"The package manager was left broken: {', '.join(damage)}\nRailyard changed nothing. "
                "Run 'dpkg --configure -a' and 'apt-get -f install' on the node, and then run again."
            )

    def _finish(self, ours: set[str]) -> None:
        doing, dpkg = "finishing an interrupted change", ["dpkg", "--force-confold"]
        with contextlib.suppress(CommandError):
            self.run(doing, [*dpkg, "--configure", "--pending"])
        # One of ours may never finish, as when its module does not compile. The plan says what comes in its place.
        if stuck := sorted(ours & set(self.unfinished())):
            self.run(doing, [*dpkg, "--force-remove-reinstreq", "--force-depends", "--purge", *stuck])
        self.run(doing, [*_APT_GET, "--no-remove", "--fix-broken", "install"])

    def unfinished(self) -> list[str]:
        return [name for name, state in self._states().items() if state.startswith(("half", "unpacked"))]

    def _states(self) -> dict[str, str]:
        listing = TreeReader().output(["dpkg-query", "--show", r"--showformat=${Package} ${db:Status-Status}\n"])
        rows = (line.split() for line in (listing or "").splitlines())
        return {name: state for name, state in rows if state not in ("not-installed", "config-files")}

    def refresh(self, urls: list[str]) -> None:
        output = self.run("reading the package lists", [*_APT_GET, "update"])
        self._unread = re.findall(r"(?m)^W: Failed to fetch .*", output)
        # A server that does not answer, or an index that is rejected after an earlier good one, is only a warning.
        for url in urls:
            if self.release(url) is None or re.search(rf"(?m)^Err:\d+ {re.escape(_as_read(url))}\b", output):
                warnings = "".join(f"\n  {line}" for line in output.splitlines() if line.startswith(("W:", "E:")))
                raise RailyardError(f"apt cannot read the repository {url}.{warnings}")

    def release(self, url: str) -> str | None:
        """The words of a pin that single out a repository."""
        listing = self._query(["apt-get", "indextargets", "Created-By: Packages"])
        for paragraph in listing.split("\n\n"):
            fields = dict(re.findall(r"(?m)^([\w-]+): (.*)$", paragraph))
            if redact(fields.get("Repo-URI", "")).rstrip("/") == _as_read(url):
                named = [f"{key[0].lower()}={fields[key]}" for key in ("Origin", "Label") if fields.get(key)]
                return f"release {','.join(named)}" if named else f'origin "{urlsplit(url).hostname or ""}"'
        return None

    def available(self, patterns: list[str], urls: list[str]) -> dict[str, list[str]]:
        known = set(self._query(["apt-cache", "pkgnames"]).split() if patterns else [])
        wild = (pattern for pattern in patterns if re.search(r"[*?\[]", pattern))
        names = sorted(known.intersection(patterns).union(*(fnmatch.filter(known, pattern) for pattern in wild)))
        offered: dict[str, list[str]] = {}
        for line in self._query(["apt-cache", "madison", *names]).splitlines() if names else []:
            name, version, index = (cell.strip() for cell in line.split("|"))
            if index.endswith("Packages") and (
                not urls or is_local() or index.split()[0].rstrip("/") in map(_as_read, urls)
            ):
                offered.setdefault(name, []).append(version)
        return offered

    def with_exact_dependencies(self, exact: dict[str, str]) -> dict[str, str]:
        exact, added = dict(exact), exact
        while added:
            records = self._query(["apt-cache", "show", *(f"{name}={version}" for name, version in added.items())])
            lines = re.findall(r"(?m)^(?:Pre-)?Depends: (.*)$", records)
            needs = (re.fullmatch(r"(\S+) \(= (\S+)\)", need.strip()) for line in lines for need in line.split(","))
            needed = {need[1]: need[2] for need in needs if need and need[1] not in exact}
            offered, installed = self.available(list(needed), []), self.installed()
            added = {n: v for n, v in needed.items() if v in offered.get(n, []) or has_version(installed, n, v)}
            exact.update(added)
        return exact

    def newest(self, names: list[str]) -> Versions:
        policy = self._query(["apt-cache", "policy", *names]) if names else ""
        found = re.findall(r"(?m)^([^\s:]+):\n +Installed: .*\n +Candidate: (\w\S*)$", policy)
        return {name: version for name, version in found if name in names}

    def providing(self, needs: list[str]) -> list[str]:
        return list(self.newest(needs))

    def rehearse(self, transaction: Transaction) -> Versions:
        trial = self._try("resolving", replace(transaction, reinstall=[]), "--simulate")
        return dict(re.findall(r"(?m)^Inst ([^\s:]+)\S* (?:\[\S+\] )?\((\S+) ", trial))

    def closure(self, roots: list[str], coming: Versions, leaving: list[str]) -> Versions:
        installed = self.installed().keys() - set(leaving)
        present = map(control_fields, (TreeReader().text(DPKG_STATUS) or "").split("\n\n"))
        shown = self._query(["apt-cache", "show", *_exactly(coming)]) if coming else ""
        system = {fields["Package"]: fields for fields in present if fields.get("Package") in installed}
        system.update({fields["Package"]: fields for fields in map(control_fields, shown.split("\n\n")) if fields})
        provider = {names[0]: n for n in sorted(system, reverse=True) for names in relations(system[n], "Provides")}
        provider.update({name: name for name in system})
        found: Versions = {}
        pending = [[name] for name in roots]
        while pending:
            name = next((provider[one] for one in pending.pop() if one in provider), None)
            if name and name not in found:
                found[name] = system[name]["Version"]
                pending += relations(system[name], "Pre-Depends", "Depends")
        return found

    def _uris(self, packages: Versions) -> dict[str, tuple[str, str, str]]:
        """The URL of each, the name that apt gives its file, and its SHA-256 where the index has one."""
        offered = self.available(list(packages), [])
        asked = _exactly({name: version for name, version in packages.items() if version in offered.get(name, [])})
        request = ["apt-get", "download", "--print-uris", "-oAcquire::ForceHash=SHA256", *asked]
        # apt says nothing of a file that is already in the working directory.
        listing = self.run("finding the files", request, Path("/proc")) if asked else ""
        rows = re.findall(r"(?m)^'(\S+)' (([^\s_]+)_\S+) \d+ ?(?:SHA256:(\w+))?", listing)
        return {name: (_plain_url(url), file, sha256) for url, file, name, sha256 in rows}

    def locate(self, packages: Versions) -> Json:
        uris = self._uris(packages)
        with tempfile.TemporaryDirectory() as scratch:
            files = self.fetch({name: packages[name] for name, uri in uris.items() if not uri[2]}, Path(scratch))
            return {
                name: locked_entry(packages[name], url, sha256 or file_sha256(files[name]))
                for name, (url, _, sha256) in uris.items()
            }

    def fetch(self, packages: Versions, scratch: Path) -> dict[str, Path]:
        uris = self._uris(packages)
        archives = self._query(["apt-config", "shell", "AT", "Dir::Cache::Archives/d"]).strip().partition("=")[2]
        cached = {name: Path(archives.strip("'"), file) for name, (_, file, _) in uris.items()}
        files = {name: path for name, path in cached.items() if path.is_file() and file_sha256(path) == uris[name][2]}
        if rest := {name: packages[name] for name in uris if name not in files}:
            self.run("downloading", [*_APT_GET, "-oAPT::Sandbox::User=root", "download", *_exactly(rest)], scratch)
        return {**files, **{name: scratch / uris[name][1] for name in rest}}

    def download(self, transaction: Transaction) -> None:
        self._try("downloading", transaction, "--download-only")

    def _try(self, doing: str, transaction: Transaction, option: str) -> str:
        # The real pins must not move yet: an unattended upgrade would follow them.
        with tempfile.TemporaryDirectory() as scratch:
            if rooted(PREFERENCES).is_dir():
                shutil.copytree(rooted(PREFERENCES), scratch, dirs_exist_ok=True)
            for holder, exact in transaction.holds.items():
                _write_pins(Path(scratch), holder, exact)
            # An earlier set may be about to put a vendor's build in place, which apt can count as a downgrade.
            options = [option, "--allow-downgrades", f"-oDir::Etc::PreferencesParts={scratch}"]
            return self._carry_out(doing, transaction, *options)

    def apply(self, transaction: Transaction) -> None:
        self._carry_out("installing", transaction)

    def _carry_out(self, doing: str, transaction: Transaction, *options: str) -> str:
        output = ""
        if transaction.install or transaction.remove:
            try:
                output = self._run_request(doing, transaction, "--no-remove", *options)
            except CommandError as error:
                if self._unread and re.search(r"Unable to locate package|no installation candidate", error.output):
                    raise RailyardError(
                        f"{error}\nThe package lists are incomplete:\n  {self._unread[0]}\n"
                        "If the node needs a mirror, a proxy or a certificate authority, see docs/networks.md."
                    ) from error
                if not re.search(r"(?i)unmet dependencies|remove is disabled", error.output):
                    raise
                permission = self._rehearse(transaction, error.output, *options)
                # Left behind, a removed driver's files in /etc would go on configuring modules and apt.
                output = self._run_request(doing, transaction, "--purge", *permission, *options)
        if transaction.reinstall:
            # To apt, another build with the same version number is a downgrade.
            again = ["--no-remove", "--reinstall", *(["--allow-downgrades"] if transaction.exact else [])]
            self.run(doing, [*_APT_GET, *options, *again, "install", "--", *transaction.reinstall])
        return output

    def _rehearse(self, transaction: Transaction, complaint: str, *options: str) -> list[str]:
        """Take from a vendor what is too old, and refuse what the transaction does not allow. Returns apt's options."""
        too_old = [name for name in transaction.if_needed if f"{name} (>" in complaint]
        # Under a lock, apt takes the locked version from wherever it is.
        too_old = [name for name in too_old if name not in locked_versions()]
        transaction.unheld.update({name: versions[0] for name, versions in self.available(too_old, []).items()})
        held = {name.partition(":")[0] for name in self._query(["apt-mark", "showhold"]).split()}
        # NVIDIA's images hold libnccl2. apt's permission covers every hold, so the others are guarded here.
        released = held & set(transaction.remove)
        permission = ["--allow-change-held-packages"] if released else []
        trial = self.run("resolving", _request(transaction, "--simulate", *permission, *options))
        transaction.check_removals(re.findall(r"(?m)^(?:Remv|Purg) ([^\s:]+)", trial))
        if others := (held - released) & set(re.findall(r"(?m)^(?:Inst|Remv|Purg) ([^\s:]+)", trial)):
            raise RailyardError(
                f"This change would also move or remove packages that are held: {', '.join(sorted(others))}.\n"
                "Release them with 'apt-mark unhold', and run again."
            )
        self._released |= released
        return permission

    def _run_request(self, doing: str, transaction: Transaction, *options: str) -> str:
        output = ""
        try:
            output = self.run(doing, _request(transaction, *options))
        except CommandError as error:
            output = "" if "remove is disabled" in error.output.lower() else error.output
            raise
        finally:
            lists = re.findall(r"(?m)^The following (?:NEW )?packages will be \w+:\n((?: .*\n)+)", output)
            transaction.touched.update(re.findall(r"(?<!\S)[a-z0-9][\w.+-]*", "".join(lists)))
        return output

    def undo(self, before: dict[str, Json], touched: set[str]) -> None:
        now = self.installed()
        moved = (
            name for name in touched & before.keys() if now.get(name, {}).get("version") != before[name]["version"]
        )
        back = Transaction(install=sorted(moved), remove=sorted(touched & self._states().keys() - before.keys()))
        back.unheld = {name: before[name]["version"] for name in back.install}
        self._carry_out("undoing the change", back)
        if released := sorted(self._released & set(back.install)):
            self.run("undoing the change", ["apt-mark", "hold", *released])

    def needed_by_others(self, names: set[str]) -> set[str]:
        listing = self._query(["dpkg-query", "--show", r"--showformat=${Package} ${Pre-Depends}, ${Depends}\n"])
        installed, rows = self.installed(), (line.partition(" ") for line in listing.splitlines())
        others = (needs for name, _, needs in rows if name in installed and name not in names)
        needed = {need for needs in others for need in re.findall(r"(?:^|[,|])\s*([^\s:,|]+)", needs)}
        return {name for name in names if needed & {name, *installed[name].get("provides", [])}}

    def remove(self, names: list[str]) -> None:
        # dpkg, because apt would take along whatever needs them.
        self.run("removing", ["dpkg", "--purge", *names])

    def hold(self, holder: str, exact: dict[str, str], before: dict[str, str]) -> list[Path]:
        return _write_pins(PREFERENCES, holder, exact)

    def files(self, name: str) -> list[str]:
        listing = self._query(["dpkg-query", "--show", "--showformat=${db-fsys:Files}", name])
        return [path for path in map(str.strip, listing.splitlines()) if not path.startswith("/etc/")]

    def owners(self, paths: list[str]) -> list[str]:
        # Older packages say /lib for what is in /usr/lib. dpkg fails for a path that it does not know.
        names = [*paths, *(path.removeprefix("/usr") for path in paths)]
        listing = self._query(["sh", "-c", 'dpkg-query --search "$@"; true', "dpkg-query", *names]) if paths else ""
        return sorted(set(re.findall(r"(?m)^([a-z0-9][\w.+-]*)(?::\w+)?: /", listing)))

    def unpack(self, package: Path, directory: Path) -> None:
        self.run("unpacking", ["dpkg-deb", "--extract", str(package), str(directory)])

    def _query(self, argv: list[str]) -> str:
        settings = [f"{name}={value}" for name, value in current_route(self.family).environment.items()]
        return TreeReader(timeout=LOCK_WAIT).output(["env", *settings, *argv] if settings else argv) or ""


def _exactly(packages: Versions) -> list[str]:
    return [f"{name}={version}" for name, version in packages.items()]


def _plain_url(url: str) -> str:
    """Debian's cloud images name a file that lists their mirrors."""
    if url.startswith("mirror+file:"):
        path = Path("/", url.partition(":")[2].lstrip("/"))
        for listing in (parent for parent in path.parents if parent.is_file()):
            if first := re.search(r"(?m)^\w+://\S+", TreeReader().text(listing) or ""):
                return f"{first[0].rstrip('/')}/{path.relative_to(listing)}"
    return url


def _as_read(url: str) -> str:
    """A repository's URL as apt prints it in this run."""
    settings = network.active()
    return (mapped(settings, url) if settings else url).rstrip("/")


def _request(transaction: Transaction, *options: str) -> list[str]:
    exact = {**transaction.exact, **transaction.unheld}
    install = dict.fromkeys([*transaction.install, *transaction.unheld])
    names = [f"{name}={exact[name]}" if name in exact else name for name in install]
    downgrades = ["--allow-downgrades"] if exact else []
    return [*_APT_GET, *options, *downgrades, "install", "--", *names, *(f"{name}-" for name in transaction.remove)]


def _write_pins(directory: Path, holder: str, exact: dict[str, str]) -> list[Path]:
    """The first pin that matches a package wins, so the name sorts first. apt skips names with other characters."""
    path = directory / f"00-railyard-hold-{re.sub(r'[^A-Za-z0-9_]', '-', holder)}"
    if not exact:
        path.unlink(missing_ok=True)
        return []
    pins = (f"Package: {name}\nPin: version {version}\nPin-Priority: 1001\n" for name, version in sorted(exact.items()))
    write_atomically(path, "# Written by Railyard.\n" + "\n".join(pins))
    return [path]
