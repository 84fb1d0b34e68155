"""`boardlearn play`"""

from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter, validators

from boardlearn.cli.output import say
from boardlearn.cli.shared import FeaturesName, GameName, compile_notice


def play(
    player: str = "pretrained",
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
        A weights file, a run's folder, pretrained, material, handset, mcts, perfect or random.
        @SEARCH sets the strength that the page opens with, by default 50ms, or 2 in a game with dice.
    port
        The port on 127.0.0.1. By default 8642, or any that is free if that one is taken.
    no_browser
        Only print the page's address.
    """
    import threading
    import webbrowser

    from boardlearn.web.opponent import Opponent
    from boardlearn.web.server import Server

    with compile_notice():
        server = Server(Opponent(player, game=game, features=features), port)
    with server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        say("Open that address to play. Ctrl-C stops the server.")
        if not no_browser:  # a browser in the terminal would not return until it had the page
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
