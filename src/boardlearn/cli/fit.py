"""`boardlearn fit`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from boardlearn.cli.output import columns, print_json, say

if TYPE_CHECKING:
    from boardlearn.regression import Regression
    from boardlearn.tables import Table


def fit(
    table: Path,
    /,
    *,
    target: str | None = None,
    learner: Literal["normal", "gd", "lms"] = "normal",
    predict: Path | None = None,
    out: Path | None = None,
    plot: Path | None = None,
    ignore: tuple[str, ...] = (),
    category: tuple[str, ...] = (),
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None,
    decimal: Literal["point", "comma"] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    drop_incomplete: bool = False,
    json: bool = False,
) -> None:
    """Fit a linear model to a table.

    Args:
        table: A CSV file, a TSV file or a workbook, with an example in each row.
        target: The column to predict. By default, the last.
        learner: The normal equation, gradient descent or LMS.
        predict: A second table, whose targets are to be predicted. If it has them, the error is measured.
        out: Write the predictions to this CSV file.
        plot: Draw the fit and J by iteration to this .png, .svg or .pdf file.
        ignore: A column to leave out. May be repeated.
        category: A column that is a category although it looks like numbers. May be repeated.
        header: Whether TABLE's first row names the columns. By default, judged from the cells.
        decimal: The decimal mark, for numbers such as 1,234 that could be read two ways.
        separator: What separates the cells: a character, tab or space. By default, detected.
        encoding: The text's encoding, such as utf-8 or cp1252. By default, detected.
        sheet: The workbook's sheet. By default, the first that holds a table.
        drop_incomplete: Leave out the rows that have a hole, such as an empty cell, NA or #REF!.
        json: Print one JSON object.
    """
    from boardlearn.learners import LMS, GradientDescent, NormalEquation
    from boardlearn.regression import fit_table
    from boardlearn.tables import read_table
    from boardlearn.tables.writer import write_csv

    _check_outputs(table, predict, out, plot)
    read = partial(read_table, separator=separator, encoding=encoding, sheet=sheet)
    examples = read(table, header=header, ignore=ignore)
    chosen = {"normal": NormalEquation(), "gd": GradientDescent(), "lms": LMS()}[learner]
    regression = fit_table(
        examples, target, chosen, categories=category, decimal=decimal, drop_incomplete=drop_incomplete
    )
    new = read(predict, like=regression.like) if predict else None
    if new and drop_incomplete:
        new = regression.complete(new)
    held_out = regression.held_out(new) if new else None
    predictions = regression.predict(new).tolist() if new else []

    if plot:
        from boardlearn.regression.picture import draw

        draw(regression, plot)
        say(f"Drew {plot}.")
    if out and new:
        rows = zip(new.row_numbers, *new.columns.values(), predictions, strict=True)
        write_csv(out, [_heading(regression), *rows])
        say(f"Wrote {out}.")
    if json:
        report = _report(regression)
        if new:
            report |= {
                "predict_table": new.summary(),
                "predicted_rows": new.row_numbers,
                "predictions": predictions,
            }
        print_json(report | ({"held_out": held_out._asdict()} if held_out else {}))
        return
    print(regression.table.summary(), columns(regression.readings().items(), "<<"), sep="\n")
    print(f"\n{regression.equation()}\nJ = {regression.cost:.6g}, R² = {regression.r_squared:.6g}")
    if new:
        print(f"\n{new.summary()}")
        if not out:
            print(_listing(regression, new, predictions))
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


def _report(regression: "Regression") -> dict[str, object]:
    return {
        "table": regression.table.summary(),
        "columns": regression.readings(),
        "target": regression.target.name,
        "intercept": regression.learner.intercept_,
        "coefficients": regression.coefficients,
        "cost": regression.cost,
        "r_squared": regression.r_squared,
        "unique": regression.unique,
        "converged": bool(regression.learner.converged_),
    }


def _heading(regression: "Regression") -> list[str]:
    return ["row", *regression.like.names, f"predicted {regression.target.name}"]


def _listing(regression: "Regression", new: "Table", predictions: list[float]) -> str:
    heading = _heading(regression)
    rows = zip(
        map(str, new.row_numbers), *new.columns.values(), map("{:.7g}".format, predictions), strict=True
    )
    return columns([heading, *rows], ">" * len(heading))
