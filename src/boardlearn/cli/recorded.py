"""The commands that read a file of recorded games: `replay` and `annotate`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from boardlearn.cli.shared import Encoding, FeaturesName, Json, compile_notice, print_json, say
from boardlearn.display import columns

_MEANINGS = {"1-0": "won by Black", "1/2-1/2": "drawn", "0-1": "won by White", "*": "with no result"}

MAX_ROWS = 40  # in the report; the file and the JSON have every mistake
_JUDGING, _RUNNING = map(Group.create_ordered, ("Judging the moves", "Running and saving"))


def replay(
    file: Path,
    /,
    *,
    results: Annotated[Literal["black-first", "white-first"] | None, Parameter(metavar="ORDER")] = None,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Check every move of a PDN file (checkers) or a .mat file (backgammon), and list the faults.

    Parameters
    ----------
    file
        The file of recorded games.
    results
        Whose score comes first in a PDN result such as 1-0.
        By default Black's, unless the games' final boards show otherwise.
    """
    from boardlearn import mat
    from boardlearn.pdn.reader import REVERSED, BadGame, games_in
    from boardlearn.pdn.recorded import Evidence
    from boardlearn.tables.files import read_text

    text = read_text(file, encoding, errors="replace")  # a garbled name spoils no game
    is_mat = file.suffix.lower() == ".mat" or mat.MARK.search(text)
    if is_mat and results:
        raise ValueError(f"--results is for PDN, and {file} is a .mat file. Leave it out.")
    meanings = mat.MEANINGS if is_mat else _MEANINGS
    endings: Counter[tuple[str, bool]] = Counter()
    plies, errors, overruled, evidence = 0, [], [], Evidence()
    with compile_notice():
        for game in mat.games_in(text, file) if is_mat else games_in(text, file, results):
            if isinstance(game, BadGame):
                errors.append(game)
            elif isinstance(game, mat.RecordedGame):
                plies += len(game.end.moves)
                endings[game.score, True] += 1
                if game.contradiction:
                    overruled.append(BadGame(game.number, game.line, game.contradiction))
            else:
                plies += len(game.codes)
                endings[game.score, game.decided] += 1
                evidence.add(game)
                if game.overruled:
                    stated, shown = _MEANINGS[game.stated], _MEANINGS[game.score]
                    reason = f"Its result says that it was {stated}, but its last board is {shown}."
                    overruled.append(BadGame(game.number, game.line, reason))
    order, counts = results or evidence.order, dict.fromkeys(meanings, 0)
    for (score, decided), count in endings.items():
        turned = order == "white-first" and not (results or decided)
        counts[REVERSED.get(score, score) if turned else score] += count
    legal, games = endings.total(), endings.total() + len(errors)
    if json:
        faults = {"errors": errors, "overruled": overruled}
        report: dict[str, object] = {"games": games, "legal": legal, "plies": plies, "results": counts}
        if not is_mat:
            report["order"] = order
        print_json(report | {key: [game._asdict() for game in listed] for key, listed in faults.items()})
    else:
        for fault in sorted(errors + overruled):
            print(f"{file}, {fault}")
        print(f"Legal games: {legal:,} of {games:,}, with {plies:,} plies.")
        print(columns(([f"{counts[score]:,}", meaning] for score, meaning in meanings.items()), "><"))
    if not (results or is_mat) and order != "black-first":
        say(f"{evidence} --results says whose score comes first.")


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
        The PDN file to read. It is never changed.
    out
        A new file for the annotated games, in the same notation and encoding.
    player
        The player that judges the moves: WHO or WHO@PLIES.
        It looks 8 plies ahead by default, and 4 more to confirm a mistake.
        WHO is a weights file, a run's folder, pretrained, material or handset.
    threshold
        How much value a move must lose to be marked "?", on a scale where a won game is +100.
        A move that loses twice as much is marked "??".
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
