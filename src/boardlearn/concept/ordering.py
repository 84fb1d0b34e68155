"""The ends of the general-to-specific ordering."""

from collections.abc import Callable, Iterable

from boardlearn.concept.limits import Budget
from boardlearn.concept.spaces import H


def extremes(hypotheses: Iterable[H], beats: Callable[[H, H], bool], budget: Budget) -> list[H]:
    """The maximally general of `hypotheses` if `beats` is ≥, and the maximally specific if it is ≤."""
    kept: list[H] = []
    for hypothesis in hypotheses:
        budget.spend(len(kept))
        if not any(beats(other, hypothesis) for other in kept):
            kept = [other for other in kept if not beats(hypothesis, other)]
            kept.append(hypothesis)
    return kept
