"""The installed system packages."""

from __future__ import annotations

import re
from functools import lru_cache

from .._base.package_order import package_order
from .._base.records import Json
from .reader import Reader

DPKG_STATUS = "/var/lib/dpkg/status"
RPM_QUERY = ("rpm", "-qa", "--qf", r"%{NAME} %|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE} %{SOURCERPM}\n")
_DPKG_FIELD = re.compile(r"^(Package|Status|Version|Source|Provides): (.*)$", re.M)
USABLE_STATES = ("installed", "triggers-pending", "triggers-awaited")


def installed_packages(reader: Reader, family: str | None) -> dict[str, Json] | None:
    """Each package's version, source package and hold. None where the database cannot be read."""
    if family == "rpm":
        listing = reader.output(RPM_QUERY)
        return None if listing is None else _parse_rpm(listing)
    status = reader.text(DPKG_STATUS)
    return None if status is None else {name: dict(package) for name, package in _parse_dpkg(status).items()}


def is_installed(packages: dict[str, Json], name: str) -> bool:
    return name in packages or any(name in package.get("provides", ()) for package in packages.values())


@lru_cache(maxsize=1)
def _parse_dpkg(status: str) -> dict[str, Json]:
    """One change of packages asks dozens of times."""
    packages: dict[str, Json] = {}
    for paragraph in status.split("\n\n"):
        fields = dict(_DPKG_FIELD.findall(paragraph))
        state = fields.get("Status", "").split()
        if "Package" in fields and state and state[-1] in USABLE_STATES:
            package: Json = {
                "version": fields.get("Version", ""),
                "source": fields.get("Source", fields["Package"]).split()[0],
            }
            if state[0] == "hold":
                package["held"] = True
            if fields.get("Provides"):
                package["provides"] = [item.split()[0] for item in fields["Provides"].split(",")]
            packages[fields["Package"]] = package
    return packages


def _parse_rpm(listing: str) -> dict[str, Json]:
    """Several versions of a kernel's package can be installed. The newest counts, and each answers to its full name."""
    packages: dict[str, Json] = {}
    rows = [row for row in map(str.split, listing.splitlines()) if len(row) == 3]
    for name, version, source in sorted(rows, key=lambda row: package_order("rpm", row[1])):
        provides = packages.get(name, {}).get("provides", [])
        packages[name] = {"version": version, "source": source.rsplit("-", 2)[0]}
        if name.startswith("kernel"):
            packages[name]["provides"] = [*provides, f"{name}-{version.rpartition(':')[2]}"]
    return packages
