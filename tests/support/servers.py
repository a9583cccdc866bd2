"""Throwaway servers: nodes with systemd as PID 1, sshd, and a real kernel on disk that never runs. Needs root.

The containers are unprivileged, so they can neither load a module nor change a sysctl of this machine.
`ubuntu2404` and `rocky9` are stand-ins: Debian 13 under another name. Any other name is taken for a real base image.
"""

from __future__ import annotations

import contextlib
import fcntl
import functools
import hashlib
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

from standins import rocky
from standins.tree import opened

from . import nodes, trees, vendors
from .nodes import STATE, Node, _podman

nodes.IMAGES.setdefault("bookworm", ("bookworm", nodes.IMAGES["bare"][1]))

_APT = """export DEBIAN_FRONTEND=noninteractive
get() { apt-get -qq -o Dpkg::Options::=--force-unsafe-io install --no-install-recommends "$@"; }
"""
_SYSTEM = "systemd systemd-sysv dbus udev kmod procps python3 sudo openssh-server initramfs-tools zstd"
_KERNEL = f"get {_SYSTEM} gcc g++ make libc6-dev linux-image-{{}}\nget linux-headers-$(ls /lib/modules)\n"

# Every DKMS build runs depmod, which reads every module. Only those that a vendor replaces are kept.
_DEBIAN = r"""
sed -i 's/ non-free$/& non-free-firmware/' /etc/apt/sources.list
{
    echo 'path-exclude=*/modules/*/kernel/*'
    for kept in infiniband gpu/drm/nouveau gpu/drm/amd net/ethernet/mellanox; do
        echo "path-include=*/modules/*/kernel/drivers/$kept/*"
    done
    echo force-unsafe-io
} >/etc/dpkg/dpkg.cfg.d/server
mkdir -p /etc/initramfs-tools/conf.d
printf '%s\n' MODULES=list COMPRESS=zstd COMPRESSLEVEL=1 BUSYBOX=n RESUME=none FSTYPE=ext4 \
    >/etc/initramfs-tools/conf.d/server
apt-get -qq update
"""

# NVIDIA's module does not compile against the security source's kernels. What came from there is taken back.
_NO_SECURITY = """
sed -i /security/d /etc/apt/sources.list
printf '%s\\n' 'Package: *' 'Pin: release o=Debian' 'Pin-Priority: 1001' >/tmp/pin
apt-get -qq update
apt-get -qq -o Dir::Etc::Preferences=/tmp/pin --allow-downgrades dist-upgrade
"""

# The network is this machine's, so nothing may listen on it or reach out unasked.
_FINISH = """
systemctl mask --force ssh.service ssh.socket sshd.service sshd.socket getty.target console-getty.service \
    systemd-resolved.service systemd-networkd.service systemd-timesyncd.service timers.target \
    systemd-modules-load.service sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
    sys-fs-fuse-connections.mount dev-hugepages.mount
rm -f /usr/sbin/policy-rc.d
useradd -m -s /bin/bash -p '*' admin
useradd -m -s /bin/bash -p '*' plain
usermod -p '*' root
echo 'admin ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin
"""

_REAL = f"""{_APT}
if command -v apt-get; then
    apt-get -qq update
    kernel=linux-image-$(dpkg --print-architecture)
    ! grep -q ^ID=ubuntu /etc/os-release || kernel=linux-image-virtual
    get {_SYSTEM} ca-certificates iproute2 $kernel
else
    dnf -y install systemd systemd-udev dbus kmod procps-ng python3 sudo openssh-server iproute util-linux kernel
    for image in /lib/modules/*/vmlinuz; do cp $image /boot/vmlinuz-$(basename $(dirname $image)); done
fi
{_FINISH}"""


def _os_release(**fields):
    text = "".join(f'{name}="{value}"\n' for name, value in fields.items())
    return f"cat >/usr/lib/os-release <<'END'\n{text}END\n"


