import runpy
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from boardlearn.web.opponent import Opponent
from boardlearn.web.server import Server
from boardlearn_envs import LOST, PLAYING, Dice, Game
from browsing import IS_FIREFOX, NAMES, PROGRAM, press
from support import guide_file

GOAL = 8  # A state of Pig is both banks, what is at stake, whether the die is due, and the colour.


def pig_status(state):
    return LOST if state[1 - state[-1]] >= GOAL else PLAYING


def pig_moves(state, moves):
    moves[0], moves[1] = 0, 1
    return 0 if state[1 - state[-1]] >= GOAL else 2


def pig_play(state, holds, after):
    after[3] = 1
    if holds:
        after[state[-1]] += state[2]
        after[2], after[-1] = 0, 1 - state[-1]


def pig_chances(state, probabilities):
    probabilities[:3] = 1 / 3
    return 3 if state[3] and state[1 - state[-1]] < GOAL else 0


def pig_roll(state, number, after):
    """A 1 loses the stake and the turn. A roll that reaches the goal wins at once."""
    after[2], after[3] = state[2] + number + 1, 0
    if number == 0:
        after[2], after[3], after[-1] = 0, 1, 1 - state[-1]
    elif state[state[-1]] + after[2] >= GOAL:
        after[state[-1]] += after[2]
        after[2], after[-1] = 0, 1 - state[-1]


@pytest.fixture(scope="session")
def pig():
    return Game(
        name="pig",
        start=(0, 0, 0, 1, 0),
        status=pig_status,
        legal_moves=pig_moves,
        play=pig_play,
        dice=Dice(["1", "2", "3"], pig_chances, pig_roll),
        actions=2,
        write_move=lambda state, holds: "hold" if holds else "again",
    )


@pytest.fixture(scope="session")
def manuals(tmp_path_factory):
    """The path of one of the manual's games."""
    folder = tmp_path_factory.mktemp("games")

    def path_of(name):
        (folder / name).write_text(guide_file(name), encoding="utf-8")
        return folder / name

    return path_of


@pytest.fixture(scope="session")
def kalah(manuals):
    return runpy.run_path(str(manuals("kalah.py")))["game"]


@pytest.fixture(scope="session")
def nim(manuals):
    return runpy.run_path(str(manuals("nim.py")))["game"]


@pytest.fixture
def load_dice(monkeypatch):
    """Says what the server will roll."""

    def load(rolls):
        coming = iter(rolls)
        monkeypatch.setattr("random.Random.choices", lambda *_: [next(coming)])

    return load


@pytest.fixture
def serve():
    """Starts a server for a player, by default on a free port."""
    with ExitStack() as stack:

        def start(player="handset@2", game="checkers", port=0):
            server = stack.enter_context(Server(Opponent(player and str(player), game=game), port))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    if not PROGRAM:
        pytest.skip(f"No browser is installed: {NAMES[0]} is not on PATH.")
    with sync_playwright() as playwright:
        if IS_FIREFOX:
            saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
            yield playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=PROGRAM,
                firefox_user_prefs=saving | {"ui.prefersReducedMotion": 1},
            )
        else:
            yield playwright.chromium.launch(executable_path=PROGRAM, args=["--force-prefers-reduced-motion"])


@pytest.fixture
def tab(browser):
    """Opens a tab, which must raise no error and load nothing from elsewhere."""
    context, faults = browser.new_context(has_touch=not IS_FIREFOX), []

    def open_at(server):
        page, own = context.new_page(), (server.url, f"blob:{server.url}")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request))
        page.goto(server.url)
        expect(page.get_by_role("status")).to_contain_text("Your move")
        return page

    yield open_at
    context.close()
    assert faults == []


@pytest.fixture
def download(downloads):
    """Presses Download, and gives the file. Firefox tells Playwright of none, so its folder is watched."""

    def saved_from(page):
        if not IS_FIREFOX:
            with page.expect_download() as saved:
                press(page, "Download")
            return saved.value.path()
        before = set(downloads.iterdir())
        press(page, "Download")
        for _ in range(100):
            page.wait_for_timeout(200)
            if (new := list(set(downloads.iterdir()) - before)) and len(new) == 1 and new[0].stat().st_size:
                return new[0]
        pytest.fail("No file was downloaded.")

    return saved_from
