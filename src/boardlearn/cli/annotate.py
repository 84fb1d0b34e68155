"""`boardlearn annotate`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from boardlearn.cli.output import columns, print_json
from boardlearn.cli.shared import Encoding, FeaturesName, Json, compile_notice

MAX_ROWS = 40  # in the report; the file and the JSON have every mistake
_JUDGING, _RUNNING = map(Group.create_ordered, ("Judging the moves", "Running and saving"))


def annotate(
    file: Path,
    /,
    *,
    out: Annotated[Path, Parameter(group=_RUNNING)],
    player: Annotated[str, Parameter(group=_JUDGING, metavar="PLAYER")] = "pretrained",
    threshold: Annotated[float, Parameter(group=_JUDGING, metavar="NUMBER")] = 35,
    features: Annotated[FeaturesName, Parameter(group=_JUDGING)] = None,
    encoding: Annotated[Encoding, Parameter(group=_RUNNING)] = None,
    workers: Annotated[int | None, Parameter(group=_RUNNING)] = None,
    json: Annotated[Json, Parameter(group=_RUNNING)] = False,
) -> None:
    """Copy a PDN file of checkers games, and add to each mistake a mark, its loss and the better line.

    Parameters
    ----------
    file
        The games. This file is never changed.
    out
        A new file for the annotated games, in the same notation and encoding.
    player
        Who values the moves: WHO or WHO@PLIES. It looks 8 plies ahead by default, and 4 more to confirm.
        WHO is a weights file, a run's folder, pretrained, material or handset.
    threshold
        The smallest loss that is marked with ?, where a won game is +100. Twice as much gets ??.
    workers
        Threads that share the games; by default, one for each core. Results do not depend on it.
    """
    from boardlearn.analysis import annotate as analysis

    with compile_notice():
        found = analysis.annotate(
            file,
            out,
            player=player,
            threshold=threshold,
            features=features,
            encoding=encoding,
            workers=workers,
            progress=True,
        )
    if json:
        print_json(found.as_dict())
        return
    for error in found.errors:
        print(f"{file}, {error} The game is copied without notes.")
    rows = [[str(m.game), str(m.ply), m.move + m.mark, f"{m.loss:.1f}", m.better] for m in found.mistakes]
    if rows:
        print(columns([["game", "ply", "move", "loss", "better"], *rows[:MAX_ROWS]], ">><><"))
    if len(rows) > MAX_ROWS:
        print(f"  and {len(rows) - MAX_ROWS:,} more")
    print(f"Mistakes: {len(rows):,} in {found.plies:,} plies, as {found.player} sees them. Wrote {out}.")
