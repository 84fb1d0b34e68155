"""The commands that learn from a table: `fit` and `concept`."""

import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

from boardlearn.cli.shared import Encoding, Json, print_json, say
from boardlearn.display import columns

if TYPE_CHECKING:
    from boardlearn.tables import Table

LEARNING, READING, OUTPUT = map(Group.create_ordered, ("What to learn", "Reading the table", "The results"))


@Parameter(name="*", group=READING, show_default=False)
@dataclass(frozen=True)
class TableOptions:
    """How to read a table.

    Args:
        ignore: A column to leave out. Repeat it for several.
        header: Whether TABLE's first row names the columns. By default, judged from the cells.
        separator: What separates the cells: a character, tab or space. By default, detected.
        sheet: Which sheet of a workbook to read. By default, the first that holds a table.
        drop_incomplete: Leave out the rows that have a missing value, such as an empty cell, NA or #REF!.
    """

    ignore: Annotated[tuple[str, ...], Parameter(metavar="COLUMN")] = ()
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    separator: Annotated[str | None, Parameter(metavar="CHARACTER")] = None
    encoding: Encoding = None
    sheet: Annotated[str | None, Parameter(metavar="NAME")] = None
    drop_incomplete: bool = False

    def read(self, path: Path, like: "Table | None" = None) -> "Table":
        """Reads a table. With `like`, it must have that table's columns."""
        from boardlearn.tables import read_table

        read = partial(read_table, path, separator=self.separator, encoding=self.encoding, sheet=self.sheet)
        return read(like=like) if like else read(header=self.header, ignore=self.ignore)


def fit(
    table: Path,
    /,
    *,
    target: Annotated[str | None, Parameter(group=LEARNING, metavar="COLUMN")] = None,
    learner: Annotated[Literal["normal", "gd", "lms"], Parameter(group=LEARNING, metavar="NAME")] = "normal",
    predict: Annotated[Path | None, Parameter(group=OUTPUT, metavar="TABLE")] = None,
    out: Annotated[Path | None, Parameter(group=OUTPUT)] = None,
    plot: Annotated[Path | None, Parameter(group=OUTPUT)] = None,
    reading: TableOptions = TableOptions(),
    category: Annotated[tuple[str, ...], Parameter(group=READING, metavar="COLUMN", show_default=False)] = (),
    decimal: Annotated[Literal["point", "comma"] | None, Parameter(group=READING, metavar="MARK")] = None,
    json: Annotated[Json, Parameter(group=OUTPUT)] = False,
) -> None:
    """Fit a linear model to a table.

    Args:
        table: A CSV file, a TSV file or a workbook, with an example in each row.
        target: The column to predict. By default, the last.
        learner: How to fit: by the normal equation (normal), gradient descent (gd) or the LMS rule (lms).
        predict: A second table, to predict the target for. If it has that column, the error is measured too.
        out: Write the predictions to this CSV file.
        plot: Draw the fit, and its cost J at each step, to this .png, .svg or .pdf file.
        category: A column that is a category although it looks like numbers. Repeat it for several.
        decimal: The decimal mark, for numbers such as 1,234 that could be read two ways.
    """
    from boardlearn.learners import LMS, ConvergenceWarning, GradientDescent, NormalEquation
    from boardlearn.regression import fit_table
    from boardlearn.storage.spreadsheets import write_csv

    _check_outputs(table, predict, out, plot)
    examples = reading.read(table)
    chosen = {"normal": NormalEquation(), "gd": GradientDescent(), "lms": LMS()}[learner]
    warnings.simplefilter("ignore", ConvergenceWarning)  # its advice is for Python
    regression = fit_table(
        examples,
        target,
        chosen,
        categories=category,
        decimal=decimal,
        drop_incomplete=reading.drop_incomplete,
    )
    if not chosen.converged_:
        say(
            f"Warning: --learner {learner} has not converged, so this fit may not be the best. "
            "--learner normal finds it directly."
        )
    new = reading.read(predict, like=regression.like) if predict else None
    if new and reading.drop_incomplete:
        new = regression.complete(new)
    held_out = regression.held_out(new) if new else None
    predictions = regression.predict(new).tolist() if new else []
    heading = ["row", *regression.like.names, f"predicted {regression.target.name}"]
    rows = zip(new.row_numbers, *new.columns.values(), predictions, strict=True) if new else ()

    if plot:
        from boardlearn.regression.picture import draw

        draw(regression, plot)
        say(f"Drew {plot}.")
    if out:
        write_csv(out, [heading, *rows])
        say(f"Wrote {out}.")
    if json:
        report = regression.as_dict()
        if new:
            report.update(
                predict_table=new.summary(), predicted_rows=new.row_numbers, predictions=predictions
            )
        if held_out:
            report["held_out"] = held_out._asdict()
        print_json(report)
        return
    print(regression.table.summary(), columns(regression.readings().items(), "<<"), sep="\n")
    print(f"\n{regression.equation()}\nJ = {regression.cost:.6g}, R² = {regression.r_squared:.6g}")
    if new:
        print(f"\n{new.summary()}")
        if not out:
            listing = ([str(number), *cells, f"{prediction:.7g}"] for number, *cells, prediction in rows)
            print(columns([heading, *listing], ">" * len(heading)))
    if held_out:
        r_squared = "" if held_out.r_squared is None else f", R² = {held_out.r_squared:.6g}"
        print(f"Held-out rows: {held_out.rows:,}. J = {held_out.cost:.6g}{r_squared}")


def _check_outputs(table: Path, predict: Path | None, out: Path | None, plot: Path | None) -> None:
    if out and not predict:
        raise ValueError("--out writes predictions. Name the table to predict with --predict.")
    for output in filter(None, (out, plot)):
        if output.exists() and any(output.samefile(source) for source in (table, predict) if source):
            raise ValueError(f"{output} is a table that is being read. Choose another name for the output.")
    if out and out.suffix.lower() != ".csv":
        raise ValueError(f"{out}: predictions are written as CSV, so the name must end in .csv.")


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
        positive: The label of the positive examples. All others are negative. Labels like yes/no need none.
        domains: A TOML file of each attribute's possible values, as in Sky = ["Sunny", "Rainy"].
            By default, the values that occur in the table.
        classify: A second table, of instances for the version space to vote on.
        plot: Draw the version space to this .png, .svg or .pdf file.
        steps: Print S and G after each of this many first examples.
            Later they are printed only when S changes, and after the last example.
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