_UBUNTU = _os_release(
    PRETTY_NAME="Ubuntu 24.04 (stand-in)", NAME="Ubuntu", ID="ubuntu", ID_LIKE="debian", VERSION_ID="24.04",
    VERSION_CODENAME="noble", UBUNTU_CODENAME="noble",
)  # fmt: skip
_ROCKY = _os_release(
    PRETTY_NAME="Rocky Linux 9.7 (stand-in)", NAME="Rocky Linux", ID="rocky", ID_LIKE="rhel centos fedora",
    VERSION_ID="9.7", PLATFORM_ID="platform:el9",
)  # fmt: skip
_ROCKY += rf"""
# The kernel takes the name of Rocky's, down to the version that modules are built for.
old=$(ls /lib/modules) new={rocky.KERNEL}.x86_64
mv /lib/modules/$old /lib/modules/$new
for file in /boot/*-$old; do mv $file ${{file%$old}}$new; done
(cd /lib/modules/$new/build && sed -i "/^include\|^KBUILD/!s/$old/$new/" \
    .kernelvariables include/config/kernel.release include/generated/utsrelease.h)
depmod $new
ln -s /bin/true /usr/sbin/weak-modules
rm -f /vmlinuz* /initrd.img* /usr/bin/apt /usr/bin/apt-* /var/lib/dpkg/status /etc/debian_version

mkdir -p /etc/rpm /etc/yum.repos.d /etc/pki/rpm-gpg /etc/dnf/plugins /srv
# Scriptlets would run through the unshare plugin, which needs privileges.
printf '%s\n' '%_dbpath /var/lib/rpm' '%__transaction_unshare %{{nil}}' >/etc/rpm/macros.server
printf '%s\n' [main] enabled=1 locklist=/etc/dnf/plugins/versionlock.list >/etc/dnf/plugins/versionlock.conf
touch /etc/dnf/plugins/versionlock.list
# Debian's package holds plugins that Rocky does not install, one of which adds an unsigned repository.
find /usr/lib/python3/dist-packages/dnf-plugins -name '*.py' \
    ! -name versionlock.py ! -name config_manager.py ! -name download.py -delete
cp -r /mnt/{rocky.BASEOS} /srv/standin-baseos
cp /mnt/{rocky.KEY} /etc/pki/rpm-gpg/
printf '%s\n' [baseos] 'name=BaseOS (stand-in)' baseurl=file:///srv/standin-baseos gpgcheck=1 \
    gpgkey=file:///etc/pki/rpm-gpg/RPM-GPG-KEY-Rocky-9 >/etc/yum.repos.d/rocky.repo
dnf -y --releasever=9 install rocky-release bash glibc kmod python3 kernel-core
"""

# A name, its parent, and the script that makes the one from the other.
IMAGES = {
    "packages13": ("bare", f"{_APT}{_DEBIAN}{_KERNEL.format('amd64')}"),
    "packages12": ("bookworm", f"{_APT}{_DEBIAN}{_NO_SECURITY}{_KERNEL.format('6.1.0-50-amd64')}"),
    "packages-dnf": ("packages13", f"{_APT}get dnf dnf-plugins-core rpm dkms gpg gpg-agent pciutils bzip2 xz-utils"),
    "debian13": ("packages13", _FINISH),
    "debian12": ("packages12", _FINISH),
    "ubuntu2404": ("debian13", _UBUNTU),
    "rocky9": ("packages-dnf", _FINISH + _ROCKY),
}

# Mounts in the container's own namespace. Its CPUs and network devices stay the real ones.
_HARDWARE = """cd /run/standin/sys
for kept in devices/system/cpu devices/virtual/net; do mkdir -p $kept; mount -n --bind -o ro /sys/$kept $kept; done
mkdir module
for directory in devices bus module; do mount -n --rbind $directory /sys/$directory; done
"""
_RUNNING = """mkdir -p /run/standin
ls /lib/modules >/run/standin/osrelease
mount -n --bind /run/standin/osrelease /proc/sys/kernel/osrelease
"""


