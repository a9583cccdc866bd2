"""Mirrors, and the credentials in URLs."""

import base64
import hashlib
import shutil

from support.playbooks import run_on, serve
from support.sbom import bom_of, sha256

PASSWORD = "open-sesame"


def test_a_mirror_and_a_source_get_their_password_and_nothing_else_does(node, stack, server, tarballs, tmp_path):
    mirrored = f"mirror/{server.url.removeprefix('http://')}"
    shutil.copytree(tarballs, tmp_path / mirrored)
    shutil.copy(tarballs / "side-1.0.tar.gz", tmp_path)
    direct = len(server.requests)
    with serve(tmp_path, f"me:{PASSWORD}") as private:
        url = private.url.replace("//", f"//me:{PASSWORD}@")
        missing = run_on(node, stack("side", side_source=f"{url}/gone-1.0.tar.gz"), "-vvv", succeeds=False)
        variables = stack("low", "side", mirror=f"{url}/mirror", side_source=f"{url}/side-1.0.tar.gz")
        result = run_on(node, variables, "-vvv", "--diff")
    assert f"cannot download {private.url}/gone-1.0.tar.gz (HTTP Error 404" in missing.failure("node")
    assert sorted(private.requests) == ["/gone-1.0.tar.gz", f"/{mirrored}/low-1.0.tar.gz", "/side-1.0.tar.gz"]
    assert len(server.requests) == direct
    assert node.says("low; side") == "low plain side plain"

    bom = bom_of(node, variables)
    for name, origin in (("low", server.url), ("side", private.url)):
        component = bom.one(f"generic/{name}@")
        assert [one["url"] for one in component["externalReferences"]] == [f"{origin}/{name}-1.0.tar.gz"]
        assert sha256(component) == hashlib.sha256((tarballs / f"{name}-1.0.tar.gz").read_bytes()).hexdigest()
    assert "/mirror" not in bom.text

    written = [bom.text, *(path.read_text() for path in result.output_dir.iterdir())]
    for secret in (PASSWORD, base64.b64encode(f"me:{PASSWORD}".encode()).decode()):
        assert not any(
            secret in text for text in (missing.output, missing.trace, result.output, result.trace, *written)
        )
        assert node.says(f"grep -rlF {secret} /opt /etc /root /run /tmp /var/log /var/tmp || true") == ""


def test_the_error_names_the_file_that_a_mirror_lacks(node, stack, server, tmp_path):
    with serve(tmp_path) as empty:
        result = run_on(node, stack("low", mirror=empty.url), succeeds=False)
    wanted = f"{empty.url}/{server.url.removeprefix('http://')}/low-1.0.tar.gz"
    assert f"cannot download {wanted} (HTTP Error 404" in result.failure("node")
