"""Training examples ⟨x, c(x)⟩, and the ways in which people write their labels."""

from typing import Any, NamedTuple

from boardlearn.concept.attributes import fold

Instance = tuple[Any, ...]

LABELS = [
    ("yes", "no"),
    ("y", "n"),
    ("true", "false"),
    ("t", "f"),
    ("1", "0"),
    ("1.0", "0.0"),
    ("1", "-1"),
    ("+1", "-1"),
    ("+", "-"),
    ("+", "−"),
    ("+", "–"),
    ("positive", "negative"),
    ("pos", "neg"),
]
_MEANINGS = {label: label == pair[0] for pair in LABELS for label in pair}


class Example(NamedTuple):
    instance: Instance
    positive: bool

    def __str__(self) -> str:
        return f"{'+' if self.positive else '−'} {bracketed(self.instance)}"


def bracketed(values: Instance) -> str:
    return f"⟨{', '.join(map(str, values))}⟩"


def is_positive(label: object) -> bool:
    """What a label means. Python's own truth would make "no" and −1 positive."""
    if fold(label) not in _MEANINGS:
        raise ValueError(f"The label {label!r} is not one of yes/no, true/false, 1/0 or +/−.")
    return _MEANINGS[fold(label)]
