"""`boardlearn fit`."""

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
    json: bool = False,
) -> None:
    """Fit a linear model to a table.

    Args:
        table: A CSV file, a TSV file or a workbook, with an example in each row.
        target: The column to predict. By default, the last.
        learner: The normal equation, gradient descent or LMS.
        predict: A second table, whose targets are to be predicted.
        out: Write the predictions to this CSV file.
        plot: Draw the fit and J by iteration to this .png, .svg or .pdf file.
        ignore: A column to leave out. May be repeated.
        category: A column that is a category although it looks like numbers. May be repeated.
        header: Whether TABLE's first row names the columns. By default, judged from the cells.
        decimal: The decimal mark, for numbers such as 1,234 that could be read two ways.
        separator: What separates the cells: a character, tab or space. By default, detected.
        encoding: The text's encoding, such as utf-8 or cp1252. By default, detected.
        json: Print one JSON object.
    """
    from boardlearn.learners import LMS, GradientDescent, NormalEquation
    from boardlearn.regression import fit_table
    from boardlearn.tables import read_table
    from boardlearn.tables.writer import write_csv

    _check_outputs(table, predict, out, plot)
    examples = read_table(table, header=header, ignore=ignore, separator=separator, encoding=encoding)
    chosen = {"normal": NormalEquation(), "gd": GradientDescent(), "lms": LMS()}[learner]
    regression = fit_table(examples, target, chosen, categories=category, decimal=decimal)
    new = (
        read_table(predict, like=regression.like, separator=separator, encoding=encoding) if predict else None
    )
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
        second = {"predict_table": new.summary(), "predictions": predictions} if new else {}
        print_json(_report(regression) | second)
        return
    print(examples.summary(), columns(regression.readings().items(), "<<"), sep="\n")
    print(f"\n{regression.equation()}\nJ = {regression.cost:.6g}, R² = {regression.r_squared:.6g}")
    if new:
        print(f"\n{new.summary()}")
        if not out:
            print(_listing(regression, new, predictions))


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
