import threading
from contextlib import ExitStack

import pytest

from boardlearn.web.opponent import Opponent
from boardlearn.web.server import Server


@pytest.fixture
def serve():
    """Starts a server for a player, by default on a free port."""
    with ExitStack() as stack:

        def start(player="handset@2", game="checkers", port=0):
            server = stack.enter_context(Server(Opponent(str(player), game=game), port))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start
