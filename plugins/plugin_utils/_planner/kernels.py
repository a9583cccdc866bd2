"""The kernels that modules are built for, and the packages that this takes."""

from __future__ import annotations

import re

from ...module_utils._base.records import Json
from ...module_utils._base.versions import upstream_version
from .._catalog.conditions import Situation


def kernel_situation(situation: Situation, evidence: Json, target: str) -> Situation:
    kernel, packages = evidence["kernel"], evidence["packages"] or {}
    releases = _releases(evidence, target)
    is_deb = evidence["os"]["family"] == "deb"
    headers = {
        release: f"linux-headers-{release}" if is_deb else _devel_package(release, packages) for release in releases
    }
    flavours = [name[12:] for name in packages if re.fullmatch(r"linux-image-(?!unsigned|extra)[a-z].*", name)]
    gcc = situation.versions.get("gcc")
    has_other_compiler = is_deb and kernel["release"] in releases and kernel["compiler"] not in (None, gcc)
    lists = {
        "kernel_release": releases,
        # A kernel that was built by hand has its headers without a package.
        "kernel_headers": [
            name
            for release, name in headers.items()
            if release not in kernel["with_headers"] or name in packages or not is_deb
        ],
        "kernel_header_meta": [f"linux-headers-{flavour}" for flavour in flavours]
        if is_deb
        else ["kernel-devel-matched"],
        # DKMS asks for this package, and its newest version would bring half of a new kernel.
        "kernel_matched_headers": [name.replace("-devel-", "-devel-matched-") for name in [*headers.values()][-1:]],
        "kernel_extra_modules": [f"linux-modules-extra-{r}" for r in releases if f"linux-modules-{r}" in packages],
        "kernel_compiler": [f"gcc-{kernel['compiler']}"] if has_other_compiler else [],
    }
    secure_boot = kernel["secure_boot"] if target == "host" else None
    facts = {"secure_boot": {"enrolled" if secure_boot["enrolled"] else "unenrolled"} if secure_boot else set()}
    certificate, key_command = _signing_key(situation)
    values = {
        "kernel_version": upstream_version(releases[-1]) if releases else "",
        "dkms_certificate": (secure_boot or {}).get("certificate") or certificate,
        "dkms_key_command": key_command,
    }
    return situation.extend(facts, values=values, lists=lists)


def _signing_key(situation: Situation) -> tuple[str, str]:
    """The certificate that DKMS looks for, and how to make it ahead of the first build. DKMS 3.0 has no such action."""
    if situation.holds({"os": "ubuntu:*"}):
        return "/var/lib/shim-signed/mok/MOK.der", "update-secureboot-policy --new-key"
    certificate = "/var/lib/dkms/mok.pub"
    if situation.holds({"os": "debian:12"}):
        request = "openssl req -new -x509 -nodes -days 36500 -subj /CN=DKMS -newkey rsa:2048"
        return certificate, f"{request} -keyout /var/lib/dkms/mok.key -outform DER -out {certificate}"
    return certificate, "dkms generate_mok"


def _releases(evidence: Json, target: str) -> list[str]:
    """A host needs its running kernel and the next. An image runs on a builder's kernel, which does not count."""
    kernel = evidence["kernel"]
    if target == "container":
        return []
    running = [kernel["release"]] if target == "host" or not kernel["next"] else []
    needed = list(dict.fromkeys(filter(None, [*running, kernel["next"]])))
    # A reboot into the next kernel must not make a difference of the one that ran before.
    for receipt in evidence["state"]["system"].values():
        built = receipt["spec"].get("kernels", [])
        if built and built[-1:] == needed and set(built) <= set(kernel["installed"]):
            return list(built)
    return needed


def _devel_package(release: str, packages: Json) -> str:
    """Amazon Linux names a later series apart, as kernel6.12, and so does Red Hat the kernel with 64 KiB pages."""
    version, _, arch = release.rpartition(".")
    series = "kernel" + ".".join(release.split(".")[:2])
    return f"{'kernel-64k' if arch.endswith('+64k') else series if series in packages else 'kernel'}-devel-{version}"
