"""The commands that show one player at work: `lesson`, `explain` and `play`."""

import sys
from contextlib import redirect_stdout, suppress
from typing import Annotated

from cyclopts import Parameter, validators

from boardlearn.cli.shared import FeaturesName, GameName, Json, compile_notice, print_json, say, show

FIRST_STEPS = 1


def lesson(
    player: str | None = None,
    /,
    *,
    game: GameName = None,
    features: Annotated[list[str] | None, Parameter(metavar="NAME")] = None,
    eta: Annotated[float | None, Parameter(metavar="NUMBER")] = None,
    seed: int = 0,
    steps: int | None = None,
    json: Json = False,
) -> None:
    """Work through one game of self-play as the book would: each example, its error and the new weights.

    Parameters
    ----------
    player
        WHO or WHO@SEARCH, whose Ṽ plays the game and then learns from it. SEARCH is greedy by default.
        WHO is a weights file, a run's folder, handset, material or file.py:name.
        With no player, Ṽ starts from the features' handset weights, or from zeros if they have none.
    features
        A built-in set or file.py:name: the features to start from, or those that the player's weights need.
    eta
        The learning rate η of LMS. By default, the largest power of ten at which no step overshoots.
    seed
        The random seed, which fixes any dice and the choice among equally good moves.
    steps
        How many of the first steps to show. By default 1.
        The last two, which learn from the game's result, are always shown. --json gives every step.
    """
    from boardlearn.analysis.lesson import work_through

    if steps is not None and steps < 0:
        raise ValueError(f"steps must be 0 or more, not {steps}.")
    with compile_notice(), redirect_stdout(sys.stderr):  # what a feature prints is no part of the report
        worked = work_through(player, game=game, features=features, eta=eta, seed=seed)
    if json:
        print_json(worked.as_dict())
    else:
        print(worked.text(FIRST_STEPS if steps is None else steps))
        if steps is None and len(worked.steps) > FIRST_STEPS + 2:
            print(f"\nFor all {len(worked.steps):,} steps, add --steps {len(worked.steps)}.")


def explain(
    player: str,
    /,
    *,
    position: Annotated[str | None, Parameter(metavar="TEXT")] = None,
    game: GameName = None,
    features: FeaturesName = None,
    json: Json = False,
) -> None:
    """Show a position's Ṽ and its terms, every legal move's value, and the play that the search expects.

    Parameters
    ----------
    player
        WHO or WHO@SEARCH. WHO is a weights file, a run's folder, pretrained, material, handset, untrained or
        perfect. SEARCH is greedy, a number of plies (by default 4) or a budget such as 50ms or 5000nodes.
        perfect gives each move's exact result, and the plies to the end of the game.
    position
        In checkers, a FEN such as B:W18,24:B12,K16. In backgammon, a Position ID and the dice.
        In other games, the moves played, such as 4453. By default, the initial position.
    """
    from boardlearn.analysis import explanation
    from boardlearn.arena import roster

    with compile_notice():
        result = explanation.explain(roster.player(player, game=game, features=features), position)
    show(result, json)


def play(
    player: str | None = None,
    /,
    *,
    game: GameName = None,
    features: FeaturesName = None,
    port: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))] = None,
    no_browser: Annotated[bool, Parameter(show_default=False)] = False,
) -> None:
    """Play against a player in the browser, and see why it moves as it does.

    Parameters
    ----------
    player
        A weights file, a run's folder, pretrained, material, handset, mcts, perfect, untrained or random.
        By default pretrained, or mcts in a game that has no pretrained weights.
        Add @SEARCH to set the strength that the page opens with: by default 50ms, or 2 in a game with dice.
    port
        The port on 127.0.0.1. By default 8642, or any that is free if that one is taken.
    no_browser
        Print the page's address, and open no browser.
    """
    import threading
    import webbrowser

    from boardlearn.web.opponent import Opponent
    from boardlearn.web.server import Server

    with compile_notice():
        opponent = Opponent(player, game=game, features=features)
        server = Server(opponent, port)
    if opponent.advice:
        say(opponent.advice)
    with server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        say("Open that address to play. Ctrl-C stops the server.")
        if not no_browser:  # a browser in the terminal would not return until it had the page
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
