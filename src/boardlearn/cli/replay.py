"""`boardlearn replay`"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from boardlearn.cli.output import columns, print_json, say
from boardlearn.cli.shared import Encoding, Json, compile_notice

_MEANINGS = {"1-0": "won by Black", "1/2-1/2": "drawn", "0-1": "won by White", "*": "with no result"}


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
        The games.
    results
        Whose score comes first in PDN's 1-0. By default Black's, unless the final boards show otherwise.
    """
    from boardlearn import mat
    from boardlearn.pdn.reader import REVERSED, BadGame, games_in
    from boardlearn.pdn.recorded import Evidence
    from boardlearn.tables.text import read_text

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
