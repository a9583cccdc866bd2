"""Which components are wanted on a node, and how badly. Whether they can be had is the selector's to say."""

from __future__ import annotations

from .._catalog.conditions import Situation
from .._catalog.recipe import Recipe
from .choice import Absence
from .node import Node
from .settings import Settings
from .wishes import gather_wishes


class Demand:
    """`roles` names the components of roles that run alone. They join the stack, which is otherwise kept."""

    def __init__(self, settings: Settings, node: Node, roles: list[str]) -> None:
        self._settings, self._node, self._roles = settings, node, roles
        self._recipes = settings.catalog.recipes
        self.wishes = {name: gather_wishes(r, settings, node, bool(roles)) for name, r in self._recipes.items()}
        self.wanted: dict[str, str] = {}  # for their own sake, each with the reason
        self._present: set[str] = set()  # those, and what they need
        self._asked = {f"{name}={wishes.origin}" for name, wishes in self.wishes.items()}
        self._gather()

    @property
    def situation(self) -> Situation:
        return self._node.situation.extend({"asked": self._asked, "wanted": set(self._present)})

    def include(self, needed: set[str]) -> bool:
        """Count what comes in as a need as wanted, as the next run will. Returns whether any of it is new."""
        if needed <= self._present:
            return False
        self._present |= needed
        self._gather()
        return True

    def is_disabled(self, name: str) -> bool:
        requests = (self._settings.requests[name], self._settings.profile.requests.get(name))
        enabled = next((r.enabled for r in requests if r and r.enabled is not None), None)
        return enabled is False and name not in self.wanted

    def is_required(self, name: str, absence: Absence | None = None) -> bool:
        """Whether it is a refusal, and not an omission, if the component cannot be had."""
        request, recipe = self._settings.requests[name], self._recipes[name]
        is_excused = bool(absence and absence.disabled) or self._settings.is_the_hosts(name)
        if name not in self.wanted:
            return request.pins and request.enabled is not False and self._suits(recipe) and not is_excused
        is_installed = bool(self._node.installed(recipe))
        # A node-wide component would stay behind, without what it needs.
        if request.enabled or name in self._roles or (is_installed and recipe.node_wide):
            return True
        is_expected = request.pins or request.features is not None or name in self._settings.profile.requests
        return (is_expected or is_installed or recipe.essential) and not is_excused

    def _gather(self) -> None:
        for name, recipe in self._recipes.items():
            if name not in self.wanted and (why := self._why_wanted(recipe)):
                self.wanted[name] = why
                self._present.add(name)

    def _why_wanted(self, recipe: Recipe) -> str | None:
        name, profile = recipe.name, self._settings.profile
        if self._settings.is_the_hosts(name):
            return None
        asked = self._settings.requests[name].enabled
        in_profile = profile.requests[name].enabled if name in profile.requests and not self._roles else None
        if asked is False or (in_profile is False and not asked):
            # The rest of the plan must fit what stays on the node.
            stays = name in self._node.state["system"] and not self._settings.takes_away(name)
            return f"installed, and left to railyard_{name}_enabled of the default stack" if stays else None
        if name in self._roles:
            return f"the role railyard.gpu.{name}"
        if asked and not self._roles:
            return f"railyard_{name}_enabled"
        if in_profile:
            return f"profile {profile.name}"
        is_automatic = profile.auto and not self._roles and (recipe.node_wide or not profile.node_wide_only)
        if self._suits(recipe) and (is_automatic or recipe.follows in self._present):
            return "suits the hardware"
        if recipe.node_wide and name in self._settings.locked.components and not self._roles:
            return "locked"
        # A node-wide component leaves only when it is disabled.
        return "installed" if (self._roles or recipe.node_wide) and self._node.installed(recipe) else None

    def _suits(self, recipe: Recipe) -> bool:
        return recipe.auto is True or bool(recipe.auto and self.situation.holds(recipe.auto))
