"""Nodes that start in milliseconds: an image's files below a disk of their own, in their own namespaces."""

import json
import os
import shutil
import subprocess
from pathlib import Path

CONNECTIONS = Path(__file__).with_name("connection")
_ROOMY = "size=64g"
_START = f"""cd "$1"
mount -t tmpfs -o {_ROOMY} disk disk
cp -a "$3" disk/upper
mkdir -p disk/work disk/upper/faults
mount -t overlay -o "lowerdir=$2,upperdir=disk/upper,workdir=disk/work" root root
mount --bind control root/faults
mount --bind disk root/faults/disk
mount --bind "$4" root/faults/compiled
mount -t proc proc root/proc
mount -t tmpfs tmp root/tmp
echo started
read -r _"""
_ENVIRONMENT = ["PATH=/usr/sbin:/usr/bin", "HOME=/root", "PYTHONDONTWRITEBYTECODE=1"]


class Control:
    """The directory that the hook knows as /faults."""

    def __init__(self, directory):
        self.directory = directory
        (directory / "compiled").mkdir(parents=True, exist_ok=True)

    def arm(self, kind=None, step=None):
        for name in ("struck", "dropped"):
            (self.directory / name).unlink(missing_ok=True)
        (self.directory / "steps").write_text("")
        (self.directory / "plan").write_text(json.dumps({"kind": kind, "step": step}))

    @property
    def steps(self):
        return (self.directory / "steps").read_text().splitlines()

    def strike(self):
        (self.directory / "struck").touch()

    @property
    def has_struck(self):
        return (self.directory / "struck").exists()


class Sandbox:
    """`image` is a mounted image, and `state` what a sandbox saved. It ends with the process that made it."""

    def __init__(self, directory, image, state, compiled):
        self.name, self._directory, self.control = directory.name, directory, Control(directory / "control")
        for name in ("disk", "root", "control/disk"):
            (directory / name).mkdir()
        start = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "bash", "-ec", _START, "start"]
        self._process = subprocess.Popen(
            [*start, directory, image, state, compiled], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._process.stdout.readline() == b"started\n"
        own = f"/proc/{self._process.pid}"
        self.written = Path(f"{own}/root{directory}/disk/upper")
        self._beside = ["nsenter", f"--mount={own}/ns/mnt", f"--pid={own}/ns/pid_for_children"]
        self._enter = [*self._beside, "chroot", f"{directory}/root", "env", "-i", *_ENVIRONMENT]
        (directory / "enter").write_text(json.dumps(self._enter))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()
        shutil.rmtree(self._directory)

    @property
    def inventory_vars(self):
        return {
            "ansible_connection": "sandbox",
            "ansible_host": str(self._directory),
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_remote_tmp": "/tmp/ansible",
        }

    def sh(self, script, check=True):
        done = subprocess.run(
            [*self._enter, "bash", "-ec", script], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert not (check and done.returncode), f"{script}\n{done.stdout}{done.stderr}"
        return " ".join((done.stdout + done.stderr).split())

    def make_room(self):
        subprocess.run([*self._beside, "mount", "-o", f"remount,{_ROOMY}", self._directory / "disk"], check=True)

    def save(self, state):
        subprocess.run(["cp", "-a", self.written, state], check=True)

    def files(self):
        """All that differs from the image, by path: a file's content, a link's target, or None if it was deleted."""
        found = {}
        for at, directories, names in os.walk(self.written):
            for path in (Path(at, name) for name in directories + names):
                name = f"/{path.relative_to(self.written)}"
                if path.is_symlink():
                    found[name] = os.readlink(path)
                elif not path.is_dir():
                    found[name] = path.read_bytes() if path.is_file() else None
        return found
