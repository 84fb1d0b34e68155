"""From a user's table, and a file of declared values, to attributes and examples."""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from boardlearn.concept.examples import LABELS, Attributes, Example, Instance, checked, fold
from boardlearn.tables import Table
from boardlearn.tables.table import listed


def read_examples(
    table: Table, target: str | None = None, *, positive: str | None = None, domains: Path | str | None = None
) -> tuple[Attributes, list[Example]]:
    """The `target` column, by default the last, has the labels. Every other column is an attribute.

    An attribute has the values that the TOML file `domains` declares for it, or else those in its column.
    """
    target = table.target(target)
    instances = table.without(target)
    if not instances.columns:
        raise ValueError(
            f"{table.source} has only the column {target}. It needs attributes and then a label."
        )
    labels = _labels(table, target, positive)
    values = {name: _values(table, name) for name in instances.columns}
    if domains is not None:
        values |= _declared(Path(domains), table, target)
    attributes = Attributes(values)
    return attributes, list(map(Example, read_instances(instances, attributes), labels))


def complete(table: Table) -> Table:
    """Without the rows that have a hole. In a column that has a plus, a minus is a value and no hole."""
    return table.complete(literal=[name for name, cells in table.columns.items() if "+" in cells])


def read_instances(table: Table, attributes: Attributes, *, unseen: bool = False) -> Iterator[Instance]:
    """The rows of a table whose columns are the attributes. With `unseen`, they may have new values."""
    for index, row in enumerate(zip(*table.columns.values(), strict=True)):
        try:
            yield attributes.instance(row, unseen=unseen)
        except ValueError as error:
            raise ValueError(f"{table.place(index)}: {error}") from None


def _values(table: Table, name: str) -> Sequence[str]:
    cells = table.cells[name]
    for cell in dict.fromkeys(cells):
        try:
            checked(name, cell)
        except ValueError as error:
            raise ValueError(f"{table.place(cells.index(cell))}: {error} See --drop-incomplete.") from None
    return table.values(name)


def _labels(table: Table, target: str, positive: str | None) -> list[bool]:
    values = _values(table, target)
    found = set(map(fold, values))
    if positive is None:
        positive = next((pair[0] for pair in LABELS if found <= set(pair)), None)
    elif fold(positive) not in found:
        raise ValueError(
            f"{table.source}: no row's {target} is '{positive}'. Its values are {listed(values)}."
        )
    if positive is None:
        raise ValueError(_not_labels(table, target, values))
    wanted = fold(positive)
    return [fold(cell) == wanted for cell in table.cells[target]]


def _not_labels(table: Table, target: str, values: Sequence[str]) -> str:
    cells = list(map(fold, table.cells[target]))
    pair = max(LABELS, key=lambda pair: sum(map(cells.count, pair)))
    strays = [index for index, cell in enumerate(cells) if cell not in pair]
    if 2 * len(strays) < len(cells):
        return (
            f"{table.place(strays[0])}: {target} is '{table.cells[target][strays[0]]}', but most labels "
            f"are {pair[0]} or {pair[1]}. Correct it, or name the one positive label with --positive."
        )
    return (
        f"{table.source}: the column {target} holds {listed(values)}, not labels such as yes/no, true/false, "
        "1/0 or +/−. Name the column of labels with --target, or the positive label with --positive."
    )


def _declared(path: Path, table: Table, target: str) -> dict[str, Sequence[str]]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text, which TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f'{path}: {error}. A line looks like Sky = ["Sunny", "Rainy"].') from None
    if not document:
        raise ValueError(f'{path} declares no values. A line looks like Sky = ["Sunny", "Rainy"].')
    names, domains = {fold(name): name for name in table.cells}, dict[str, Sequence[str]]()
    for key, values in document.items():
        if (name := names.get(fold(key))) is None:
            raise ValueError(f"{path}: {key} is not a column. {table.source} has {listed(table.names)}.")
        if name in domains:
            raise ValueError(f"{path}: {name} is declared twice.")
        if not (isinstance(values, list) and values) or any(isinstance(v, list | dict) for v in values):
            raise ValueError(f'{path}: {key} must be a list of values, such as ["Sunny", "Rainy"].')
        domains[name] = [checked(f"{path}: a value of {key}", value) for value in values]
    return {name: values for name, values in domains.items() if name in table.names and name != target}
