"""`boardlearn fit`."""

import warnings
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from boardlearn.cli.output import columns, print_json, say
from boardlearn.cli.shared import LEARNING, OUTPUT, READING, Json, TableOptions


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
        learner: The normal equation, gradient descent or LMS.
        predict: A second table, whose targets are to be predicted. If it has them, the error is measured.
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
