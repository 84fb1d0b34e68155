"""`boardlearn concept`: Find-S and Candidate-Elimination on a table."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from boardlearn.cli.output import print_json, say
from boardlearn.cli.shared import LEARNING, OUTPUT, Json, TableOptions


def concept(
    table: Path | None = None,
    /,
    *,
    target: Annotated[str | None, Parameter(group=LEARNING, metavar="COLUMN")] = None,
    positive: Annotated[
        str | None, Parameter(group=LEARNING, metavar="LABEL", allow_leading_hyphen=True)
    ] = None,
    domains: Annotated[Path | None, Parameter(group=LEARNING)] = None,
    classify: Annotated[Path | None, Parameter(group=OUTPUT, metavar="TABLE")] = None,
    plot: Annotated[Path | None, Parameter(group=OUTPUT)] = None,
    steps: Annotated[int, Parameter(group=OUTPUT)] = 20,
    reading: TableOptions = TableOptions(),
    json: Annotated[Json, Parameter(group=OUTPUT)] = False,
) -> None:
    """Learn a concept from a table of examples.

    Args:
        table: A CSV file, a TSV file or a workbook, with an example in each row. By default, EnjoySport.
        target: The column of labels. By default, the last.
        positive: The positive label, unless the labels are like yes/no. Every other label is negative.
        domains: A TOML file of attributes' values, as in Sky = ["Sunny", "Rainy"]. By default, those seen.
        classify: A second table, of instances for the version space to vote on.
        plot: Draw the version space to this .png, .svg or .pdf file.
        steps: Print S and G after so many examples, and then only after the last and those that change S.
    """
    from boardlearn.concept import Attributes, Conjunctions, LimitError, draw, read_examples
    from boardlearn.concept.examples import ENJOYSPORT, ENJOYSPORT_FILE
    from boardlearn.concept.report import Report
    from boardlearn.concept.tables import complete, read_instances
    from boardlearn.storage.pictures import format_of

    if steps < 0:
        raise ValueError("--steps cannot be negative.")
    if plot:
        format_of(plot)
    rows = reading.read(table or ENJOYSPORT_FILE)
    target = rows.target(target)
    rows = complete(rows) if reading.drop_incomplete else rows
    attributes, examples = read_examples(rows, target, positive=positive, domains=domains)
    if not (table or domains):
        attributes = Attributes({name: ENJOYSPORT.get(name, values) for name, values in attributes.items()})
    say(rows.summary() if table else "The book's EnjoySport. Name a table to learn from your own examples.")
    for name, reason in rows.left_out.items():
        say(f"{name} is left out, because {reason}.")
    new = []
    if classify:
        second = reading.read(classify, like=rows.without(target))
        second = complete(second) if reading.drop_incomplete else second
        new = list(read_instances(second, attributes, unseen=True))
        say(second.summary())

    report = Report(Conjunctions(attributes), examples, target, rows.row_numbers, new, steps)
    if json:
        print_json(report.as_json())
    else:
        print(report)
    if report.limits:
        raise LimitError(f"{' '.join(report.limits)} S is {report.version_space.S[0]}.")
    if plot:
        draw(report.version_space, plot)
        say(f"Drew {plot}.")
