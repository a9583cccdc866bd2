"""Interrupts `image`: in its working containers through the hook, and on the controller at each change of buildah's."""

import base64
import contextlib
import functools
import os
import shutil

from ..images import HOST, Image, Workshop, derive, inspect, says, working_containers
from ..nodes import _podman, build_image
from . import invariants
from .campaign import HOOK, SITE_PACKAGES, Case, kinds_at
from .sandboxes import Control
from .server import KINDS

# The playbook has a process group of its own.
_BUILDAH = """#!/bin/sh
case $1 in from | config | commit | tag | rm)
    step="buildah $1 #$(($(grep -c "^buildah $1 #" {control}/steps) + 1))"
    echo "$step" >>{control}/steps
    if grep -qF "\\"$step\\"" {control}/plan; then
        touch {control}/struck
        if grep -q controller {control}/plan; then kill -KILL 0; else kill -KILL $$; fi
    fi
esac
exec {buildah} "$@"
"""
_LOOK = f"low; ls /usr/share/tiny; dpkg --audit; cat {' '.join(invariants.PLANTED)}; find /etc /opt -name '.*.[0-9]*'"


class ImageCampaign:
    """Each build has a base and a cache of its own, and replaces an earlier image of its name."""

    def __init__(self, campaign, base):
        self._campaign, self._base = campaign, base

    @classmethod
    @contextlib.contextmanager
    def start(cls, campaign):
        hook = f"""echo {base64.b64encode(HOOK.read_bytes()).decode()} | base64 -d >/{SITE_PACKAGES}/railyard_faults.py
echo 'import railyard_faults' >/{SITE_PACKAGES}/railyard_faults.pth
ln -s /dev/.railyard/faults /faults"""
        with Workshop(derive(build_image("tools"), f"{hook}\n{campaign.setup}")) as shop:
            yield cls(campaign, shop.base)

    @contextlib.contextmanager
    def _workshop(self):
        with Workshop(derive(self._base, "date +%N >/unique")) as shop:
            control = Control(shop.cache / "format-1" / "faults")
            program = shop.cache.with_name("buildah")
            program.write_text(_BUILDAH.format(control=control.directory, buildah=shutil.which("buildah")))
            program.chmod(0o755)
            try:
                yield shop, control
            finally:
                _podman("rmi", shop.name, check=False)

    def _build(self, shop):
        variables = self._campaign.variables("2") | {"railyard_gadget_enabled": False, "railyard_gadget_version": ""}
        with shop.start(variables, env={"PATH": f"{shop.cache.parent}:{os.environ['PATH']}"}) as run:
            return run.finish(), run.process_id

    @functools.cached_property
    def _reference(self):
        with self._workshop() as (shop, control):
            control.arm()
            result, _ = self._build(shop)
            assert result.rc == 0
            return control.steps, says(Image(result).id, "sh", "-c", _LOOK)

    def cases(self, name):
        found = [(kind, f"get low-2.tar.gz {how}") for kind in KINDS for how in ("once", "always")]
        for step in self._reference[0]:
            kinds = ["kill", "controller"] if step.startswith("buildah") else kinds_at(step)
            # There is no connection to drop, and the disk is the controller's.
            found += [(kind, step) for kind in kinds if kind not in ("drop", "full")]
        return [Case(name, *one) for one in found]

    def batches(self, cases, size):
        return [[case] for case in cases]

    def interrupt(self, cases):
        try:
            self._interrupt(*cases)
        except (AssertionError, RuntimeError) as error:
            return {cases[0]: str(error)}
        return {cases[0]: None}

    def _interrupt(self, case):
        expected, faults = self._reference[1], self._campaign.server.faults
        with self._workshop() as (shop, control):
            _podman("tag", self._base, shop.name)
            old, base = inspect(shop.name)["Id"], inspect(shop.base)["Id"]
            control.arm(case.kind, case.step)
            if case.kind in KINDS:
                self._campaign.server.arm(HOST, case, control)
            result, first = self._build(shop)
            faults.pop(HOST, None)
            assert control.has_struck, "the fault never struck"
            assert "Traceback" not in result.output, "the fault gave a traceback"
            is_whole = inspect(shop.name)["Id"] == old or says(shop.name, "sh", "-c", _LOOK) == expected
            assert is_whole, "the name is neither the old image's nor the new one's"
            control.arm()
            result, second = self._build(shop)
            assert result.rc == 0, f"the next run failed: {result.failure(HOST)}"
            assert (found := says(shop.name, "sh", "-c", _LOOK)) == expected, f"the next run made: {found}"
            assert (inspect(shop.base)["Id"], inspect(self._base)["Id"]) == (base, old), "a foreign image changed"
            left = [name for name in working_containers() if name.split("-")[-2] in (str(first), str(second))]
            assert not left, f"working containers are left: {left}"
