"""Drains a node through kubectl.

A second `kubectl cordon` sends nothing, so it would go unnoticed behind a cordon of ours. While the rollout works on a
node, a taint therefore keeps pods off it, and the cordon is left to others. A node that is left behind is cordoned.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from urllib.parse import SplitResult, urlsplit

from .._base.records import Json
from .scheduler import ClientError, Scheduler, Standing

# The key of the taint, and of the annotation that holds the reason.
MARK = "railyard.gpu/upgrade"
_MANAGER = "railyard"
_ATTEMPTS = 5


def standing(node: Json, pods: list[Json]) -> Standing:
    is_ours = _is_tainted(node) or _has_our_cordon(node)
    ready = next((one for one in node.get("status", {}).get("conditions", []) if one["type"] == "Ready"), None)
    return Standing(
        ours=node["metadata"].get("annotations", {}).get(MARK, "no reason given") if is_ours else None,
        other="cordoned" if _has_another_cordon(node) else None,
        busy=[f"pod {_name(pod)}" for pod in pods if _holds_the_node(pod)],
        unready="the kubelet is not ready" if ready and ready["status"] != "True" else None,
    )


def to_evict(pods: list[Json], kinds: list[str]) -> list[Json]:
    """Services go only once the jobs have ended, so that a missed deadline has moved none of them for nothing."""
    staying = [pod for pod in pods if _holds_the_node(pod) and "deletionTimestamp" not in pod["metadata"]]
    return staying if all(_owner(pod).lower() in map(str.lower, kinds) for pod in staying) else []


def patch_for(node: Json, reason: str | None, cordon: bool = False) -> Json:
    """With no reason, all of ours goes. The server refuses the patch if the node has changed since it was read."""
    is_anothers = _has_another_cordon(node)
    taints = [taint for taint in node["spec"].get("taints", []) if taint["key"] != MARK]
    if reason is not None and (is_anothers or not cordon):
        taints.append({"key": MARK, "effect": "NoSchedule"})
    return {
        "metadata": {"resourceVersion": node["metadata"]["resourceVersion"], "annotations": {MARK: reason}},
        "spec": {"taints": taints, **({} if is_anothers else {"unschedulable": cordon or None})},
    }


def _is_tainted(node: Json) -> bool:
    return any(taint["key"] == MARK for taint in node["spec"].get("taints", []))


def _has_our_cordon(node: Json) -> bool:
    """The server records who set each field, which tells our cordon from one that was set after it."""
    records = node["metadata"].get("managedFields", [])
    managers = {one["manager"] for one in records if "f:unschedulable" in one.get("fieldsV1", {}).get("f:spec", {})}
    is_marked = MARK in node["metadata"].get("annotations", {})
    return bool(node["spec"].get("unschedulable")) and is_marked and managers == {_MANAGER}


def _has_another_cordon(node: Json) -> bool:
    return bool(node["spec"].get("unschedulable")) and not _has_our_cordon(node)


def _holds_the_node(pod: Json) -> bool:
    """A DaemonSet's pods and static pods belong to the node, and cannot be moved."""
    is_static = "kubernetes.io/config.mirror" in pod["metadata"].get("annotations", {})
    has_ended = pod.get("status", {}).get("phase") in ("Succeeded", "Failed")
    return not (is_static or has_ended or _owner(pod) == "DaemonSet")


def _owner(pod: Json) -> str:
    return next((one["kind"] for one in pod["metadata"].get("ownerReferences", []) if one.get("controller")), "Pod")


def _name(pod: Json) -> str:
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"


class Kubernetes(Scheduler):
    def __init__(self, params: Json) -> None:
        super().__init__(params)
        self._refused: dict[str, str] = {}

    def look(self) -> Standing:
        found = standing(self._node(), self._pods())
        return replace(found, busy=[f"{pod}{self._refused.get(pod, '')}" for pod in found.busy])

    def close(self, reason: str) -> None:
        self._patch(lambda node: patch_for(node, reason))

    def leave(self, reason: str) -> None:
        self._patch(lambda node: patch_for(node, reason, cordon=True))

    def open(self, is_upgraded: bool) -> None:
        self._patch(lambda node: patch_for(node, None))

    def vacate(self) -> bool:
        evicted = [pod for pod in to_evict(self._pods(), self.params["evict"]) if self._evict(pod)]
        return bool(evicted)

    def _evict(self, pod: Json) -> bool:
        """Unlike a deletion, an eviction is refused where it would break a PodDisruptionBudget."""
        namespace, name, uid = (pod["metadata"][key] for key in ("namespace", "name", "uid"))
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"namespace": namespace, "name": name},
            # A StatefulSet's pod comes back elsewhere under the same name.
            "deleteOptions": {"preconditions": {"uid": uid}},
        }
        address = self._raw(f"/api/v1/namespaces/{namespace}/pods/{name}/eviction")
        try:
            self._run("create", *address, "--filename=-", stdin=json.dumps(eviction))
        except ClientError as error:
            if "(TooManyRequests)" in str(error):
                self._refused[f"pod {_name(pod)}"] = " (its disruption budget allows no eviction)"
            elif "(NotFound)" not in str(error) and "(Conflict)" not in str(error):
                raise
            return False
        return True

    def _raw(self, path: str) -> list[str]:
        """A server such as Rancher's has a path, which --raw drops before kubectl 1.34 and keeps from then on."""
        below = self._server.path.rstrip("/")
        return [f"--raw={below}{path}", *([f"--server={self._server.scheme}://{self._server.netloc}"] if below else [])]

    @cached_property
    def _server(self) -> SplitResult:
        try:
            return urlsplit(self._run("config", "view", "--minify", "--output=jsonpath={.clusters[0].cluster.server}"))
        except ClientError:
            # In a pod, kubectl needs no configuration.
            return urlsplit("")

    def _patch(self, make: Callable[[Json], Json]) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            patch = json.dumps(make(self._node()))
            try:
                self._run("patch", "node", self.node, "--type=merge", f"--field-manager={_MANAGER}", f"--patch={patch}")
                return
            except ClientError as error:
                if "(Conflict)" not in str(error) or attempt == _ATTEMPTS:
                    raise

    def _node(self) -> Json:
        text = self._run("get", "node", self.node, "--ignore-not-found", "--show-managed-fields", "--output=json")
        if not text.strip():
            raise self.unknown_node("Kubernetes")
        return dict(json.loads(text))

    def _pods(self) -> list[Json]:
        selector = f"--field-selector=spec.nodeName={self.node}"
        return list(json.loads(self._run("get", "pods", "--all-namespaces", selector, "--output=json"))["items"])

    def _run(self, *argv: str, stdin: str = "") -> str:
        options = [f"--{name}={self.params[name]}" for name in ("kubeconfig", "context") if self.params[name]]
        return self.client(["kubectl", *options, *argv], dict(os.environ), stdin)
