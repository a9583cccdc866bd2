"""Throwaway Debian nodes in podman containers, for tests, Molecule and the demo. Needs root."""

from __future__ import annotations

import argparse
import fcntl
import functools
import hashlib
import json
import os
import re
import resource
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

STATE = Path("/var/cache/railyard-dev")
CONTAINERS_CONF = STATE / "containers.conf"
PROGRAMS = Path(__file__).resolve().parents[1] / "programs"

_BARE = "ca-certificates iproute2 mount"
_SSH = f"{_BARE} openssh-server sudo python3 python3-pip python3-setuptools build-essential pkgconf"
IMAGES = {
    "bare": ("trixie", _BARE),
    "tools": ("trixie", f"{_SSH} cmake meson ninja-build autoconf automake libtool"),
    "python39": ("bullseye", _SSH),
}

_USERS = """
useradd -m -s /bin/bash -p '*' admin
useradd -m -s /bin/bash -p '*' plain
echo 'admin ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin
"""

# UCX and NIXL ignore lo, and find their devices in sysfs. The addresses are reserved for documentation.
_ISOLATE = """set -e
mount -n -t sysfs sysfs /sys
ip link add veth0 type veth peer name veth1
ip address add 192.0.2.1/24 dev veth0
ip address add 192.0.2.2/24 dev veth1
for device in lo veth0 veth1; do ip link set $device up; done
exec "$@"
"""

_SSHD_CONFIG = """ListenAddress 127.0.0.1:{port}
HostKey /run/node/host_key
AuthorizedKeysFile /run/node/key.pub
AuthenticationMethods publickey
PidFile /run/node/sshd.pid
Subsystem sftp internal-sftp
"""

# A cache of the model hub may need its clients to be set as they are on this machine.
_HUB = [
    f"{name}={value}" for name, value in os.environ.items() if re.fullmatch(r"HF_HUB_(\w+_TIMEOUT|DISABLE_XET)", name)
]

_DROP = """for process in /proc/[0-9]*; do
    pid=${process#/proc/}
    case $(cat "$process/comm" 2>/dev/null) in
        sshd*) [ "$pid" = "$(cat /run/node/sshd.pid)" ] || { kill "$pid" && echo "$pid"; } ;;
    esac
done
true"""

# What any visit leaves behind: Ansible's temporary files, their directories' times, and the records of logins and sudo.
_TRACES = re.compile(
    r"""C\ (/root|/home/[^/]+|(/var)?/tmp)
      | .\ (/root|/home/[^/]+)/(\.ansible(/.*)?|\.sudo_as_admin_successful)
      | C\ /var/lib/rpm/rpmdb\.sqlite-(shm|wal)  # SQLite touches these when rpm only reads
      | .\ ((/var)?/tmp/\.?ansible|/run/sudo|/run/utmp|/var/log/(wtmp|lastlog)).*""",
    re.VERBOSE,
)


