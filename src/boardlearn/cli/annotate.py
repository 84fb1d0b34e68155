"""`boardlearn annotate`"""

from pathlib import Path

from boardlearn.cli.output import columns, print_json
from boardlearn.cli.shared import FeaturesName, Json, compile_notice

MAX_ROWS = 40  # in the report; the file and the JSON have every mistake


def annotate(
    file: Path,
    /,
    *,
    out: Path,
    player: str = "pretrained",
    threshold: float = 20,
    features: FeaturesName = None,
    encoding: str | None = None,
    workers: int | None = None,
    json: Json = False,
) -> None:
    """Copy a PDN file of checkers games, and add to each mistake a mark, its loss and the better line.

    Parameters
    ----------
    file
        The games. This file is never changed.
    out
        A new file for the annotated games.
    player
        Who values the moves: WHO or WHO@PLIES. WHO is a weights file, a run's folder, pretrained, material or
        handset. It searches 8 plies by default.
    threshold
        The smallest loss that is marked with ?, where a won game is +100. Three times as much gets ??.
    encoding
        The text's encoding, such as utf-8 or cp1251. By default, detected. The copy has the same.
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
