import json
import socket
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection

import pytest

from boardlearn.web.server import MAX_REQUEST
from boardlearn_envs import GAMES, checkers, tictactoe


def request(server, path, body=None, headers=()):
    with closing(HTTPConnection(*server.server_address, timeout=20)) as connection:
        connection.request("GET" if body is None else "POST", path, body, dict(headers))
        response = connection.getresponse()
        return response.status, response.read().decode()


def ask(server, path, **question):
    status, text = request(server, path, json.dumps(question))
    assert status == 200, text
    return json.loads(text)


def clicks(server, **question):
    labels = json.loads(request(server, "/setup")[1])["labels"]
    moves = ask(server, "/position", **question)["moves"]
    return {move["text"]: [labels[cell] for cell in move["path"]] for move in moves}


@pytest.mark.parametrize(
    "start", ["", "W:W21-32:B1-12", "B:W6,14,15,23:B2", "W:WK2:B6,7,14,15", "B:W26,27:B22"]
)
def test_a_move_is_clicked_on_the_squares_that_it_names(serve, start):
    moves = [move.text for move in checkers.position(start or None).legal_moves()]
    assert clicks(serve(), start=start) == {move: move.replace("x", "-").split("-") for move in moves}


def test_a_users_game_is_clicked_from_its_grid(serve):
    game = replace(tictactoe, name="mine", grid=[[6, 7, 8], [3, 4, 5], [0, 1, 2]])
    moves = ask(serve("random", game), "/position", moves=["5"])["moves"]
    assert [move["path"] for move in moves] == [[6], [7], [8], [3], [5], [0], [1], [2]]


@pytest.mark.parametrize("game", [name for name, game in GAMES.items() if not game.dice])
def test_pretrained_moves_and_explains_at_its_default_strength(serve, game):
    server, legal = serve("pretrained", game), {move.text for move in GAMES[game].position().legal_moves()}
    assert ask(server, "/move")["move"] in legal
    heading, bars = ask(server, "/explanation")["charts"][1]
    assert "pretrained@50ms" in heading
    assert {bar["label"] for bar in bars} == legal


@pytest.mark.parametrize("player", ["mcts", "perfect", "handset"])
def test_a_player_takes_a_win_in_one(serve, player):
    assert ask(serve(player, "tictactoe"), "/move", start="14", moves=["2", "5"]) == {"move": "3"}


def test_a_third_repetition_ends_the_game(serve):
    view = ask(serve(), "/position", start="B:WK32:BK1", moves=["1-5", "32-28", "5-1", "28-32"] * 2)
    assert (view["summary"], view["moves"]) == ("A draw", [])


def test_a_game_without_pdn_downloads_as_a_position_that_can_be_pasted(serve):
    text = ask(serve(game="connect-four"), "/record", start="44", moves=["5", "3"])["text"]
    assert GAMES["connect-four"].position(text) == GAMES["connect-four"].position("4453")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"strength": "20"}', "no strength"),
        ('{"strength": "60000ms"}', "no strength"),
        ('{"player": "runs/first"}', "unknown field"),
        ('{"moves": ["11-15", "11-15"]}', "not legal"),
        ('{"start": "B:W33:B1"}', "not a square"),
        ('{"start": "B:W5:B"}', "over"),
        (json.dumps({"moves": ["1-5"] * 1001}), "1000"),
        (json.dumps({"start": "1" * 2001}), "2,000 characters"),
        ('{"side": 2}', "side"),
        ("{", "truncated"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_question_is_refused_with_its_cause(serve, body, cause):
    status, text = request(serve(), "/move", body)
    assert status == 400
    assert cause in text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # through a tunnel
        ({"Host": "example.org"}, 403),
        ({"Host": "localhost.example.org"}, 403),
        ({"Origin": "http://example.org"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Length": str(MAX_REQUEST + 1)}, 413),
        ({"Content-Length": "-1"}, 411),
        ({"Transfer-Encoding": "chunked"}, 411),
    ],
)
def test_only_its_own_page_is_answered_and_only_briefly(serve, headers, status):
    assert request(serve(), "/setup", headers=headers)[0] == status


@pytest.mark.parametrize("path", ["/../server.py", "/static/page.js", "/%2e%2e/server.py"])
def test_no_request_names_a_file(serve, path):
    assert request(serve(), path)[0] == 404


def test_it_listens_on_loopback_and_an_idle_connection_holds_up_no_other(serve):
    server = serve()
    assert server.server_address[0] == "127.0.0.1"
    with socket.create_connection(server.server_address):
        assert request(server, "/")[0] == 200


@pytest.mark.parametrize("player", ["handset@20", "handset@60000ms", "handset@99000000nodes", "mcts@200000"])
def test_the_command_refuses_a_search_that_would_hang_the_page(cli, player):
    assert "The most is @" in cli.refusal("play", player, "--no-browser")


def test_the_command_names_a_port_that_is_taken(cli, serve):
    port = serve().server_port
    assert f"port {port}" in cli.refusal("play", "handset@2", "--port", port, "--no-browser")
