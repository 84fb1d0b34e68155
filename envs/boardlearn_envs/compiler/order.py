"""Loops over a set. Compiled code takes the items in a different order from Python's.

So it gives up on any loop whose result could depend on the order.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from boardlearn_envs.compiler.code import Code, Effect, Unreachable
from boardlearn_envs.compiler.types import UNORDERED, Contents, Value

ORDER_MATTERS = "the result may depend on the order of a set's items. Loop over sorted(...) of the set"


def in_any_order(code: Code, items: Value, body: Callable[[Value], object]) -> Callable[[Value], None]:
    """Wraps the body of a loop over a set, so that it gives up if one round could affect another.

    The body may read, add to totals and sets, append to lists and set flags. A body that changes nothing may
    also return a constant.
    """

    def checked(item: Value) -> None:
        code.note("read", items.type.contents)
        start = len(code.effects) - 1
        before, inside, end = code.builder.block, code.block(), None
        code.builder.position_at_end(inside)
        with suppress(Unreachable), code.setting(loops_over_sets=code.loops_over_sets | {id(code.place[1])}):
            body(item)
            end = code.builder.block
        temporaries = _temporaries(code.effects[start:], start)
        for block in filter(None, (before, end)):
            code.builder.position_at_end(block)
            for variable in temporaries or ():
                variable.unset(ORDER_MATTERS)
            if block is before and temporaries is None:
                code.require(code.compare(code.call(len, items).llvm, "==", 0), ORDER_MATTERS)
            if block is before:
                code.builder.branch(inside)
        if end is None:
            raise Unreachable

    return checked


def _temporaries(effects: Sequence[Effect], start: int) -> list[Any] | None:
    """The variables that must not carry a value out of a round, judging by the loop's effects.

    Returns None if the order of the rounds would matter even then.
    """
    made, uses = {effect.detail for effect in effects if effect.kind == "make"}, defaultdict(set)
    for kind, target, detail in effects:
        if isinstance(target, Contents):
            if not target.root.sites <= made:
                uses[target.root].add((kind, detail))
        elif kind != "make" and (target is None or target.born <= start):
            uses[target].add((kind, detail))
    temporaries, changes, exits = [], 0, 0
    for target, its_uses in uses.items():
        kind, detail = next(iter(its_uses)) if len(its_uses) == 1 else ("several", None)
        if kind == "append":
            target.mark(UNORDERED)
        if kind in ("add", "append", "accumulate") or (kind == "assign" and detail):
            changes += 1
        elif kind == "exit" and detail:
            exits += 1
        elif hasattr(target, "unset") and kind != "read":
            temporaries.append(target)
        elif kind != "read":
            return None
    return None if exits and exits + changes > 1 else temporaries
