"""Builds images with the playbook, and looks into them with podman and tarfile."""

from __future__ import annotations

import fcntl
import functools
import json
import re
import secrets
import subprocess
import tarfile
import tempfile
from pathlib import Path

from .nodes import _ISOLATE, PROGRAMS, STATE, _podman, configure_podman
from .playbooks import start_playbook

HOST = "railyard-image"
_DERIVED = "railyard-base-"
# Written apart from the product's own list, from what an image must not hold.
LEFTOVERS = re.compile(
    r"""\.ko(\.(xz|zst|gz))?$ | ^(usr/)?lib/modules/ | ^var/lib/dkms/
      | ^(etc|usr/lib|lib)/systemd/(system|user)/ | ^etc/(init\.d|rc\w\.d)/
      | ^usr/lib[^/]*/([^/]+/)?lib(cuda|nvidia-\w+)\.so
      | ssh_host_\w+_key | ^etc/machine-id
      | ^etc/apt/(auth\.conf|sources\.list|apt\.conf\.d/.*railyard) | ^etc/yum\.repos\.d/ | ^root/\.
      | ^var/lib/apt/lists/ | ^var/cache/(apt|dnf)/ | \.(deb|rpm)$ | ^var/log/ | ^(var/)?tmp/
      | ^opt/railyard/(work|downloads|logs|repositories|lease\.json)""",
    re.VERBOSE,
)
FOR_BUILDS = re.compile(
    r"""\.(h|hpp|cuh|a|la)$ | ^usr/include/
      | /(bin|libexec)/(.*/)?([\w-]+-)?(gcc|g\+\+|cc|c\+\+|cpp|cc1|as|ld|make|cmake|nvcc|cicc|hipcc|rustc)(-\d+)?$""",
    re.VERBOSE,
)
_open_workshops = []


@functools.cache
def _turn():
    return (STATE / "workshops.lock").open("w")


class Workshop:
    """A cache directory and a name of its own. As a context manager, it removes the images that it made.

    All share podman's layers and buildah's list of containers, so one process at a time has workshops.
    """

    def __init__(self, base):
        configure_podman()
        self.base, self.name = base, f"localhost/railyard-test-{secrets.token_hex(4)}:1"
        self._scratch = tempfile.TemporaryDirectory(dir=STATE)
        self.cache = Path(self._scratch.name, "cache")
        self._made = []

    def __enter__(self):
        if not _open_workshops:
            fcntl.lockf(_turn(), fcntl.LOCK_EX)
        _open_workshops.append(self)
        return self

    def __exit__(self, *_):
        try:
            self._clean_up()
        finally:
            _open_workshops.remove(self)
            if not _open_workshops:
                fcntl.lockf(_turn(), fcntl.LOCK_UN)

    def _clean_up(self):
        self.forget_layers()
        self._scratch.cleanup()
        if self.base.startswith(f"localhost/{_DERIVED}"):
            below = inspect(self.base)["RootFS"]["Layers"][-1]
            for image in [*(one["Id"] for one in _cached() if below in one["RootFS"]["Layers"]), self.base]:
                _podman("rmi", "--force", image, check=False)

    def start(self, variables, *args, hosts=None, **options):
        own = {"railyard_image_base": self.base, "railyard_image_name": self.name}
        variables = {**own, "railyard_image_cache": str(self.cache), **variables}
        return start_playbook("playbooks/image.yml", hosts or {}, variables, *args, **options)

    def run(self, variables, *args, **options):
        result = self.start(variables, *args, **options).finish(timeout=3600)
        assert "Traceback" not in result.output
        return result

    def build(self, variables, *args, **options):
        result = self.run(variables, *args, **options)
        assert result.rc == 0, f"the playbook exited with {result.rc}"
        self._made.append(Image(result))
        return self._made[-1]

    def forget_layers(self):
        """Remove its images, and the cached layers that they are made of."""
        tops = {layer for image in self._made for layer in image.layers.values()}
        ours = [image["Id"] for image in _cached() if image["RootFS"]["Layers"][-1] in tops]
        for image in {*ours, *(image.id for image in self._made)}:
            _podman("rmi", "--force", image, check=False)

    def adopt_store(self, node):
        """Fill the cache with what a node has built, so that a slow stack is not compiled twice."""
        home = self.cache / "format-1"
        home.mkdir(parents=True)
        for inside, outside in {"store": "store", "downloads": "downloads", "receipts/store": "store-receipts"}.items():
            _podman("cp", f"{node.name}:/opt/railyard/{inside}", str(home / outside))


