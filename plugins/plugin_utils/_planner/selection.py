"""Decides the origin and version of each component that is wanted, or why it cannot be had."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._base.errors import RailyardError
from .._catalog.recipe import PYTHON, VENV, Recipe
from .choice import Absence, Choice, Decided, situation_of, situation_with, weigh
from .demand import Demand
from .node import Node
from .offers import Offer, list_offers, no_offer
from .refusal import Problems
from .settings import Settings


@dataclass(frozen=True)
class Selection:
    choices: dict[str, Choice]  # each after those that it needs
    reasons: dict[str, str]
    left_out: dict[str, str]


class Selector:
    def __init__(self, settings: Settings, node: Node, roles: list[str], origins: dict[str, str]) -> None:
        """`origins` are those of the plan that is being applied. What the downloads tell must not change them."""
        self._settings, self._node, self._origins = settings, node, origins
        self._recipes = settings.catalog.recipes
        self._demand = Demand(settings, node, roles)

    def select(self, problems: Problems) -> Selection:
        decided, choices = self._decide_all()
        # A need can add features and followers, and so further needs.
        while self._demand.include(set(choices)):
            decided, choices = self._decide_all()
        left_out = {}
        for name, absence in decided.items():
            if isinstance(absence, Absence) and self._demand.is_required(name, absence):
                problems.add(*absence.problems)
            elif isinstance(absence, Absence) and name in self._demand.wanted:
                left_out[name] = absence.problems[0].partition("\n")[0]
        return Selection(choices, {name: self._reason(choice, choices) for name, choice in choices.items()}, left_out)

    def _decide_all(self) -> tuple[Decided, dict[str, Choice]]:
        decided: Decided = {}
        wanted = set(self._demand.wanted)
        for name in self._closure(wanted, {n: r.possible_needs for n, r in self._recipes.items()}):
            decided[name] = self._decide(self._recipes[name], decided)
        chosen = {name: choice for name, choice in decided.items() if isinstance(choice, Choice)}
        members = self._closure(chosen.keys() & wanted, {name: set(c.needs) for name, c in chosen.items()})
        return decided, {name: chosen[name] for name in members}

    def _closure(self, names: set[str], needs: dict[str, set[str]]) -> list[str]:
        for name in reversed(self._recipes):
            if name in names:
                names = names | needs[name]
        return [name for name in self._recipes if name in names]

    def _decide(self, recipe: Recipe, decided: Decided) -> Choice | Absence:
        if self._demand.is_disabled(recipe.name):
            return Absence([], disabled=True)
        viable = self._viable(recipe, decided)
        if isinstance(viable, Absence):
            return viable
        if self._is_newer_than_the_lock(recipe.name):
            return Absence([f"{recipe.subject} is not in the lock.\nRun the playbook lock to add it."])
        if missing := self._out_of_reach(viable[0]):
            lacking = f"{recipe.subject} needs the packages {' '.join(missing)}"
            return Absence([f"{lacking}, and railyard_system_changes is false."])
        # Look one step ahead, so that an NCCL which someone asked for gets a CUDA that it works with.
        wanted = (self._recipes[name] for name in self._demand.wanted)
        dependants = [r for r in wanted if recipe.name in r.earlier and self._demand.is_required(r.name)]
        dependants = [dependant for dependant in dependants if dependant.name != VENV]
        workable = []
        for choice in viable:
            outcomes = [self._viable(dependant, {**decided, recipe.name: choice}) for dependant in dependants]
            best = [outcome[0] for outcome in outcomes if not isinstance(outcome, Absence)]
            if len(best) == len(outcomes):
                workable.append(choice)
                # A new driver should suit the ROCm that is there. One that is itself preferred does not give way.
                is_as_wanted = self._rank(choice)[0] == self._rank(workable[0])[0]
                if is_as_wanted and not any(miss for dependant in best for miss in self._rank(dependant)[0]):
                    return choice
        return (workable or viable)[0]

    def _is_newer_than_the_lock(self, name: str) -> bool:
        """What a later release adds to `auto` must not reach a locked fleet."""
        locked, is_optional = self._settings.locked, name in self._demand.wanted and not self._demand.is_required(name)
        return locked.binding and name not in locked.components and is_optional

    def _out_of_reach(self, choice: Choice) -> list[str]:
        """The packages that keep a new member of `auto` out of a stack without root, which must go on working."""
        node = self._node
        is_optional = choice.name in self._demand.wanted and not self._demand.is_required(choice.name)
        if self._settings.system_changes or not node.state["generation"] or not is_optional:
            return []
        return node.missing(choice.packages(node) + choice.tools(node))

    def _viable(self, recipe: Recipe, decided: Decided) -> list[Choice] | Absence:
        """The choices that can work, best first."""
        node, settings = self._node, self._settings
        wishes = self._demand.wishes[recipe.name]
        base = self._demand.situation
        # Without the stack's own Python, a recipe is for the node's.
        has_python = base.holds({"wanted": PYTHON}) or any(PYTHON in o.needs for o in recipe.origins.values())
        earlier = recipe.earlier if has_python else recipe.earlier - {PYTHON}
        situation = situation_of(recipe, wishes, situation_with(base, decided, earlier), node)
        only = wishes.pins.origin or self._origins.get(recipe.name)
        choices = []
        for origin in recipe.origins.values():
            asked = only == origin.name or wishes.of_origin(origin.name)
            if only not in (None, origin.name) or ((origin.on_request or origin.name == "existing") and not asked):
                continue
            needs = situation.choose(origin.needs)
            try:
                # What an origin offers can depend on what it needs. Without that, one offer carries the reason.
                blocked = any(not isinstance(decided.get(need), Choice) for need in needs)
                offers = [Offer(origin, "")] if blocked else list_offers(recipe, origin, wishes, node, situation)
            except RailyardError as error:
                return Absence([str(error)])
            choices += [weigh(recipe, offer, wishes, decided, situation, node, settings) for offer in offers]
        choices.sort(key=self._rank)
        if viable := [choice for choice in choices if not choice.problems]:
            return viable
        if not choices:
            return Absence([no_offer(recipe, wishes, node)])
        nearest = min(choices, key=lambda choice: (not choice.is_offered, len(choice.problems)))
        return Absence(nearest.problems, nearest.needs_disabled)

    def _rank(self, choice: Choice) -> tuple[list[bool], bool, int, int]:
        node = self._node
        unobtainable = not self._settings.system_changes and not choice.problems
        unobtainable = unobtainable and bool(node.missing(choice.packages(node) + choice.tools(node)))
        # Where the version is not known yet, a feature that depends on it may turn out to be missing.
        doubts = [row for row in choice.recipe.lacks if row["feature"] in choice.features and not choice.offer.version]
        lacks = len(choice.lacks) + sum("version" in (row["when"] or {}) for row in doubts)
        return (
            choice.wishes.rank(choice.offer.origin.name, choice.offer.version),
            unobtainable,
            lacks,
            len(choice.warnings),
        )

    def _reason(self, choice: Choice, choices: dict[str, Choice]) -> str:
        users = [other.name for other in choices.values() if choice.name in other.needs]
        why_here = self._demand.wanted.get(choice.name) or f"needed by {', '.join(users)}"
        with_features = f" with {', '.join(choice.features)}" if choice.features else ""
        origin = choice.offer.origin
        why_this = choice.wishes.reason(origin.name, choice.offer.version)
        if choice.recipe.follows:
            why_this = f"matches {choice.recipe.follows}"
        elif not why_this and (origin.builder or origin.versions or origin.releases):
            why_this = f"newest that works{with_features}"
        return "; ".join(dict.fromkeys(filter(None, [why_here, why_this])))
