"""The page, in a real browser: Chromium, or Firefox with BOARDLEARN_BROWSER=firefox.

Playwright 1.58 can drive Firefox 153 ESR. Playwright 1.66 sends it a command that it does not know.
"""

import os
import shutil

import pytest
from playwright.sync_api import expect

IS_FIREFOX = os.environ.get("BOARDLEARN_BROWSER") == "firefox"
NAMES = ["firefox", "firefox-esr"] if IS_FIREFOX else ["chromium", "chromium-browser", "google-chrome"]
PROGRAM = next(filter(None, map(shutil.which, NAMES)), None)
double_clicks = pytest.mark.skipif(IS_FIREFOX, reason="Playwright's clicks reach Firefox as single ones.")
expect.set_options(timeout=20_000)


def cell(page, name):
    return page.locator(f'#board [aria-label="{name}"], #board [aria-label^="{name},"]').first


def click(page, *names):
    page.bring_to_front()  # a tab that is behind is slow to take a click
    for name in names:
        expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
        cell(page, name).click()


def press(page, name):
    page.bring_to_front()
    page.get_by_role("button", name=name).click()


def played(page):
    return page.locator("#played span")


def box(page):
    return page.get_by_label("Position", exact=True)


def set_up(page, text):
    # Playwright types into Firefox key by key, which loses the ends of lines. A real paste keeps them.
    box(page).evaluate("(box, text) => { box.value = text; box.oninput(); }", text)
    press(page, "Set up")
    expect(box(page)).to_have_value("")


def status(page):
    return page.get_by_role("status")


def alert(page):
    return page.get_by_role("alert")


def settled(page, plies):
    """Waits until so many plies are played, and the person is to move."""
    expect(played(page)).to_have_count(plies)
    expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
    expect(status(page)).to_contain_text("Your move")


def stop(server):
    server.shutdown()
    server.server_close()
    return server.server_port


def twice(page, target, seconds=0.0):
    """A double click, with this pause between its halves."""
    target.hover()
    for count in 1, 2:
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.wait_for_timeout(1000 * seconds)


def choose_side(page, name):
    page.get_by_label("You play").select_option(name)


class Chomp:
    """1 is a square that is left, and 0 one that is eaten. Whoever eats the first square loses."""

    def __init__(self):
        self.board, self.side = [[1] * 4 for _ in range(3)], 0

    def legal_moves(self):
        return [(row, column) for row in range(3) for column in range(4) if self.board[row][column]]

    def play(self, move):
        for row in range(move[0], 3):
            for column in range(move[1], 4):
                self.board[row][column] = 0
        self.side = 1 - self.side

    def result(self):
        return None if self.board[0][0] else 1 - 2 * self.side


class Heaps:
    def __init__(self):
        self.heaps, self.side = [1, 4, 5], 0

    def legal_moves(self):
        return [(heap, count) for heap in range(3) for count in (1, 2) if count <= self.heaps[heap]]

    def play(self, move):
        self.heaps[move[0]] -= move[1]
        self.side = 1 - self.side

    def result(self):
        return None if any(self.heaps) else 2 * self.side - 1