class Image:
    def __init__(self, result):
        self.result = result
        self.record = json.loads((result.output_dir / f"{HOST}.image.json").read_text())
        self.id = self.record["id"]
        self.layers = {layer["name"]: layer["digest"] for layer in self.record["layers"]}
        self.made = [layer["name"] for layer in self.record["layers"] if not layer["reused"]]
        self.compiled = re.findall(rf"(?m)^{HOST}: building (\w+)-", result.output)

    @property
    def components(self):
        labels = inspect(self.id)["Config"]["Labels"]
        return {key.split(".")[2]: text for key, text in labels.items() if key.startswith("railyard.component.")}

    def says(self, *command, options=()):
        return says(self.id, *command, options=options)

    def search(self, *needles):
        return search(self.id, len(self.layers), *needles)


def _cached():
    names = _podman("images", "--format={{.Repository}}:{{.Tag}}", "localhost/railyard-cache").stdout.split()
    return json.loads(_podman("image", "inspect", *names, check=False).stdout or "[]") if names else []


def inspect(image):
    return json.loads(_podman("image", "inspect", image).stdout)[0]


def says(image, *command, options=()):
    """What a plain `podman run` prints, with no network."""
    return _podman("run", "--rm", "--pull=never", "--network=none", *options, image, *command).stdout.strip()


def try_stack(image, step, user="nobody"):
    """One step of programs/try-stack, in a plain `podman run` that joins a network with no route out."""
    configure_podman()
    run = ["podman", "run", "--rm", "--pull=never", "--network=host", f"--user={user}", f"--volume={PROGRAMS}:/src:ro"]
    # podman needs the machine's own /sys. The container's shows the new network.
    isolate = ["unshare", "--net", "sh", "-c", _ISOLATE.replace("mount -n -t sysfs sysfs /sys\n", ""), "isolate"]
    done = subprocess.run([*isolate, *run, image, "bash", "/src/try-stack", step], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def search(image, count, *needles):
    """The files of the top `count` layers, and those of them, or `history`, that hold one of `needles`."""
    files, holding = [], []
    wanted = [needle.encode() for needle in needles]
    with tempfile.TemporaryDirectory(dir=STATE) as scratch:
        _podman("push", "--quiet", image, f"dir:{scratch}")
        manifest = json.loads(Path(scratch, "manifest.json").read_text())
        described = json.dumps(manifest).encode() + Path(scratch, manifest["config"]["digest"][7:]).read_bytes()
        holding += ["history"] * any(needle in described for needle in wanted)
        for layer in manifest["layers"][-count:]:
            with tarfile.open(Path(scratch, layer["digest"][7:])) as archive:
                for member in archive:
                    if member.isdir() or Path(member.name).name.startswith(".wh."):
                        continue
                    files.append(member.name)
                    content = archive.extractfile(member).read() if wanted and member.isfile() else b""
                    holding += [member.name] * any(needle in content + member.linkname.encode() for needle in wanted)
    return files, holding


def working_containers():
    listing = subprocess.check_output(["buildah", "containers", "--format={{.ContainerName}}"], text=True)
    return {name for name in listing.split() if name.startswith("railyard-image-")}


def derive(base, script, *changes):
    """A stand-in base: the image after a shell script, with `changes` as lines of a Containerfile."""
    name = f"{_DERIVED}{secrets.token_hex(4)}"
    try:
        _podman("run", f"--name={name}", "--network=host", "--pull=never", base, "bash", "-ec", script)
        _podman("commit", "--quiet", "--change=CMD /bin/bash", *(f"--change={line}" for line in changes), name, name)
    finally:
        _podman("rm", "--force", "--ignore", name)
    return f"localhost/{name}:latest"
