"""Designs whose settings differ only in what was varied."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from boardlearn.play.workers import Threads
from boardlearn.training.modules import split
from boardlearn.training.plan import Plan, plan
from boardlearn.training.settings import OPTIONS, overlaid
from boardlearn_envs import Game

_NOT_VARIED = "seed", "monitor", "snapshots"
# Defaults that depend on another setting. Where that setting is varied, they may differ between designs.
_FOLLOWING = {"search": ["quiet_only"], "hidden": ["eta", "coherence"], "learner": ["eta", "coherence"]}


@dataclass(frozen=True)
class Recipe:
    """All that is needed to train one design, on any worker."""

    game: Game
    given: Mapping[str, Any]
    inherited: Mapping[str, Any] | None = None
    """The settings that all the designs share."""

    def plan(self, seed: int) -> Plan:
        """The plan of the run with this seed. It gets its own copy of any module given as an object."""
        given = {**copy.deepcopy(dict(self.given)), "seed": seed, "monitor": []}
        return plan(self.game, given, Threads(1), self.inherited)


def recipes_for(
    game: Game, designs: Mapping[str, Mapping[str, Any]], shared: Mapping[str, Any], seed: int
) -> tuple[dict[str, Recipe], list[str]]:
    """Each design's recipe, and a note on any settings that could not be made equal.

    Feature sets bring their own defaults, which would make the designs differ in more than was varied. So all
    take the defaults of one design: the first whose defaults suit the others.
    """
    alone, varied = {}, set[str]()
    for name, own in designs.items():
        (objects, named), (shared_objects, shared_named) = (_named(name, split, one) for one in (own, shared))
        if fixed := [key for key in _NOT_VARIED if key in named | shared_named]:
            raise ValueError(f"A comparison takes no setting {fixed[0]} for its runs.")
        kept = {
            key: item for key, item in (shared_objects | shared_named).items() if key not in objects | named
        }
        alone[name] = Recipe(game, overlaid(kept, named) | objects)
        varied |= {*objects, *named}
    plans = {name: _named(name, recipe.plan, seed) for name, recipe in alone.items()}
    alone = {
        name: Recipe(game, {**alone[name].given, "features": one.features}) for name, one in plans.items()
    }
    if "preset" in varied:  # a preset stands for many settings, which are meant to differ
        return alone, []

    following = {key for cause in varied for key in _FOLLOWING.get(cause, ())}
    # Features that run as Python get fewer games, and then so must every design. So try the fewest first.
    for donor in sorted(plans.values(), key=lambda one: one.settings.games or 0):
        saved = donor.saved_settings()
        left_out = {*following, *donor.settings.own, "features", "seed", "monitor"}
        inherited = {key: saved[key] for key in saved.keys() & OPTIONS.keys() - left_out}
        recipes = {name: Recipe(game, recipe.given, inherited) for name, recipe in alone.items()}
        try:
            if not _differing([recipe.plan(seed) for recipe in recipes.values()]) - varied - following:
                return recipes, []
        except ValueError:
            continue
    unequal = sorted(_differing(list(plans.values())) - varied)
    if not unequal:
        return alone, []
    return alone, [f"No one choice of {', '.join(unequal)} suits all the designs, so each has its own."]


def _differing(plans: list[Plan]) -> set[str]:
    """The settings of the first plan to which another plan gives a different value."""
    first, *others = (one.settings.flat() for one in plans)
    return {
        key for key in first.keys() - {"own"} for other in others if other.get(key, first[key]) != first[key]
    }


def _named(name: str, function: Any, argument: Any) -> Any:
    """`function(argument)`, with the design's name put before any ValueError's message."""
    try:
        return function(argument)
    except ValueError as error:
        raise ValueError(f"The design {name}: {error}") from error
