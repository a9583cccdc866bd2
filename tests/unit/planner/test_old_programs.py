"""What a plan does for the older podman, Docker and DKMS that some systems come with."""

import pytest
from support.planning import Planner, files_of, secure_boot

NO_GROUPS = "Environment=NVIDIA_CTK_CDI_GENERATE_FEATURE_FLAGS=no-additional-gids-for-device-nodes\n"
TOOLKIT = ["container_toolkit"]


@pytest.mark.parametrize(
    ("system", "is_old"),
    [("ubuntu:24.04", True), ("debian:12", True), ("amzn:2023", True), ("debian:13", False), ("rocky:9.6", False)],
)
def test_the_cdi_file_is_one_that_the_system_s_engine_reads(system, is_old):
    spec = Planner("hgx-h100", system).sets(TOOLKIT)["container_toolkit"]
    settings = [text for path, text in files_of(spec).items() if "/nvidia-cdi-refresh.service.d/" in path]
    assert any(NO_GROUPS in text for text in settings) == is_old
    assert ("restart nvidia-cdi-refresh" in str(spec.get("commands"))) == is_old


@pytest.mark.parametrize(("system", "warns"), [("ubuntu:22.04", True), ("ubuntu:24.04", False)])
def test_a_podman_that_cannot_give_gpus_is_a_warning(system, warns):
    plan = Planner("hgx-h100", system).plan(TOOLKIT, container_toolkit_engine="podman")
    assert any("CDI file needs 4.1" in warning for warning in plan.document["warnings"]) == warns


@pytest.mark.parametrize(
    ("system", "command", "certificate"),
    [
        ("ubuntu:22.04", "update-secureboot-policy --new-key", "/var/lib/shim-signed/mok/MOK.der"),
        ("debian:12", "-keyout /var/lib/dkms/mok.key", "/var/lib/dkms/mok.pub"),
        ("debian:13", "dkms generate_mok", "/var/lib/dkms/mok.pub"),
    ],
)
def test_the_advice_for_secure_boot_makes_the_key_that_this_dkms_signs_with(system, command, certificate):
    files = {path: text for path, text in secure_boot(enrolled=False)["files"].items() if "dkms" not in path}
    refusal = Planner("hgx-h100", system, files=files).refusal(["nvidia_driver"])
    assert command in refusal
    assert f"mokutil --import {certificate}" in refusal
