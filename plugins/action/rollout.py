# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ansible.utils.display import Display

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.layout import Layout
from ..module_utils._base.records import Json
from ..module_utils._base.redaction import redact
from ..plugin_utils._planner import spelling
from ..plugin_utils._rollout import board, summary
from ..plugin_utils._rollout.member import Member
from ..plugin_utils._rollout.schedule import refusals, schedule, without_scheduler
from ..plugin_utils._rollout.variables import Wishes
from ..plugin_utils._run.action import RailyardAction, plain

_OUTPUT_SHOWN = 4000
_OF_A_HOST = [
    *("join", "observe", "staged"),
    *("decide", "begin", "test", "verified", "failed", "put_back", "recovered", "fate", "judge"),
]
_OF_ALL = ["schedule", "gate", "summary"]
OPTIONS = {
    "step": {"type": "str", "choices": [*_OF_A_HOST, *_OF_ALL], "required": True},
    "result": {"type": "dict", "default": {}},
}


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        args = plain(self.validate_argument_spec(OPTIONS)[1])
        step = getattr(self, f"_{args['step']}")
        if args["step"] in _OF_ALL:
            return {"changed": False, **step()}
        self.member = Member(self.host) if args["step"] == "join" else board.read_member(self.host)
        try:
            return {"changed": False, **(step(args["result"]) or {})}
        finally:
            board.write_member(self.member)

    def _join(self, planned: Json) -> Json:
        """What the host's later tasks need. It holds also after a plan has failed."""
        settings, work = self.settings(), planned["work"]
        wishes = Wishes(**settings.rollout)
        client = wishes.client_host(self.host) if wishes.drains else self.host
        groups = self.task_vars["groups"]
        _check_hosts("railyard_canary", wishes.canary, "gpu_nodes", groups["gpu_nodes"])
        _check_hosts("railyard_scheduler_host", [client], "the inventory", [*groups["all"], "localhost"])
        self.member = Member(self.host, wishes.batch, wishes.canary, wishes.scheduler)
        self.member.stack = {"prefix": work["prefix"], "stack": work["stack"]}
        if wishes.drains:
            cluster = [wishes.scheduler_host, wishes.slurm_conf, wishes.kubeconfig, wishes.kube_context]
            self.member.place = [wishes.scheduler, *cluster, wishes.node_name(self.host)]
        self._note_plan(planned)
        self.member.series = work["series"] if self._task.check_mode else []
        self.member.failing = [finding["check"] for finding in planned["findings"] if finding["status"] == "fail"]
        self.member.trial = None if work["install_python"] else self._trial("seen")
        return {
            **{key: work[key] for key in ("prefix", "become", "system_changes")},
            "client": client,
            # On another host, the inventory says who runs the client.
            "client_becomes": client == self.host and work["become"],
            "has_test": bool(wishes.upgrade_test),
            "active_tests": settings.active_tests,
        }

    def _note_plan(self, planned: Json) -> None:
        member, plan = self.member, planned["plan"]
        member.pending, member.disruption = planned["work"]["pending"], planned["work"]["disruption"]
        member.reboot_due = plan["reboot"]
        changes = [f"{c['name']} {c['version'] or ''}".strip() for c in plan["components"] if c["action"] != "keep"]
        changes += [f"without {component['name']}" for component in plan["removed"]]
        member.changes = changes or ["a reboot" if plan["reboot"] else "the stack's own files"] * member.pending

    def _trial(self, state: str, **options: bool) -> Json | None:
        return plain(self.call("trial", {**self.member.stack, "state": state, **options})["trial"]) or None

    def _observe(self, standing: Json) -> None:
        self.member.ours, self.member.other = standing["ours"], standing["other"]
        if self.member.stage == "new":
            self.member.stage = "planned"

    def _staged(self, planned: Json) -> None:
        self._note_plan(planned)
        self.member.stage = "staged"

    def _decide(self, planned: Json) -> Json:
        """From a fresh plan, because days may have passed since the node was staged."""
        member = self.member
        self._note_plan(planned)
        if member.disruption and member.scheduler is None:
            raise RailyardError(without_scheduler(self.host, member.disruption))
        member.trial, member.stage = self._trial("seen"), "draining"
        return {"drains": bool(member.disruption), "reason": f"upgrading, because {'; '.join(member.disruption)}"[:200]}

    def _begin(self, _: Json) -> None:
        self.member.trial = self._trial("begun", disruptive=bool(self.member.disruption))
        self.member.stage = "changing"

    def _test(self, _: Json) -> Json:
        run = Layout(self.member.stack["prefix"]).stack(self.member.stack["stack"]) / "run"
        argv = ["timeout", "--kill-after=10", "1h", str(run), *Wishes(**self.settings().rollout).upgrade_test]
        args = {"argv": argv, "expand_argument_vars": False}
        ended = self._execute_module("ansible.legacy.command", args, task_vars=self.task_vars)
        if not ended.get("failed") and not ended.get("rc"):
            return {}
        # The output stays out of the message, which every user of the scheduler can read in the drain's reason.
        output = "\n".join(str(ended[key]) for key in ("stdout", "stderr", "module_stderr") if ended.get(key))
        message = f"railyard_upgrade_test ended with status {ended.get('rc')}."
        return {"failed": True, "msg": message, "output": redact(output[-_OUTPUT_SHOWN:])}

    def _verified(self, confirmed: Json) -> Json:
        member = self.member
        member.reboot_due = confirmed["plan"]["reboot"]
        if not member.waits_for_reboot:
            member.trial, member.stage = self._trial("ended"), "verified"
        return {"returns": not member.waits_for_reboot}

    def _failed(self, failure: Json) -> Json:
        member, message = self.member, redact(str(failure.get("msg") or "It gave no reason."))
        if member.outcome:
            member.scheduler_error = message
            member.outcome = "failed" if member.outcome == "upgraded" else member.outcome
        elif member.error:
            member.second_error = message
        else:
            member.error = message
        earlier = member.trial["earlier"] if member.trial and member.stage == "changing" else None
        return {"earlier": earlier, "puts_back": bool(earlier), "checks_again": member.may_stay_in_service}

    def _put_back(self, switched: Json) -> None:
        self.member.is_put_back = bool(switched.get("changed"))

    def _recovered(self, _: Json) -> None:
        self.member.trial = self._trial("ended")

    def _fate(self, _: Json) -> Json:
        self.member.outcome, state, reason = self.member.fate()
        return {"state": state, "reason": reason}

    def _judge(self, _: Json) -> None:
        if self.member.stack:
            self.write_output(self.settings(), "upgrade", summary.document(self.member, board.read_schedule()[0]))
        outcome = summary.outcome_of(self.member)
        if outcome in summary.STOPPING:
            raise RailyardError(f"The rollout stopped at this node: {outcome}.")

    def _members(self) -> list[Member]:
        """Also those that Ansible has dropped from the play."""
        return [board.read_member(str(host)) for host in self.task_vars["ansible_play_hosts_all"]]

    def _schedule(self) -> Json:
        members = self._members()
        refused = refusals(members)
        is_known = not any(summary.outcome_of(member) == "not ready" for member in members)
        batches = schedule(members) if is_known else []
        is_staged = not any(member.pending and member.stage == "planned" for member in members)
        board.write_schedule(batches, refused)
        if batches and (is_staged or refused or self._task.check_mode):
            Display().display(summary.describe_schedule(members, batches))
        return {"stages": not (refused or is_staged or self._task.check_mode)}

    def _gate(self) -> Json:
        batch = next(batch for batch in board.read_schedule()[0] if self.host in batch.hosts)
        return {"stops": any(board.read_member(host).outcome != "upgraded" for host in batch.hosts)}

    def _summary(self) -> Json:
        members, refused = self._members(), board.read_schedule()[1]
        if refused or not self._task.check_mode:
            Display().display(summary.describe_end(members, refused))
        if refused and not any(summary.outcome_of(member) in summary.STOPPING for member in members):
            raise RailyardError("\n".join(refused))
        return {}


def _check_hosts(variable: str, names: list[str], where: str, known: list[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        hint = spelling.suggestion(unknown[0], known)
        raise RailyardError(f"{variable} has {unknown[0]}, which is no host of {where}.{hint}")
