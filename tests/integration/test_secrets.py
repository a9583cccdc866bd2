"""One node's whole life with every kind of secret set. strace notes each command line, here and on the node."""

import contextlib
import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import networks
from support.checkouts import commit, write
from support.networks import Mirror
from support.nodes import _podman
from support.playbooks import run_on
from support.sources import Site

TOKEN, SIGNATURE, COMMIT = "hf_notARealToken", "signedQuery0123", "5" * 40
SECRETS = [*networks.SECRETS, TOKEN, SIGNATURE]
STRACE = ["strace", "--follow-forks", "--quiet=all", "--trace=execve", "--signal=none", "--string-limit=99999"]
MADE = {"builder": "make", "install_args": ["install", "TO={destdir}{prefix}"]}

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def commands_noted(node, log):
    listing = _podman("top", node.name, "hpid", "args").stdout
    (sshd,) = (line.split()[0] for line in listing.splitlines() if "[listener]" in line)
    with subprocess.Popen([*STRACE, f"--output={log}", f"--attach={sshd}"]) as tracer:
        try:
            yield
        finally:
            tracer.terminate()


def publish(node, directory, tarballs):
    commit(
        directory / "one", {"Makefile": "all:\ninstall:\n\tinstall -D say $(TO)/bin/one", "say": "#!/bin/sh\necho one"}
    )
    (directory / "side-1.0.tar.gz").write_bytes((tarballs / "side-1.0.tar.gz").read_bytes())
    listing = {"sha": COMMIT, "siblings": [{"rfilename": "config.json"}]}
    write(directory, {f"api/models/team/model/revision/{name}": json.dumps(listing) for name in ("main", COMMIT)})
    write(directory, {f"team/model/resolve/{COMMIT}/config.json": "{}"})
    node.sh("apt-get -qq update; apt-get -qqy install --no-install-recommends git python3-dev >/dev/null")
    node.sh("pip download --quiet --dest /tmp/wheels uv==0.13.15 pip==25.3 idna; rm -f /etc/pip.conf")
    _podman("cp", f"{node.name}:/tmp/wheels", str(directory / "simple"))
    Site(directory).index("x://simple")


def holding_a_secret(paths):
    def content(path):
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    return [path for path in paths if path.is_file() and any(secret.encode() in content(path) for secret in SECRETS)]


def test_no_secret_is_shown_passed_as_an_argument_or_stored(node, stack, tarballs, tmp_path):
    served, kept, logs = (tmp_path / name for name in ("served", "kept", "logs"))
    for directory in (served, kept, logs):
        directory.mkdir()
    publish(node, served, tarballs)
    authority, traced = networks.make_authority(tmp_path), tmp_path / "traced"
    playbook = Path(sys.executable).with_name("ansible-playbook")
    traced.write_text(f'#!/bin/sh\nexec {" ".join(STRACE)} --seccomp-bpf -A -o {logs}/controller {playbook} "$@"\n')
    traced.chmod(0o755)
    with (
        Mirror(served, authority, networks.MIRROR_PASSWORD) as mirror,
        Mirror(served, authority) as hub,
        networks.proxy(tmp_path) as proxy,
        commands_noted(node, logs / "node"),
    ):
        variables = stack(
            components={"one": {**MADE, "source": f"git+{mirror.login}/one/.git@fix/main"}},
            python_origin="existing",
            python_packages=["idna"],
            python_index=f"{mirror.login}/simple",
            huggingface_models=["team/model@main"],
            huggingface_endpoint=hub.url,
            huggingface_token=TOKEN,
            proxy=proxy.url,
            no_proxy=node.says("cut -d / -f 3 /etc/apt/sources.list | sort -u"),
            ca_certificate=str(authority),
            cache=str(kept / "cache"),
            output_dir=str(kept / "output"),
        )
        side = {"railyard_side_enabled": True, "railyard_side_source": f"{mirror.login}/side-1.0.tar.gz?s={SIGNATURE}"}
        lock = {"railyard_lock": str(kept / "railyard.lock"), **side}

        def run(name, more, succeeds=True):
            options = {"playbook": f"playbooks/{name}.yml", "ansible_bin": traced, "succeeds": succeeds}
            result = run_on(node, variables | more, "-vvv", "--diff", user="admin", **options)
            assert [secret for secret in SECRETS if secret in result.output + result.trace] == [], name

        run("site", {})
        run("site", side | {"railyard_side_source": f"{mirror.login}/gone-1.0.tar.gz?s={SIGNATURE}"}, succeeds=False)
        run("upgrade", side | {"railyard_scheduler": "none"})
        assert node.says("one; side; python -c 'import idna'; ls $HF_HUB_CACHE") == "one side plain models--team--model"
        # git, pip, uv and the download of the model have all gone through the proxy.
        assert [proxy.connections_to(server) for server in (mirror, hub)] == [mirror.connections, hub.connections]
        assert {request.headers["Authorization"] for request in hub.requests} == {f"Bearer {TOKEN}"}
        for name in ("lock", "plan", "verify", "snapshot", "sbom", "rollback"):
            run(name, lock)
        run("mirror", lock | {"railyard_mirror": str(kept / "mirror")})

    assert '"git"' in (logs / "node").read_text() and '"ssh"' in (logs / "controller").read_text()
    assert {path.name for path in kept.iterdir()} == {"cache", "output", "railyard.lock", "mirror"}
    assert holding_a_secret([*logs.iterdir(), *kept.rglob("*")]) == []
    patterns = " ".join(f"-e '{secret}'" for secret in SECRETS)
    assert node.says(f"grep -rlsF {patterns} /opt /etc /home /root /run /tmp /var/{{cache,lib,log,tmp}} || true") == ""
