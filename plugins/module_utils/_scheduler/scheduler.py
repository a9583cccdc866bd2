"""What a rollout asks of a scheduler, and how it runs the scheduler's client."""

from __future__ import annotations

import os
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from .._base.errors import RailyardError
from .._base.records import Json

_CLIENT_SECONDS = 180


@dataclass(frozen=True)
class Standing:
    """How a node stands with its scheduler."""

    ours: str | None = None  # the reason, if Railyard has drained it
    other: str | None = None  # the reason, if someone else has
    busy: list[str] = field(default_factory=list)  # what must end before the node can be changed
    unready: str | None = None  # why the scheduler could not use it now


class ClientError(RailyardError):
    pass


class Scheduler(ABC):
    """Each change follows a fresh look, and may be repeated. None touches a drain that is someone else's."""

    def __init__(self, params: Json) -> None:
        self.params, self.node = params, params["node"]

    @abstractmethod
    def look(self) -> Standing: ...

    @abstractmethod
    def close(self, reason: str) -> None:
        """Admit no new work, for as long as the rollout works on the node."""

    def leave(self, reason: str) -> None:
        """Admit no new work, until a person or a later run has seen to the node."""
        self.close(reason)

    def vacate(self) -> bool:
        """Move what may be moved. Returns whether anything was."""
        return False

    @abstractmethod
    def open(self, is_upgraded: bool) -> None:
        """Take our drain away."""

    def client(self, argv: list[str], environment: dict[str, str], stdin: str = "") -> str:
        program = os.path.join(os.path.expanduser(self.params["path"] or ""), argv[0])
        try:
            done = subprocess.run(
                [program, *argv[1:]],
                env=environment,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_CLIENT_SECONDS,
                check=False,
            )
        except FileNotFoundError as error:
            raise RailyardError(
                f"There is no {program} on {os.uname().nodename}. Set railyard_scheduler_path to its directory, or "
                "railyard_scheduler_host to a host that has it."
            ) from error
        except subprocess.TimeoutExpired as error:
            raise ClientError(f"{argv[0]} gave no answer in {_CLIENT_SECONDS} seconds.") from error
        if done.returncode:
            said = (done.stderr + done.stdout).strip().splitlines()
            raise ClientError(f"{argv[0]} failed: {' '.join(said[-2:]) or f'status {done.returncode}'}")
        return done.stdout

    def unknown_node(self, scheduler: str) -> RailyardError:
        return RailyardError(
            f"{scheduler} has no node {self.node}. Set railyard_scheduler_node to this host's name there, or "
            f"railyard_scheduler: none if {scheduler} runs nothing on it."
        )
