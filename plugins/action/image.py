# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import contextlib
import json
import shlex

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.layout import Layout
from ..module_utils._base.records import FORMAT, Json, fingerprint
from ..plugin_utils._image import buildah, registry
from ..plugin_utils._image.assembly import SBOM_FILE, Assembly
from ..plugin_utils._image.buildah import BUILDER, LAYER
from ..plugin_utils._image.cache import REPOSITORY, builder_setup
from ..plugin_utils._image.layers import rules_of
from ..plugin_utils._image.workshop import Workshop
from ..plugin_utils._planner.plan import make_plan
from ..plugin_utils._planner.settings import Settings
from ..plugin_utils._report.sbom import bill_of_materials
from ..plugin_utils._run.action import RailyardAction, plain

OPTIONS = {
    "step": {"type": "str", "choices": ["start", "assemble", "finish", "tidy"], "required": True},
    "started": {"type": "dict", "default": {}},
    "since": {"type": "float"},
}
_PACKAGES_LABEL = "railyard.builder.packages"


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        args = plain(self.validate_argument_spec(OPTIONS)[1])
        if args["step"] == "finish":
            return self._finish(args["started"])
        settings = self.settings()
        if args["step"] == "tidy":
            return self._tidy(settings, args["since"])
        if self._connection.transport != "railyard.gpu.buildah":
            raise RailyardError(
                "An image is built on the controller. Remove ansible_connection from the extra variables."
            )
        return self._start(settings) if args["step"] == "start" else self._assemble(settings, args["started"])

    def _start(self, settings: Settings) -> Json:
        """Refuse what cannot work, and start the builder: one that an earlier run left, if it has the same packages."""
        options, shop = settings.image, Workshop(self, settings)
        if "image_base" not in options:
            raise RailyardError(
                "Set railyard_image_base to the image to start from, such as docker.io/library/debian:13."
            )
        if settings.prefix.startswith("~"):
            raise RailyardError("An image has no home directory for railyard_prefix. Set it to an absolute path.")
        registry.check_delivery(options)
        buildah.remove_abandoned()
        shop.cache.prepare()
        base = below = self._obtain("image_base", options)
        node = shop.examine(base, "railyard_image_base")
        if rules_of(options)["runtime"] and "image_runtime_base" in options:
            below = self._obtain("image_runtime_base", options)
            if (platform := shop.examine(below, "railyard_image_runtime_base").platform) != node.platform:
                raise RailyardError(
                    f"railyard_image_runtime_base has {platform}, and what is built on {node.platform} may not run "
                    "there.\nChoose one of the same distribution and release as railyard_image_base."
                )
        # The store is in the cache, whose space the builder's own plan checks.
        evidence = {**node.evidence, "space": {"prefix": None, "system": None}}
        work = make_plan(self.host, evidence, settings).work
        packages = json.dumps(
            [base["id"], *(work["system"][key] for key in ("sets", "tools", "locked"))], sort_keys=True
        )
        tag = f"{REPOSITORY}:builder-{fingerprint(shop.without_mirror(packages))}"
        kept = None if options.get("image_refresh") else buildah.inspect(tag)
        buildah.start(BUILDER, (kept or base)["id"], shop.cache.mounts(settings.prefix))
        shop.run(BUILDER, builder_setup())
        shop.share_packages(BUILDER, base["id"])
        had = kept and kept["config"]["Labels"][_PACKAGES_LABEL]
        # A copy from a mirror has the locked digest only by the lock's word.
        chosen = {key: below[key] for key in ("id", "digest")}
        return {"changed": False, "kept": work["kept"], "builder": {"tag": tag, "packages": had}, "base": chosen}

    def _obtain(self, variable: str, options: Json) -> Json:
        return {**registry.obtain(options[variable], f"railyard_{variable}", options), "reference": options[variable]}

    def _assemble(self, settings: Settings, started: Json) -> Json:
        options, shop = settings.image, Workshop(self, settings)
        plan = make_plan(self.host, shop.probe(BUILDER), settings, [], started["kept"]["origins"])
        flavour = options.get("image_flavour", "devel")
        name = options.get("image_name", f"localhost/railyard-{settings.profile.name.lower()}:{flavour}")
        variable = "image_runtime_base" if flavour == "runtime" and "image_runtime_base" in options else "image_base"
        base = {**(buildah.inspect(started["base"]["id"]) or {}), **started["base"], "reference": options[variable]}
        assembly = Assembly(shop, plan, base, shop.examine(base, f"railyard_{variable}"))
        assembly.add_components()
        image_id, sbom = assembly.finish(name)
        before, image = buildah.inspect(name), buildah.inspect(image_id) or {}
        digest = registry.deliver(image_id, name, options)
        layers = zip(assembly.layers, image["layers"][len(base["layers"]) :])
        document = {
            "format": FORMAT,
            "name": name,
            "id": image_id,
            "digest": digest,
            "archive": options.get("image_archive"),
            "flavour": flavour,
            "base": {"name": base["reference"], "digest": base["digest"]},
            "labels": image["config"]["Labels"],
            "layers": [{**layer, "digest": layer_digest} for layer, layer_digest in layers],
        }
        self.write_output(settings, "cdx", sbom)
        path = self.write_output(settings, "image", document)
        self.say(f"{name} is {image_id[:12]}{f', pushed as {digest}' if digest else ''}. {path} describes it.")
        return {"changed": not before or before["id"] != image_id, "image": document}

    def _finish(self, started: Json) -> Json:
        """Also after a failure, so that mending a build does not mean installing its packages again."""
        with contextlib.suppress(RailyardError):
            buildah.remove(LAYER)
            try:
                if started.get("builder") and not self._task.check_mode:
                    self._keep_builder(started["builder"])
            finally:
                buildah.remove(BUILDER)
        return {"changed": False}

    def _keep_builder(self, builder: Json) -> None:
        packages = Workshop(self, self.settings()).work(BUILDER, retire=True)["packages"]
        if packages != builder["packages"]:
            self.say("keeping the builder for the next run")
            buildah.buildah("config", f"--label={_PACKAGES_LABEL}={packages}", buildah.container_name(BUILDER))
            buildah.commit(BUILDER, builder["tag"], is_sealed=False)

    def _tidy(self, settings: Settings, since: float) -> Json:
        """Inside someone else's build, which makes one layer of all of it."""
        sbom = bill_of_materials(settings.image.get("image_name", "image"), "container", self.probe(settings, True))
        run = shlex.quote(str(Layout(settings.prefix).stack(settings.stack) / "run"))
        files = {
            f"{settings.prefix}/{SBOM_FILE}": json.dumps(sbom, indent=2) + "\n",
            "/usr/local/bin/railyard-run": f'#!/bin/sh\n# Written by Railyard.\nexec {run} "$@"\n',
        }
        places = {"prefix": "/dev/shm/railyard", "stack_prefix": settings.prefix}
        rules = {**rules_of(settings.image), "sealed": False}
        return {**self.follow("layer", {**places, "files": files, "since": since, "rules": rules}), "changed": True}
