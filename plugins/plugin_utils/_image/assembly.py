"""Makes an image from a converged builder: a layer for each component, and a last one with the generation."""

from __future__ import annotations

import json
import time
from functools import cache
from pathlib import Path

from ...module_utils import _base
from ...module_utils._base.errors import RailyardError
from ...module_utils._base.records import Json, file_sha256, fingerprint
from ...module_utils._checks.checks import run_checks
from ...module_utils._system.locked import versions_of
from .._catalog.catalog import script
from .._planner.node import Node
from .._planner.plan import Plan
from .._planner.work import planned_checker, python_command
from .._report.sbom import bill_of_materials
from .._run.programs import checker_files
from . import buildah, configuration
from .buildah import BUILDER, LAYER
from .cache import REPOSITORY
from .layers import describe_layers, generation_content, members, rules_of
from .workshop import Workshop

SBOM_FILE = "sbom.cdx.json"
# The kernel stamps files from a clock that lags by up to a tick.
_CLOCK_TICK = 0.02


class Assembly:
    def __init__(self, shop: Workshop, plan: Plan, base: Json, base_node: Node) -> None:
        self._shop, self._plan, self._base, self._base_node = shop, plan, base, base_node
        self._options = plan.settings.image
        self._rules = rules_of(self._options)
        self._top = str(base["id"])
        self.layers: list[Json] = []

    def add_components(self) -> None:
        if not self._base_node.evidence["python"]:
            self._add({"name": "python3", "title": "the system's Python", "install": python_command(self._base_node)})
        for layer in describe_layers(self._plan, self._base_node, self._rules):
            self._add(layer)

    def _add(self, layer: Json) -> None:
        locked = self._plan.settings.locked_packages
        has_packages = "install" in layer or layer["sets"] or layer["tools"] or self._rules["runtime"]
        # A mirror's address does not change what a layer holds.
        versions = versions_of(locked) if has_packages else {}
        inputs = json.dumps([self._top, layer, versions, self._rules, _node_code()], sort_keys=True)
        tag = f"{REPOSITORY}:{fingerprint(self._shop.without_mirror(inputs))}"
        kept = None if self._options.get("image_refresh") else buildah.inspect(tag)
        self._shop.say(f"layer {layer['title']}: {'reused' if kept else 'making it'}")
        if kept:
            self._top = kept["id"]
        else:
            if self._rules["runtime"] and layer.get("entry"):
                layer = self._with_linked_packages(layer)
            since = self._begin()
            if "install" in layer:
                self._shop.install_python(layer["install"], locked)
            self._shop.work(
                LAYER, layer=None if "install" in layer else layer, locked=locked, rules=self._rules, since=since
            )
            self._commit(layer["title"], tag)
        self.layers.append({"name": layer["name"], "reused": bool(kept)})

    def _with_linked_packages(self, layer: Json) -> Json:
        (entry,) = (step.entry for step in self._plan.steps if step.entry and step.entry["id"] == layer["entry"])
        devel_files = [*self._rules["devel_files"], *layer["devel_files"]]
        asked = {"id": entry["id"], "parts": [entry["part"], *entry["dependencies"]], "devel_files": devel_files}
        linked = self._shop.work(BUILDER, linked=[asked])["linked"][entry["id"]]
        return {**layer, "linked": linked, "tools": [*layer["tools"], *linked]}

    def _begin(self) -> float:
        buildah.start(LAYER, self._top, self._shop.cache.mounts())
        time.sleep(2 * _CLOCK_TICK)
        since = time.time() - _CLOCK_TICK
        self._shop.share_packages(LAYER, self._base["id"])
        return since

    def _commit(self, title: str, tag: str, *options: str) -> None:
        buildah.buildah("config", f"--created-by=railyard: {title}", *options, buildah.container_name(LAYER))
        self._top = buildah.commit(LAYER, tag)

    def finish(self, name: str) -> tuple[str, Json]:
        """Returns the image's id and its bill of materials. Its proofs and checks run here, whatever was reused."""
        plan, settings, steps = self._plan, self._plan.settings, members(self._plan, self._rules)
        self._shop.say("activating and checking the stack in the image")
        since, content = self._begin(), generation_content(plan, self._rules)
        final = {"stack": settings.stack, "content": content, "compat_script": script("cuda-compat.sh")}
        final["checker"] = {**planned_checker(settings), "files": checker_files()}
        final["environment"] = configuration.base_environment(self._base["config"], steps)
        finished = self._shop.work(LAYER, final=final)
        evidence = self._shop.probe(LAYER, contents=True)
        if failures := [f["found"] for f in run_checks(evidence, settings.waive, "container") if f["status"] == "fail"]:
            raise RailyardError(
                f"The image fails its checks: {' '.join(failures)}\nRun again with railyard_image_refresh: true."
            )
        # Without the tag, so that another tag does not make another image.
        sbom = bill_of_materials(name.rpartition(":")[0], "container", evidence)
        files = {f"{settings.prefix}/{SBOM_FILE}": json.dumps(sbom, indent=2) + "\n"}
        self._shop.work(LAYER, files=files, rules=self._rules, since=since)
        flavour = "runtime" if self._rules["runtime"] else "devel"
        labels = configuration.labels(plan, steps, flavour, bool(finished["wrapper"]))
        base = {"name": self._base["reference"], "digest": self._base["digest"]}
        self._commit(
            "the generation and its environment",
            f"{REPOSITORY}:last-{fingerprint(name)}",
            *configuration.config_options(
                self._base["config"], content["run"], finished, {**self._options.get("image_labels", {}), **labels}
            ),
            *(f"--annotation=org.opencontainers.image.base.{key}={text}" for key, text in base.items()),
        )
        self.layers.append({"name": "generation", "reused": False})
        return self._top, sbom


@cache
def _node_code() -> str:
    """Another release may make a layer differently."""
    root = Path(next(iter(_base.__path__))).parent
    return fingerprint(
        [file_sha256(path) for name in ("_image", "_system") for path in sorted(root.glob(f"{name}/*.py"))]
    )
