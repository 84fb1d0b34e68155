"""The page's server. It keeps no games: every request brings its own, so two tabs are two games."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.resources import files
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import bottle
import msgspec

from boardlearn.web.api import Api, OtherServerError, Question
from boardlearn.web.opponent import Opponent
from boardlearn.web.views import Answer

HOST = "127.0.0.1"
DEFAULT_PORT = 8642
MAX_REQUEST = 65_536  # bytes
SCRIPTS = "page", "board", "clicks", "figure", "games", "link", "panel", "storage", "words"
FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in SCRIPTS},
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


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

    def __init__(self, opponent: Opponent, port: int | None = None) -> None:
        """With no port it takes DEFAULT_PORT, where open tabs find it again, or else any that is free."""
        api = Api(opponent)
        api.compile()
        try:
            super().__init__((HOST, DEFAULT_PORT if port is None else port), _Handler)
        except OSError as error:
            if port is not None:
                raise OSError(f"Cannot listen on port {port}: {error.strerror}. Choose another.") from None
            super().__init__((HOST, 0), _Handler)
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
    about_boards = api.position, api.pasted, api.remains, api.refusal, api.record
    for method in *about_boards, api.move, api.explanation, api.verdict:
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
    except OtherServerError as error:
        raise bottle.HTTPError(409, str(error)) from None
    except (ValueError, msgspec.DecodeError) as error:
        raise bottle.HTTPError(400, str(error)) from None


def _error(error: bottle.HTTPError) -> str:
    bottle.response.content_type = "text/plain; charset=utf-8"
    bottle.response.headers.update(HEADERS)
    return str(error.body)
