import json
import re
import socket
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection

import pytest

from boardlearn.search.clock import stop_when
from boardlearn.web.api import Api, Question
from boardlearn.web.opponent import Opponent
from boardlearn.web.server import MAX_REQUEST
from boardlearn.web.views import view
from boardlearn_envs import GAMES, backgammon, checkers, tictactoe
from boardlearn_envs.picture import Picture
from support import played, random_positions


def request(server, path, body=None, headers=()):
    with closing(HTTPConnection(*server.server_address, timeout=20)) as connection:
        connection.request("GET" if body is None else "POST", path, body, dict(headers))
        response = connection.getresponse()
        return response.status, response.read().decode()


def ask(server, path, **question):
    status, text = request(server, path, json.dumps(question))
    assert status == 200, text
    return json.loads(text)


def reachable(position, actions=()):
    """The moves that some series of clicks and buttons makes."""
    shown = view(position, position.state[3], actions)
    routes = [route for route in shown["routes"] if len(route["actions"]) == 1]
    later = (reachable(position, (*actions, *r["actions"])) for r in routes if not r["moves"])
    return {move for route in routes for move in route["moves"]}.union(shown["buttons"], *later)


def routes(position):
    shown = view(position, position.state[3], ())
    return {(shown["names"][r["source"]], shown["names"][r["target"]]): r["moves"] for r in shown["routes"]}


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_every_legal_move_can_be_clicked_and_no_other(game):
    positions = [p for p in random_positions(game, 2) if len(p.legal_moves()) < 15]
    for position in positions[:: len(positions) // 40 + 1] + positions[-5:]:
        assert reachable(position) == {move.text for move in position.legal_moves()}


def test_a_piece_goes_straight_to_its_last_square_only_where_that_is_clear():
    assert routes(checkers.position("W:W31:B4,10,19,27"))["31", "6"] == ["31x24x15x6"]
    two_ways = checkers.position("B:W6,7,14,15:B2")
    assert routes(two_ways) == {("2", "9"): [], ("2", "11"): []}
    assert reachable(two_ways) == {"2x9x18", "2x11x18"}
    assert routes(backgammon.position().roll("31"))["point 13", "point 9"] == ["13/9"]
    may_hit = backgammon.position("XGID=-----------a-A-----n------:0:0:1:32")
    assert ("point 13", "point 8") not in routes(may_hit)
    assert reachable(may_hit) == {"13/8", "13/11*/8"}


@pytest.mark.parametrize(
    ("game", "start", "source", "target", "rule"),
    [
        ("checkers", "B:W18,32:B1,14", "1", None, "You must jump."),
        ("checkers", "B:W18,32:B1,14", "14", "17", "You must jump."),
        ("checkers", "B:W18,32:B1,14", "14", "21", "That piece cannot jump there."),
        ("checkers", "B:W18,32:B1,14", "14", "18", "That square is taken."),
        ("checkers", "B:W6,7,14,15,30:B2", "2", "18", "More than one way leads there."),
        ("backgammon", "XGID=-----------a-A-----n------:0:0:1:32", "point 13", "point 8", "one way"),
        ("backgammon", "XGID=-----------b-A------m-----:0:0:1:21", "point 13", "point 4", "no legal way"),
        ("backgammon", "XGID=---A--A------------o------:0:0:1:54", "point 3", "White's tray", "the highest"),
        ("backgammon", "XGID=--b----------A------m-----:0:0:1:65", "point 13", "point 8", "else the larger"),
        ("checkers", "", "9", "15", "That piece cannot go there."),
        ("connect-four", "111111", None, "column 1, row 6", "That column is full."),
        ("tictactoe", "5", None, "5", "That square is taken."),
        ("backgammon", "4HPwATDgc/ABMA 51", "point 24", "point 19", "Point 19 is closed"),
        ("backgammon", "4HPwATDgc/ABMA 61", "point 6", "White's tray", "only when all are on points 1 to 6"),
        ("backgammon", "XGID=------A------------o-----A:0:0:1:21", "point 6", None, "must enter first"),
    ],
)
def test_a_refused_click_is_told_its_rule(serve, game, start, source, target, rule):
    server = serve(game=game)
    names = ask(server, "/position", start=start)["names"]
    refused = [name and names.index(name) for name in (source, target)]
    assert rule in ask(server, "/refusal", start=start, refused=refused)["rule"]


def test_a_users_game_gives_its_own_reason_for_a_refusal_or_none(serve):
    game = replace(tictactoe, name="mine", grid=[[6, 7, 8], [3, 4, 5], [0, 1, 2]], refusal=None)
    question = {"moves": ["7"], "refused": [None, 0]}
    assert ask(serve("random", game), "/refusal", **question)["rule"] == "That click makes no move."
    server = serve("random", replace(game, refusal=lambda state, *click: f"{click}"))
    assert ask(server, "/refusal", **question)["rule"] == "(None, 6, 0)"
    assert ask(server, "/refusal", refused=[99, None])["rule"] == "That click makes no move."


def test_a_variant_keeps_the_places_of_its_game_unless_it_draws_itself():
    assert len(replace(backgammon, name="mine").board.boxes()) == 28
    for game in backgammon, checkers:
        assert replace(game, draw=lambda state: Picture(1, 1, [])).board.boxes() == []


def test_a_long_state_is_shown_whole():
    text = replace(tictactoe, grid=(), start=(*[7] * 1023, 0)).position()._repr_svg_()
    assert text.count(">7<") == 1023


def test_a_users_game_is_clicked_from_its_grid_or_else_has_buttons(serve):
    game = replace(tictactoe, name="mine", grid=[[6, 7, 8], [3, 4, 5], [0, 1, 2]])
    shown = ask(serve("random", game), "/position", moves=["5"], side=1)
    assert {r["moves"][0]: r["target"] for r in shown["routes"]} == dict(
        zip("78946123", [0, 1, 2, 3, 5, 6, 7, 8], strict=True)
    )
    shown = ask(serve("random", replace(tictactoe, name="bare", grid=())), "/position", moves=["5"], side=1)
    assert (shown["routes"], shown["buttons"]) == ([], list("12346789"))


@pytest.mark.parametrize("game", GAMES)
def test_a_move_is_explained_by_the_search_that_chose_it_whatever_the_strength_is_now(serve, game):
    server, roll = serve("handset", game), "31" if GAMES[game].dice else None
    reply = ask(server, "/move", roll=roll)
    opinion = ask(server, "/explanation", roll=roll, notes=reply["notes"], strength="greedy")
    assert reply["by"] == ("handset@2" if roll else "handset@50ms")
    assert reply["by"] in opinion["heading"]
    assert opinion["moves"][0]["label"] == reply["move"]
    position = GAMES[game].position().roll(roll) if roll else GAMES[game].position()
    listed, legal = {bar["label"] for bar in opinion["moves"]}, set(map(str, position.legal_moves()))
    assert listed <= legal
    assert opinion["unlisted"] == len(legal - listed) == (8 if roll else 0)


def test_the_boards_that_follow_a_backgammon_move_are_numbered_as_the_move_is(serve):
    def labels(picture):
        return re.findall(r">(\d+)</text>", picture["board"])

    opinion = ask(serve("handset", "backgammon"), "/explanation", roll="31")
    assert len(labels(opinion)) == 24
    assert labels(opinion["lines"][0]) == labels(opinion)


def test_the_solver_gives_its_verdict_only_where_it_can(serve):
    server = serve(game="tictactoe")
    found = ask(server, "/verdict", start="1425")
    assert (found["verdict"], found["moves"]["7"]) == ("win in 1 ply for X (you)", "loss in 2 plies")
    assert ask(server, "/verdict")["verdict"] == "draw"
    assert ask(serve(), "/verdict") == {"verdict": "", "moves": {}}


def test_the_solver_leaves_a_position_once_its_tab_has_left_it():
    api, started = Api(Opponent("handset@2")), Question(start="B:WK29,K32:BK1,K2,K4", tab="first")
    with stop_when(lambda: not api.position(Question(tab="first"))):
        assert api.verdict(started)["moves"] == {}
    with stop_when(lambda: not api.position(Question(tab="second"))):
        assert api.verdict(Question(start="B:WK32:BK1", tab="first"))["verdict"]


@pytest.mark.parametrize(
    ("start", "clause"),
    [
        ("XGID=------N-----c------bbbbbbA:0:0:1:65", "which cannot be played"),
        ("XGID=--b----------A------m-----:0:0:1:65", "of which only the 6 can be played"),
        ("XGID=----b--------A------m-----:0:0:1:33", "of which only two of the four can be played"),
        ("XGID=---A---------------o------:0:0:1:65", ""),  # it wins with one die
        ("4HPwATDgc/ABMA 66", ""),
    ],
)
def test_a_roll_that_is_lost_is_told(start, clause):
    assert view(backgammon.position(start), 1, ())["unplayable"] == clause


def test_a_seed_fixes_the_rolls_and_they_are_fair():
    api = Api(Opponent("random", game="backgammon"))

    def roll(seed, move):
        return api.position(Question(moves=[move], seed=str(seed)))["roll"]

    rolls = [roll(seed, "31:8/5 6/5") for seed in range(720)]
    assert rolls[:20] == [roll(seed, "31:24/20") for seed in range(20)]
    assert len(set(rolls)) == 21
    assert 90 < sum(dice[0] == dice[1] for dice in rolls) < 150


def test_a_verdict_allows_for_the_game_so_far(serve):
    server, start, moves = serve(), "W:WK32,K31:BK1", ["32-28", "1-5", "28-32", "5-1", "32-28", "1-5"]
    set_up = ask(server, "/verdict", start="W:WK28,K31:BK5")
    reached = ask(server, "/verdict", start=start, moves=moves)
    assert set_up["moves"].pop("28-32").startswith("win")  # but now Black could repeat the board
    assert reached == set_up
    assert ask(server, "/verdict", start=start, moves=[*moves, "28-32"])["verdict"] == "draw"


@pytest.mark.parametrize("game", [checkers, tictactoe], ids=str)
def test_the_small_boards_are_where_the_lines_end_and_are_framed_where_they_differ(serve, game):
    server = serve("handset@2", game)
    for position in list(random_positions(game, 3))[:20]:
        opinion = ask(server, "/explanation", start=str(position))
        ends = [played(game, " ".join(line["moves"]), str(position)) for line in opinion["lines"]]
        assert [line["board"] for line in opinion["lines"]] == [end._repr_svg_() for end in ends]
        width = 2 * len(game.grid[0])
        first, last = (
            "".join(row.ljust(width) for row in ends[i].diagram().splitlines())[::2] for i in (0, -1)
        )
        are_level = len(ends[0].moves) == len(ends[-1].moves)
        assert are_level or any(end.outcome() is not None for end in ends)
        assert not any("x" in move.text for end in ends for move in end.legal_moves())
        differing = [place for place in range(len(first)) if are_level and first[place] != last[place]]
        for line, cells in zip(opinion["lines"], (first, last), strict=False):
            assert line["differing"] == [place for place in differing if cells[place] != "."]


@pytest.mark.parametrize("player", ["mcts", "perfect", "handset"])
def test_a_player_takes_a_win_in_one(serve, player):
    assert ask(serve(player, "tictactoe"), "/move", start="14", moves=["2", "5"])["move"] == "3"


def test_a_third_repetition_ends_the_game(serve):
    shown = ask(serve(), "/position", start="B:WK32:BK1", moves=["1-5", "32-28", "5-1", "28-32"] * 2)
    assert (shown["summary"], shown["routes"]) == ("A draw", [])


@pytest.mark.parametrize(("game", "move"), [("checkers", "11-15"), ("backgammon", "31:8/5 6/5")])
def test_a_record_is_taken_back_with_its_moves_and_two_games_are_refused(serve, game, move):
    server = serve(game=game)
    text = ask(server, "/record", moves=[move])["text"]
    assert ask(server, "/record", start=text)["text"] == text
    assert "holds 2 games" in request(server, "/position", json.dumps({"start": text * 2}))[1]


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
        (json.dumps({"start": "1" * 40_001}), "40,000 characters"),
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


def test_the_default_port_is_used_where_it_is_free(serve, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr("boardlearn.web.server.DEFAULT_PORT", port)
        elsewhere = serve(port=None)
    assert request(elsewhere, "/")[0] == 200
    assert elsewhere.server_port != port == serve(port=None).server_port
