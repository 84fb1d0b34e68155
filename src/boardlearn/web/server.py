"""The page's server. It keeps no games: every request brings its own, so two tabs are two games."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.resources import files
from socketserver import ThreadingMixIn
from typing import Annotated, Literal
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import bottle
import msgspec

from boardlearn.analysis.explanation import Explanation, explain
from boardlearn.play.players import name_of
from boardlearn.web import views
from boardlearn.web.opponent import Opponent
from boardlearn_envs import Position
from boardlearn_envs.player import Player
from boardlearn_envs.rules import MAX_PLIES

HOST = "127.0.0.1"
MAX_REQUEST = 65_536  # bytes
MAX_POSITION = 2000  # characters
FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/board.js": ("board.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Answer = dict[str, object]


class Question(msgspec.Struct, forbid_unknown_fields=True):
    """One tab's game."""

    start: str = ""
    moves: Annotated[list[str], msgspec.Meta(max_length=MAX_PLIES)] = []
    side: Literal[0, 1] = 0
    """The person's colour."""
    strength: str | None = None


class Api:
    """Each of `position`, `move`, `explanation` and `record` answers a POST to its own name."""

    def __init__(self, opponent: Opponent) -> None:
        self.opponent = opponent

    def setup(self) -> Answer:
        opponent = self.opponent
        units = {"plies": " plies", "playouts": " playouts"}
        strengths = [(text, text + units.get(s.strategy, "")) for text, s in opponent.strengths.items()]
        return views.layout(opponent.game) | {
            "player": opponent.name,
            "explains": opponent.explains,
            "strength": opponent.strength,
            "strengths": strengths,
        }

    def position(self, question: Question) -> Answer:
        return views.view(self._position(question), flipped=self.opponent.game.turns and question.side == 1)

    def move(self, question: Question) -> Answer:
        position = self._position(question)
        if position.outcome() is not None:
            raise ValueError("The game is over.")
        return {"move": str(self._player(question).choose(position))}

    def explanation(self, question: Question) -> Answer:
        result = explain(self._player(question), self._position(question))
        if not isinstance(result, Explanation):
            raise ValueError(f"{self.opponent.name} has no Ṽ to explain.")
        charts = [(heading, [bar._asdict() for bar in bars]) for heading, bars in result.charts().items()]
        return {"charts": charts, "line": [move.text for move in result.line]}

    def record(self, question: Question) -> Answer:
        players = [name_of(self._player(question))]
        players.insert(question.side, "Human")
        return views.record(self._position(question), players)

    def _player(self, question: Question) -> Player:
        return self.opponent.at(self.opponent.strength if question.strength is None else question.strength)

    def _position(self, question: Question) -> Position:
        if len(question.start) > MAX_POSITION:
            raise ValueError(f"That is too long: a position may have {MAX_POSITION:,} characters.")
        position = self.opponent.game.position(question.start.strip() or None)
        for move in question.moves:
            position = position.play(move)
        return position


class _Handler(WSGIRequestHandler):
    timeout = 30  # browsers open spare connections, and leave them idle

    def handle(self) -> None:
        with suppress(TimeoutError, ConnectionError):
            super().handle()

    def log_message(self, *_: object) -> None:
        """A line for each request would only bury the address."""


class Server(ThreadingMixIn, WSGIServer):
    """Listens from the start, and answers once `serve_forever` is called."""

    daemon_threads = True
    request_queue_size = 64
    allow_reuse_address = sys.platform != "win32"  # there it would let two servers share a port

    def __init__(self, opponent: Opponent, port: int = 0) -> None:
        api = Api(opponent)
        api.position(Question())  # compiles, before anyone waits
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise OSError(f"Cannot listen on port {port}: {error.strerror}. Choose another.") from None
        self.set_app(_application(api))
        self.url = f"http://{HOST}:{self.server_port}/"


def _application(api: Api) -> bottle.Bottle:
    app = bottle.Bottle()
    app.add_hook("before_request", _guard)
    app.add_hook("after_request", lambda: bottle.response.headers.update(HEADERS))
    app.default_error_handler = _error
    for path, (name, kind) in FILES.items():
        app.get(path, callback=partial(_file, name, kind))
    app.get("/setup", callback=api.setup)
    for method in api.position, api.move, api.explanation, api.record:
        app.post(f"/{method.__name__}", callback=partial(_answer, method))
    return app


def _guard() -> None:
    """Keeps out other sites' pages, even under a name that they have pointed at this machine."""
    request = bottle.request
    host = request.get_header("Host", "")
    if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host):
        bottle.abort(403, f"This server answers only as {HOST} or localhost.")
    if request.get_header("Origin", f"http://{host}") != f"http://{host}":
        bottle.abort(403, "This server answers only its own page.")
    length = request.get_header("Content-Length") or "0"
    if request.chunked or not re.fullmatch(r"[0-9]{1,18}", length):
        bottle.abort(411, "A request must state its length.")
    if int(length) > MAX_REQUEST:
        bottle.abort(413, f"That is too long: a request may have {MAX_REQUEST:,} bytes.")


def _file(name: str, kind: str) -> bytes:
    bottle.response.content_type = f"{kind}; charset=utf-8"
    return files("boardlearn.web").joinpath("static", name).read_bytes()


def _answer(method: Callable[[Question], Answer]) -> Answer:
    try:
        return method(msgspec.json.decode(bottle.request.body.read(), type=Question))
    except (ValueError, msgspec.DecodeError) as error:
        raise bottle.HTTPError(400, str(error)) from None


def _error(error: bottle.HTTPError) -> str:
    bottle.response.content_type = "text/plain; charset=utf-8"
    bottle.response.headers.update(HEADERS)
    return str(error.body)
