# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from dataclasses import replace

from ..module_utils._base.errors import RailyardError
from ..module_utils._base.records import FORMAT, Json
from ..plugin_utils._planner.settings import Settings
from ..plugin_utils._run.action import RailyardAction, plain
from ..plugin_utils._workload.container import describe_container, secrets_of, survey_request
from ..plugin_utils._workload.devices import Devices, choose_devices
from ..plugin_utils._workload.image import image_options, packed
from ..plugin_utils._workload.labels import check_image
from ..plugin_utils._workload.wishes import read_wishes

OPTIONS = {"purpose": {"type": "str", "choices": ["prepare", "start"], "default": "start"}}
_OUTCOMES = {
    "create": ("was started", "would be started"),
    "replace": ("was replaced", "would be replaced"),
    "start": ("was started again", "would be started again"),
    "keep": ("runs as it should", "runs as it should"),
    "remove": ("was removed", "would be removed"),
    "none": ("is not there", "is not there"),
}


class ActionModule(RailyardAction):
    def act(self, args: Json) -> Json:
        purpose = self.validate_argument_spec(OPTIONS)[1]["purpose"]
        settings = self.settings()
        if settings.sysroot:
            raise RailyardError("railyard_sysroot is for planning only. Remove it to start a container.")
        if purpose == "prepare":
            return {"changed": False, "become": self.becomes(settings, self.shell("id -u").split()[-1] == "0")}
        self.warnings: list[str] = []
        try:
            return self._converge(settings)
        finally:
            if self.warnings:
                self.say_once("warnings", "\n".join(f"Warning: {one}" for one in dict.fromkeys(self.warnings)))

    def _converge(self, settings: Settings) -> Json:
        evidence = self.probe(replace(settings, verify_deep=False))
        wishes = read_wishes(settings, evidence)
        survey = plain(self.call("workload_survey", {"prefix": settings.prefix, **survey_request(wishes)})["survey"])
        common = {"prefix": settings.prefix, "engine": survey["engine"]["name"]}
        secrets = secrets_of(wishes, settings.network)
        devices, container, image, pulled = Devices(), None, None, False
        if wishes["state"] == "started":
            devices = choose_devices(self.host, wishes, evidence["hardware"], survey, self.warnings)
            container = describe_container(self.host, wishes, devices, survey, list(secrets))
            image, pulled = self._obtain_image(wishes, evidence, settings, common)
            container["image"] = {key: image[key] for key in ("reference", "id", "digest")}
            if image["id"]:
                given = {setting["name"]: setting["value"] for setting in wishes["environment"]}
                override = given.get("HSA_OVERRIDE_GFX_VERSION") or image["gfx_override"]
                check_image(self.host, {**image, "gfx_override": override}, devices, evidence, settings, self.warnings)
            else:
                self.warnings.append(f"{image['reference']} would be pulled, and only then can its labels be checked.")
        options = {"name": wishes["name"], "container": container, "replace": "workload" in settings.replace}
        result = self._job("workload_container", {**common, **options, "secrets": packed(secrets)})
        document = {
            "format": FORMAT,
            "host": self.host,
            "name": wishes["name"],
            "engine": common["engine"],
            **{key: result[key] for key in ("action", "differences", "id", "providers")},
            "image": image and {key: image[key] for key in ("reference", "digest", "id", "reason", "pulled_from")},
            "gpus": [gpu["pci"] for gpu in devices.gpus],
            "rdma_devices": [device["name"] for device in devices.rdma],
            "options": container["options"] if container else [],
            "warnings": list(dict.fromkeys(self.warnings)),
        }
        self.write_output(settings, "workload", document)
        self.say(text := _summary(document, bool(self._task.check_mode)))
        changed = pulled or result["changed"]
        return {"changed": changed, "workload": document, **({"diff": {"prepared": text}} if changed else {})}

    def _obtain_image(self, wishes: Json, evidence: Json, settings: Settings, common: Json) -> tuple[Json, bool]:
        options = image_options(wishes, evidence["hardware"], settings)
        result = self._job("workload_image", {**common, **options})
        return {**result["image"], "reason": result["reason"]}, result["changed"]

    def _job(self, module: str, args: Json) -> Json:
        result = dict(plain(self.follow(module, args)))
        self.warnings += result["remarks"]
        return result


def _summary(document: Json, is_rehearsal: bool) -> str:
    lines = [f"the container {document['name']} {_OUTCOMES[document['action']][is_rehearsal]}"]
    if image := document["image"]:
        found = "" if image["reason"] == "named" else f" ({image['reason']})"
        lines += [f"image: {image['reference']}{found}", f"digest: {image['digest'] or image['id'] or 'not yet known'}"]
        lines.append(f"GPUs: {len(document['gpus'])}; RDMA: {', '.join(document['rdma_devices']) or 'none'}")
        lines += ["verbs providers: the host's"] if document["providers"] else []
    return "\n  ".join([*lines, *(f"differs: {one}" for one in document["differences"])])
