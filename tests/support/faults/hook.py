"""Runs in every Python of a test node. It lists the steps that write, and strikes at the one that /faults/plan names.

A step's name is what it does, to what, and how often that has happened: `rename /opt/railyard/lease.json #2`.
"""

import ctypes
import fcntl
import hashlib
import json
import marshal
import os
import re
import signal
import sys
import time
import zipimport

CONTROL = "/faults"
APT_LOCKS = ("/var/lib/dpkg/lock-frontend", "/var/lib/apt/lists/lock", "/var/cache/apt/archives/lock")
_REMOUNT = 32
# Scratch that no later run reads, and a lock file that is opened at every poll.
_NO_STEP = re.compile(r"^/(faults|tmp|proc)(/|$)|^/dev/(?!\.railyard/)|/\.railyard/(tmp|faults)|/work/tmp|/job\.lock$")
_VARYING = {r"\b[0-9a-f]{12,}\b": "KEY", r"(/\.[^/]+)\.\d+$": r"\1.PID", r"-[a-z0-9_]{8}(?=/|$)": "-RANDOM"}
_PACKAGE_PROGRAMS = ("apt-get", "apt-mark", "dpkg")
_first_process, _is_inside = os.getpid(), False


def _path(name, directory=None):
    if directory not in (None, -1):
        return os.path.join(os.readlink(f"/proc/self/fd/{directory}"), os.fsdecode(name))
    return os.path.abspath(os.fsdecode(name))


def _describe(event, arguments):
    """None for what changes nothing, such as making a directory that is there."""
    if event == "subprocess.Popen":
        words = [os.path.basename(str(word)) for word in arguments[1]]
        if words[0] in _PACKAGE_PROGRAMS:
            return "run", " ".join([words[0], *[word for word in words[1:] if word.isalpha()][:1]])
        return ("run", words[0]) if words[0] in ("make", "tar") or words == ["ldconfig", "-X"] else None
    if isinstance(arguments[0], int):
        return None
    if event == "open":
        return ("write", _path(arguments[0])) if arguments[2] & (os.O_WRONLY | os.O_RDWR) else None
    if event == "os.rename":
        return "rename", _path(arguments[1], arguments[3])
    if event == "os.symlink":
        return "link", _path(arguments[1], arguments[2])
    path = _path(arguments[0], arguments[-1])
    if event == "os.mkdir":
        return ("mkdir", path) if not os.path.lexists(path) and os.path.isdir(os.path.dirname(path)) else None
    # To empty the scratch directory is one step, and not one for each file.
    return ("remove", path) if os.path.lexists(path) and not re.search(r"/work/.*/", path) else None


def _audit(event, arguments):
    global _is_inside
    events = ("open", "os.rename", "os.symlink", "os.mkdir", "os.remove", "os.rmdir", "subprocess.Popen")
    if event not in events or _is_inside:
        return
    _is_inside = True
    try:
        if (found := _describe(event, arguments)) and not _NO_STEP.search(found[1]):
            step(" ".join(found))
    finally:
        _is_inside = False


def step(name):
    for varying, fixed in _VARYING.items():
        name = re.sub(varying, fixed, name)
    with open(f"{CONTROL}/steps", "a+") as steps:
        fcntl.flock(steps, fcntl.LOCK_EX)
        steps.seek(0)
        name += f" #{sum(line.startswith(f'{name} #') for line in steps) + 1}"
        steps.write(f"{name}\n")
    with open(f"{CONTROL}/plan") as stream:
        plan = json.load(stream)
    if plan.get("step") == name and plan["kind"] in _FAULTS:
        _mark("struck")
        _FAULTS[plan["kind"]]()
    elif plan.get("kind") == "crash" and os.path.exists(f"{CONTROL}/struck"):
        _kill()


def _mark(name):
    open(f"{CONTROL}/{name}", "w").close()


def _status(process):
    with open(f"/proc/{process}/status") as stream:
        return dict(line.rstrip("\n").split(":\t", 1) for line in stream if ":\t" in line)


def _callers():
    """From a package's script: dpkg, apt, and last the job that ran them."""
    chain = [os.getppid()]
    while not _status(chain[-1])["Name"].startswith("python"):
        chain.append(int(_status(chain[-1])["PPid"]))
    return chain


def _kill():
    callers = _callers() if "DPKG_MAINTSCRIPT_NAME" in os.environ else []
    for process in [*reversed(callers), os.getpid()]:
        os.kill(process, signal.SIGKILL)


def _kill_dpkg():
    os.kill(next(process for process in _callers() if _status(process)["Name"] == "dpkg"), signal.SIGKILL)


def _drop():
    """sshd hangs up on the module. A job that has detached goes on."""
    _mark("dropped")
    if _first_process in (os.getpid(), os.getppid()):
        os.kill(_first_process, signal.SIGHUP)


def _fill():
    """Shrinks the node's disk to what it holds, so that every program meets the kernel's own ENOSPC."""
    disk = os.statvfs(f"{CONTROL}/disk")
    size = f"size={(disk.f_blocks - disk.f_bfree) * disk.f_frsize}"
    if ctypes.CDLL(None).mount(None, f"{CONTROL}/disk".encode(), None, _REMOUNT, size.encode()):
        os.unlink(f"{CONTROL}/struck")


def _hold_apt():
    ready, told = os.pipe()
    if not os.fork():
        os.closerange(0, told)
        for path in APT_LOCKS:
            fcntl.lockf(os.open(path, os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
        os.write(told, b".")
        time.sleep(4)
        os._exit(0)
    os.read(ready, 1)


_FAULTS = {"kill": _kill, "crash": _kill, "drop": _drop, "full": _fill, "locked": _hold_apt, "dpkg": _kill_dpkg}


def _compile_once(path, source, compile_source=zipimport._compile_source):
    """Most of a module's time goes into compiling what the one before it compiled."""
    kept = f"{CONTROL}/compiled/{hashlib.sha256(source).hexdigest()}"
    if not os.path.exists(kept):
        with open(draft := f"{kept}.{os.urandom(8).hex()}", "wb") as stream:
            marshal.dump(compile_source(path, source), stream)
        os.replace(draft, kept)
    with open(kept, "rb") as stream:
        return marshal.loads(stream.read())


if os.path.exists(f"{CONTROL}/plan"):
    zipimport._compile_source = _compile_once
    sys.addaudithook(_audit)
