"""The instance space X of attributes and their values, and training examples ⟨x, c(x)⟩ with their labels."""

import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from boardlearn.tables import table
from boardlearn.tables.table import listed

ANY = "?"
NONE = "∅"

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


def tidy(value: object) -> str:
    return " ".join(str(value).split())


@lru_cache(maxsize=100_000, typed=True)
def fold(value: object) -> str:
    """Values that differ only in letter case, width or stray spaces fold alike, and are one value."""
    return table.fold_value(str(value))


def checked(name: str, value: object) -> str:
    """`value` as text, unless it is missing. In an instance, `?` is never a wildcard."""
    text = "" if value is None or value != value else tidy(value)  # NaN is how pandas marks a gap
    if fold(text) in (ANY, NONE) or table.is_hole(text, literal=True):
        shown = f"'{text}'" if text else "empty"
        raise ValueError(f"{name} is {shown}, which is a missing value. Fill it in or remove the example.")
    return text


class Attributes(Mapping[str, tuple[str, ...]]):
    """Each attribute's name and possible values: `Attributes({"Sky": ["Sunny", "Rainy"], ...})`."""

    def __init__(self, domains: Mapping[str, Iterable[object]]) -> None:
        if not domains:
            raise ValueError("There must be at least one attribute.")
        self._spellings: dict[str, dict[str, str]] = {}
        for name, values in domains.items():
            spellings = self._spellings[name] = {}
            for value in () if isinstance(values, str) else values:
                text = checked(f"A value of {name}", value)
                spellings.setdefault(fold(text), text)
            if not spellings:
                raise ValueError(f"{name} needs a list of one or more values.")
        self._domains = {name: tuple(spellings.values()) for name, spellings in self._spellings.items()}
        self._exact: list[dict[object, str]] = [{v: v for v in values} for values in self._domains.values()]

    @classmethod
    def observed(cls, names: Sequence[str], instances: Iterable[Sequence[object]]) -> "Attributes":
        """Just the values that occur in `instances`, sorted so that the rows' order leaves no mark."""
        rows = list(instances)
        if len(set(names)) < len(names) or any(len(row) != len(names) for row in rows):
            raise ValueError(f"Every instance needs one value for each of {len(names)} distinct names.")
        return cls({name: sorted((row[i] for row in rows), key=fold) for i, name in enumerate(names)})

    def __getitem__(self, name: str) -> tuple[str, ...]:
        return self._domains[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._domains)

    def __len__(self) -> int:
        return len(self._domains)

    def __repr__(self) -> str:
        return f"Attributes({self._domains})"

    @property
    def instance_count(self) -> int:
        return math.prod(map(len, self.values()))

    def instances(self) -> Iterator[tuple[str, ...]]:
        return itertools.product(*self.values())

    def instance(self, values: Sequence[object], *, unseen: bool = False) -> tuple[str, ...]:
        """`values` in the attributes' own spelling. With `unseen`, a value may be one that they lack."""
        if isinstance(values, str) or len(values) != len(self):
            raise ValueError(f"An instance is a list of values for {', '.join(self)}, and {values!r} is not.")
        try:
            return tuple(map(operator.getitem, self._exact, values))
        except KeyError:
            return tuple(self._value(name, value, unseen) for name, value in zip(self, values, strict=True))

    def _value(self, name: str, value: object, unseen: bool) -> str:
        if value is not None and (known := self._spellings[name].get(fold(value))):
            return known
        text = checked(name, value)
        if not unseen:
            raise ValueError(f"{name} is '{text}', which is none of its values: {listed(self[name])}.")
        return text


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


# The book's running example (Mitchell, tables 2.1 and 2.2).
ENJOYSPORT = Attributes(
    {
        "Sky": ["Sunny", "Cloudy", "Rainy"],
        "AirTemp": ["Warm", "Cold"],
        "Humidity": ["Normal", "High"],
        "Wind": ["Strong", "Weak"],
        "Water": ["Warm", "Cool"],
        "Forecast": ["Same", "Change"],
    }
)
ENJOYSPORT_EXAMPLES = (
    Example(("Sunny", "Warm", "Normal", "Strong", "Warm", "Same"), True),
    Example(("Sunny", "Warm", "High", "Strong", "Warm", "Same"), True),
    Example(("Rainy", "Cold", "High", "Strong", "Warm", "Change"), False),
    Example(("Sunny", "Warm", "High", "Strong", "Cool", "Change"), True),
)
ENJOYSPORT_FILE = Path(__file__).with_name("enjoysport.csv")  # the same examples, for the command line