class Node:
    """A container on the machine's own network. `Node(name)` is one that is already running."""

    network = "host"

    def __init__(self, name):
        self.name = name
        self._directory = STATE / "nodes" / name

    @classmethod
    def start(cls, name_hint, image="bare", tag=None):
        # Short, because SSH's control socket lives below this name.
        hint = re.sub(r"[^a-z0-9]+", "-", name_hint.lower())[:20].strip("-")
        return cls(f"railyard-{hint}-{secrets.token_hex(3)}").create(image, tag)

    def create(self, image="bare", tag=None):
        """Start afresh under this very name. `tag` is a commit of a node of that image."""
        tag = tag or build_image(image)
        self.remove()
        self._directory.mkdir(parents=True, mode=0o700)
        options = ["--detach", "--init", f"--network={self.network}", "--pull=never"]
        options += ["--cap-add=SYS_CHROOT,AUDIT_WRITE"]
        names = [f"--name={self.name}", f"--hostname={self.name}", f"--add-host={self.name}:127.0.0.1"]
        try:
            _podman("run", *options, *names, *(f"--env={setting}" for setting in _HUB), tag, "sleep", "infinity")
            if _has_sshd(image):
                self._start_sshd()
            self.forget_changes()
        except BaseException:
            self.remove()
            raise
        return self

    def remove(self):
        _podman("rm", "--force", "--ignore", "--time=0", self.name)
        shutil.rmtree(self._directory, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.remove()

    def sh(self, script, user="root", login=False, check=True, isolated=False, timeout=600):
        """Run a bash script, which stops at its first failing command. `isolated` leaves it no route out."""
        home = "/root" if user == "root" else f"/home/{user}"
        command = ["timeout", str(timeout), "bash", "-lc" if login else "-c", f"set -e\n{script}"]
        if user != "root":
            become = 'exec setpriv --reuid="$0" --regid="$(id -g "$0")" --init-groups --inh-caps=-all "$@"'
            command = ["sh", "-c", become, user, *command]
        if isolated:
            command = ["unshare", "--net", "--mount", "sh", "-c", _ISOLATE, "isolate", *command]
        options = [f"--workdir={home}", f"--env=HOME={home}", f"--env=USER={user}"]
        return _podman("exec", *options, *(["--privileged"] if isolated else []), self.name, *command, check=check)

    def says(self, script, user="root"):
        """What a script prints in a new login shell, on one line."""
        return " ".join(self.sh(script, user, login=True).stdout.split())

    def put(self, local, remote):
        """Copy a file to `remote`, or a directory's contents into it. The copy belongs to root."""
        _podman("exec", self.name, "mkdir", "-p", os.path.dirname(remote))
        _podman("cp", f"{local}/." if Path(local).is_dir() else str(local), f"{self.name}:{remote}")

    def forget_changes(self):
        (self._directory / "baseline").write_text(_podman("diff", self.name).stdout)

    def changes(self):
        """Lines such as `A /opt/x` (added, changed, deleted) since the start, less the traces of a mere visit."""
        lines = set(_podman("diff", self.name).stdout.splitlines())
        parents = {f"C {os.path.dirname(line[2:])}" for line in lines}
        baseline = set((self._directory / "baseline").read_text().splitlines())
        return sorted(line for line in lines - parents - baseline if not _TRACES.fullmatch(line))

    def stamps(self, paths):
        """The inode and change time of all below `paths`, which the shell expands. Any write shows in them."""
        return set(self.sh(f"find {paths} -printf '%p %i %C@\\n'").stdout.splitlines())

    def inventory_vars(self, user="root"):
        port = self._directory / "port"
        if not port.exists():
            # Naming a user makes this connection copy files the slow way.
            named = {} if user == "root" else {"ansible_user": user}
            return {"ansible_connection": "containers.podman.podman", "ansible_host": self.name, **named}
        known_hosts = self._directory / "known_hosts"
        return {
            "ansible_connection": "ssh",
            "ansible_host": "127.0.0.1",
            "ansible_port": int(port.read_text()),
            "ansible_user": user,
            "ansible_ssh_private_key_file": str(self._directory / "key"),
            "ansible_ssh_common_args": f"-F /dev/null -o IdentitiesOnly=yes -o UserKnownHostsFile={known_hosts}",
            "ansible_control_path_dir": str(self._directory),
            "ansible_pipelining": True,
        }

    def drop_connections(self):
        """End the open SSH connections, but not the listener. Returns how many processes that took."""
        return len(self.sh(_DROP).stdout.split())

    def _start_sshd(self):
        files = self._directory
        for key in ("key", "host_key"):
            _run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", self.name, "-f", str(files / key))
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        (files / "port").write_text(str(port))
        (files / "known_hosts").write_text(f"[127.0.0.1]:{port} {(files / 'host_key.pub').read_text()}")
        (files / "sshd_config").write_text(_SSHD_CONFIG.format(port=port) + f"SetEnv {' '.join(_HUB)}\n" * bool(_HUB))
        self.put(files, "/run/node")
        # sshd writes its pid once it listens.
        self.sh(
            "cd /run/node; rm key; chmod a+rx . key.pub; mkdir -p /run/sshd; /usr/sbin/sshd -f $PWD/sshd_config\n"
            "until [ -s sshd.pid ]; do sleep 0.05; done",
            timeout=20,
        )


@functools.cache
def build_image(image):
    """The image's tag. It is built only when its definition is new."""
    suite, packages = IMAGES[image]
    files = _machine_settings()
    setup = "update-ca-certificates\n" + (_USERS if _has_sshd(image) else "")
    options = ["--variant=apt", "--components=main,contrib,non-free", f"--include={packages}"]
    options += [f"--aptopt={line}" for line in _apt_settings()]
    digest = hashlib.sha256(json.dumps([suite, options, files, setup]).encode()).hexdigest()[:12]
    tag = f"localhost/railyard-{image}:{digest}"
    configure_podman()
    with open(STATE / f"image-{image}.lock", "w") as lock, tempfile.TemporaryDirectory(dir=STATE) as scratch:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _podman("image", "exists", tag, check=False).returncode:
            print(f"Building the image {tag} (Debian {suite} with {packages})", file=sys.stderr)
            for number, (path, text) in enumerate(files.items()):
                Path(scratch, str(number)).write_text(text)
                options.append(f'--customize-hook=install -D -m 644 {scratch}/{number} "$1{path}"')
            Path(scratch, "setup").write_text(setup)
            options.append(f'--customize-hook=chroot "$1" sh -e <{scratch}/setup')
            _run("mmdebstrap", *options, suite, f"{scratch}/root.tar")
            _podman("import", f"{scratch}/root.tar", tag)
    return tag


@functools.cache
def configure_podman():
    """Point this process and its children at settings that also work inside a VM or a CI sandbox."""
    pid_max = int(Path("/proc/sys/kernel/pid_max").read_text())
    limits = []
    # podman's defaults may exceed the hard limits, which a sandboxed root cannot raise.
    for name, kind, most in (("nofile", resource.RLIMIT_NOFILE, 65536), ("nproc", resource.RLIMIT_NPROC, pid_max)):
        hard = resource.getrlimit(kind)[1]
        limit = most if hard == resource.RLIM_INFINITY else min(hard, most)
        limits.append(f"{name}={limit}:{limit}")
    STATE.mkdir(parents=True, exist_ok=True)
    draft = STATE / f"containers.conf.{secrets.token_hex(4)}"
    # crun refuses hybrid cgroups.
    draft.write_text(f'[containers]\ndefault_ulimits = {json.dumps(limits)}\n\n[engine]\nruntime = "runc"\n')
    draft.replace(CONTAINERS_CONF)
    os.environ["CONTAINERS_CONF"] = str(CONTAINERS_CONF)


def _has_sshd(image):
    return "openssh-server" in IMAGES[image][1]


def _machine_settings():
    """The files that let a node reach the Python index as this machine does. Local directories are left out."""
    files = {"/usr/local/share/ca-certificates/machine.crt": Path("/etc/ssl/certs/ca-certificates.crt").read_text()}
    listed = _run(sys.executable, "-m", "pip", "config", "list", check=False).stdout
    found = re.findall(r"(?m)^(\S+)\.(index-url|extra-index-url|trusted-host|proxy)='(.*)'$", listed)
    settings = {}
    for _, name, value in sorted(found, key=lambda row: row[0] == ":env:"):
        settings[name] = " ".join(word for word in value.split() if not word.startswith(("file:", "/")))
    if any(settings.values()):
        files["/etc/pip.conf"] = "[global]\n" + "".join(f"{name} = {text}\n" for name, text in settings.items() if text)
    return files


def _apt_settings():
    return re.findall(
        r"(?mi)^Acquire::(?:https?::Proxy|Check-Valid-Until|Check-Date) .*", _run("apt-config", "dump").stdout
    )


def _podman(*arguments, check=True):
    configure_podman()
    return _run("podman", *arguments, check=check)


def _run(*command, check=True):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if check and done.returncode:
        shown = " ".join(command).replace(_ISOLATE, "...")
        raise RuntimeError(f"{shown}\nexited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("image", help="build images ahead of their use").add_argument("images", nargs="+")
    create = commands.add_parser("create", help="start a node afresh, and print its inventory variables")
    create.add_argument("--image", choices=IMAGES, default="bare")
    remove = commands.add_parser("remove", help="remove a node, if it is there")
    show = commands.add_parser("try", help="run steps of programs/try-stack in a login shell, with no route out")
    for command in (create, remove, show):
        command.add_argument("name")
    show.add_argument("steps", nargs="+")
    arguments = parser.parse_args()
    if arguments.command == "image":
        print(*map(build_image, arguments.images), sep="\n")
    elif arguments.command == "create":
        print(json.dumps(Node(arguments.name).create(arguments.image).inventory_vars()))
    elif arguments.command == "remove":
        Node(arguments.name).remove()
    else:
        for step in arguments.steps:
            print(try_stack(Node(arguments.name), step), flush=True)


def try_stack(node, step, user="root"):
    """Use the node's stack as a person would, through one step of programs/try-stack. Returns what it printed."""
    node.put(PROGRAMS, "/usr/local/src/programs")
    return node.sh(f"bash /usr/local/src/programs/try-stack {step}", user, login=True, isolated=True).stdout


if __name__ == "__main__":
    try:
        main()
    except RuntimeError as error:
        sys.exit(str(error))
