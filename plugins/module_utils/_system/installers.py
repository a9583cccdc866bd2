"""Software that comes as a download and not from a repository: AWS's EFA installer, and sources for DKMS."""

from __future__ import annotations

import contextlib
import platform
import re
import shutil
from abc import ABC, abstractmethod
from pathlib import Path

from .._base.errors import RailyardError
from .._base.job import CommandError
from .._base.layout import Layout
from .._base.records import Json, write_atomically
from .._probe.reader import TreeReader
from .local_repository import downloaded_file
from .manager import Manager
from .trust import Fetcher

# From install_dependencies in efa_installer.sh, and what Dockerfiles of later releases install ahead of it.
_EFA_ASKS_FOR = {
    "deb": "pciutils environment-modules tcl libnl-3-200 libnl-3-dev libnl-route-3-200 libnl-route-3-dev "
    "udev dmidecode ethtool iproute2 kmod",
    "rpm": "pciutils rpmdevtools",
}


class Installer(ABC):
    def __init__(self, manager: Manager, layout: Layout, spec: Json) -> None:
        self.manager, self.layout, self.spec = manager, layout, spec
        self.settings: Json = spec["installer"]

    def verify(self, fetcher: Fetcher) -> None:
        """Check the vendor's detached signature, where there is one."""
        if not self.settings.get("signer"):
            return
        file, signer = downloaded_file(self.layout, self.spec["download"]), self.settings["signer"]
        keyring, signature = (self.layout.work / f"{self.spec['name']}.{suffix}" for suffix in ("gpg", "sig"))
        write_atomically(keyring, b"".join(fetcher.keys(signer)))
        write_atomically(signature, fetcher.small_file(self.settings["signature"], signer))
        try:
            self.manager.run("checking the signature", ["gpgv", "--keyring", str(keyring), str(signature), str(file)])
        except CommandError as error:
            shutil.rmtree(file.parent)
            raise RailyardError(f"{file.name} is not what its vendor signed, and was discarded.\n{error}") from error

    def unpack(self, directory: Path) -> None:
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        options = ["--no-same-owner", "--no-same-permissions", "--strip-components=1", "-C", str(directory)]
        self.manager.run(
            "unpacking", ["tar", *options, "-xf", str(downloaded_file(self.layout, self.spec["download"]))]
        )

    @abstractmethod
    def install(self, damaged: list[str]) -> None:
        """Install it, or repair it. `damaged` names packages of its own."""

    def package_files(self, directory: Path) -> list[Path]:
        """The packages that it has for this node, which it unpacks to `directory`."""
        return []

    def asks_for(self) -> list[str]:
        """What it has the package manager install, besides what its packages need."""
        return []

    def packages(self) -> list[str]:
        """The system packages that it put in."""
        return []

    def files(self) -> list[Path]:
        """What it put in besides packages."""
        return []

    def uninstall(self) -> None:
        """Take out `files`. Packages are pruned like any others."""
        for path in self.files():
            path.unlink(missing_ok=True)


class Efa(Installer):
    RECORD = Path("/opt/amazon/efa_installed_packages")

    def install(self, damaged: list[str]) -> None:
        directory = self.layout.work / "efa-installer"
        here = {path.name: path for path in self._unpack_packages(directory)}
        self.manager.run("running the installer", ["./efa_installer.sh", *self.settings["arguments"]], directory)
        # It skips a package that is there, however damaged, and one that is newer.
        installed = self.manager.installed()
        wrong = [
            str(here[f"{entry}.{self.manager.family}"])
            for entry, (name, version) in self._recorded().items()
            if f"{entry}.{self.manager.family}" in here
            and (name in damaged or installed.get(name, {}).get("version", "").rpartition(":")[2] != version)
        ]
        if wrong:
            force = (
                ["dpkg", "--force-confold", "--install"] if self.manager.family == "deb" else ["rpm", "-U", "--force"]
            )
            self.manager.run("putting in what it skipped", [*force, *wrong])
        shutil.rmtree(directory)

    def _unpack_packages(self, directory: Path) -> list[Path]:
        self.unpack(directory)
        return sorted(directory.glob(f"*/{self.settings['system']}/**/*.{self.manager.family}"))

    def package_files(self, directory: Path) -> list[Path]:
        # It holds several CPUs' packages, and a DKMS that it leaves out where the node has one.
        files = self._unpack_packages(directory)
        return [path for path in files if platform.machine() in path.parts and not path.name.startswith("dkms")]

    def asks_for(self) -> list[str]:
        return _EFA_ASKS_FOR[self.manager.family].split()

    def _recorded(self) -> dict[str, tuple[str, str]]:
        """Its record names package files, without their suffix."""
        entries = re.sub(r"(?m)^#.*", "", TreeReader().text(self.RECORD) or "").split()
        form = r"([^_]+)_([^_]+)_\w+" if self.manager.family == "deb" else r"(.+)-([^-]+-[^-]+)\.\w+"
        return {match[0]: (match[1], match[2]) for match in map(re.compile(form).fullmatch, entries) if match}

    def packages(self) -> list[str]:
        return [name for name, _ in self._recorded().values()]

    def files(self) -> list[Path]:
        return [self.RECORD]


class DkmsSource(Installer):
    @property
    def _name(self) -> str:
        return f"{self.spec['dkms'][0]}/{self.spec['version']}"

    @property
    def _directory(self) -> Path:
        return Path("/usr/src", self._name.replace("/", "-"))

    def install(self, damaged: list[str]) -> None:
        self.uninstall()
        self.unpack(self._directory)
        write_atomically(self._directory / "dkms.conf", self.settings["configuration"])
        self.manager.run("registering with DKMS", ["dkms", "add", self._name])

    def files(self) -> list[Path]:
        return [self._directory / "dkms.conf"]

    def uninstall(self) -> None:
        with contextlib.suppress(CommandError):
            self.manager.run("removing from DKMS", ["dkms", "remove", self._name, "--all"])
        shutil.rmtree(self._directory, ignore_errors=True)


def installer_of(manager: Manager, layout: Layout, spec: Json) -> Installer | None:
    kinds: dict[str, type[Efa | DkmsSource]] = {"efa": Efa, "dkms": DkmsSource}
    return kinds[spec["installer"]["kind"]](manager, layout, spec) if spec.get("installer") else None
