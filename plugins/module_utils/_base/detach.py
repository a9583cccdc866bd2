"""Runs one job at a time in a process that outlives the connection, and reports on it when asked again."""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from .errors import RailyardError, explain
from .job import Job
from .layout import Layout
from .records import Json, read_record, write_record
from .redaction import redact

Work = Callable[[Job], Json]


def run_detached(layout: Layout, job_id: str, work: Work, wait: float) -> Json:
    """Start the job unless it was started, and wait a while. `finished` says whether to call again."""
    layout.work.mkdir(parents=True, exist_ok=True)
    status_path = layout.work / "job.json"
    # Most jobs end within a second, and a build should have the cores to itself.
    deadline, pause = time.monotonic() + wait, 0.002
    while True:
        with open(os.open(layout.work / "job.lock", os.O_RDWR | os.O_CREAT, 0o600)) as lock:
            if _try_lock(lock.fileno()):
                status = read_record(status_path) or {}
                if status.get("id") == job_id:
                    return _outcome(status)
                status = {"id": job_id, "started": time.time(), "step": "starting"}
                write_record(status_path, status)
                _fork(layout, status_path, status, work)
        if time.monotonic() >= deadline:
            return {"finished": False, "progress": _progress(read_record(status_path) or {}, job_id)}
        time.sleep(pause)
        pause = min(pause * 1.05, 0.1)


def is_idle(layout: Layout) -> bool:
    if not (layout.work / "job.lock").exists():
        return True
    with (layout.work / "job.lock").open() as lock:
        return _try_lock(lock.fileno())


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _outcome(status: Json) -> Json:
    if "result" in status:
        return {**status["result"], "finished": True}
    raise RailyardError(
        status.get("error")
        or f"The job on the node ended without a result at '{status['step']}'. "
        "It was killed, or the disk is full. Run again to resume."
    )


def _progress(status: Json, job_id: str) -> str:
    minutes, seconds = divmod(int(time.time() - status.get("started", time.time())), 60)
    text = f"{status.get('step')} ({minutes}:{seconds:02})"
    if status.get("id") != job_id:
        text = f"waiting for an earlier run's job, {text}"
    # There is no log before the first step, and the job may remove one at any moment.
    with contextlib.suppress(OSError), open(status.get("log", ""), "rb") as stream:
        stream.seek(max(0, os.fstat(stream.fileno()).st_size - 4096))
        last = stream.read().decode(errors="replace").strip().rpartition("\n")[2]
        text += "  " + " ".join(redact(last).split())[:70]
    return text.rstrip()


def _fork(layout: Layout, status_path: Path, status: Json, work: Work) -> None:
    """The child inherits the lock, which so shows whether it lives."""
    if os.fork():
        return

    def announce(step: str, log: Path) -> None:
        status.update(step=step, log=str(log))
        write_record(status_path, status)

    try:
        os.setsid()
        os.chdir("/")
        for descriptor in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        try:
            status["result"] = work(Job(layout.logs, announce))
        except (RailyardError, OSError) as error:
            status["error"] = explain(error)
        except Exception:
            status["error"] = "This is a fault in Railyard; please report it.\n" + redact(traceback.format_exc())
        write_record(status_path, status)
    finally:
        # The module's exit handlers and its reply belong to the parent.
        os._exit(0)