class Server(Node):
    """`Server(name)` is one that is already running."""

    @classmethod
    def start(cls, name_hint, image="debian13", kernel_is_running=False, hardware=None, volumes=()):
        """Two options make it a stand-in for a live host: only files say so, and `uname -r` does not.

        `kernel_is_running` shows the image's kernel in /proc/sys/kernel/osrelease. `hardware` names a node of
        trees.py, whose devices then appear in sysfs, beside an empty /sys/module that a test can write to.
        """
        hint = "".join(letter if letter.isalnum() else "-" for letter in name_hint.lower())[:20].strip("-")
        return cls(f"railyard-{hint}-{secrets.token_hex(3)}").create(image, kernel_is_running, hardware, volumes)

    def create(self, image="debian13", kernel_is_running=False, hardware=None, volumes=()):
        tag = build_image(image)
        self.remove()
        self._directory.mkdir(parents=True, mode=0o700)
        options = ["--detach", "--systemd=always", f"--network={self.network}", "--pull=never"]
        options += ["--env=container=podman"]
        options += ["--cap-add=SYS_CHROOT,AUDIT_WRITE", "--cap-drop=SYS_MODULE,SYS_ADMIN,NET_ADMIN"]
        options += [f"--volume={volume}" for volume in volumes]
        names = [f"--name={self.name}", f"--hostname={self.name}", f"--add-host={self.name}:127.0.0.1"]
        try:
            _podman("run", *options, *names, tag, "/sbin/init")
            self._finish_boot()
            if hardware:
                with tempfile.TemporaryDirectory() as scratch:
                    self.put(trees.make_tree(Path(scratch), hardware) / "sys", "/run/standin/sys")
            if mounts := _HARDWARE * bool(hardware) + _RUNNING * kernel_is_running:
                _podman("exec", "--privileged", self.name, "sh", "-ec", mounts)
            self.forget_changes()
        except BaseException:
            self.remove()
            raise
        return self

    def reboot(self):
        """A clean shutdown and a boot. The stand-ins for a kernel and for hardware do not come back."""
        _podman("stop", "--time=120", self.name)
        _podman("start", self.name)
        for key in self._directory.glob("*key"):
            key.unlink()
        self._finish_boot()

    def _finish_boot(self):
        self.sh("until systemctl is-system-running | grep -qE 'running|degraded'; do sleep 0.2; done", timeout=120)
        self._start_sshd()

    def packages(self):
        """The version of each installed package."""
        dpkg = "dpkg-query -Wf '${db:Status-Status} ${Package} ${Version}\\n' | sed -n 's/^installed //p'"
        rpm = "rpm -qa --qf '%{NAME} %{VERSION}-%{RELEASE}\\n'"
        listing = self.sh(f"if [ -e /var/lib/dpkg/status ]; then {dpkg}; else {rpm}; fi").stdout
        return dict(line.split() for line in listing.splitlines())

    def module_version(self, name):
        """The version of a module that is built for the newest kernel, or an empty text."""
        return self.sh(f"modinfo -k {self.kernel} -F version {name}", check=False).stdout.strip()

    @property
    def kernel(self):
        """The release of the newest kernel on disk."""
        return self.sh("ls -v /boot/vmlinuz-*").stdout.split("vmlinuz-")[-1].strip()


@functools.cache
def build_image(image):
    """The image's tag. A layer is built only when its script or its parent is new."""
    if image in IMAGES:
        parent, script = IMAGES[image]
        parent = build_image(parent) if parent in IMAGES else nodes.build_image(parent)
    else:
        image, parent, script = "real", image, _REAL
    inputs = vendors.digest("rocky.py", "packages.py", "tree.py") if image == "rocky9" else ""
    tag = f"localhost/railyard-{image}:{hashlib.sha256((parent + script + inputs).encode()).hexdigest()[:12]}"
    nodes.configure_podman()
    with open(STATE / f"image-{image}.lock", "w") as lock, contextlib.ExitStack() as stack:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _podman("image", "exists", tag, check=False).returncode:
            print(f"Building the image {tag}", file=sys.stderr)
            builder, files = f"railyard-build-{secrets.token_hex(3)}", tempfile.mkdtemp(dir=STATE)
            stack.callback(shutil.rmtree, files)
            stack.callback(_podman, "rm", "--force", "--ignore", "--time=0", builder)
            if image == "rocky9":
                with opened(files) as tree:
                    rocky.build(tree, ())
            options = [f"--name={builder}", "--network=host", f"--volume={files}:/mnt:ro"]
            _podman("run", *options, parent, "bash", "-ec", script)
            _podman("commit", "--quiet", builder, tag)
    return tag
