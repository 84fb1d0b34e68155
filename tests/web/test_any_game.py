"""A user's own game, and OpenSpiel's, on the page."""

import re

import pytest
from playwright.sync_api import expect

from browsing import Chomp, Heaps, cell, choose_side, click, played, press, settled, status
from support import CLASSES


def test_hex_is_clicked_and_the_end_says_who_has_won_in_the_persons_terms(serve, tab):
    server = serve("random", "openspiel:hex(board_size=5)")
    page, replies = tab(server), iter(["e1", "e2", "e3", "e4"])
    page.route(
        "**/move", lambda route: route.fulfill(json={"move": next(replies), "by": "it", "notes": None})
    )
    expect(page.locator("#own")).to_contain_text("Your pieces")
    expect(page.locator("#piece svg")).to_be_visible()
    cell(page, "a1").focus()
    page.keyboard.press("ArrowDown")
    expect(cell(page, "a2")).to_be_focused()
    for row in range(1, 5):
        click(page, f"a{row}")
        settled(page, 2 * row)
    expect(page.locator("#detail")).to_have_text("It played e4.")
    click(page, "a5")
    expect(status(page)).to_have_text("You have won")


def test_chomp_shows_its_numbers_and_a_loss_is_the_machines_win(serve, tab):
    page = tab(serve("random", Chomp))
    expect(page.locator("#board [data-cell]")).to_have_text(["1"] * 12)
    expect(page.locator("#own")).to_be_hidden()
    click(page, "0,0")
    expect(page.locator("#board [data-cell]")).to_have_text(["0"] * 12)
    expect(status(page)).to_have_text("It has won")


def test_a_click_that_could_mean_two_moves_asks_which(serve, tab):
    page = tab(serve("random", Heaps))
    expect(page.locator("#other-moves button")).to_have_count(0)
    click(page, "2")
    expect(page.locator("#other-moves button")).to_have_text(["2,1", "2,2"])
    press(page, "2,2")
    expect(played(page).first).to_have_text("2,2")


def test_ones_own_pits_are_at_the_bottom_on_either_side(serve, tab):
    page = tab(serve("random", CLASSES["Kalah"]))
    for side in "Second", "First":
        choose_side(page, side)
        expect(status(page)).to_have_text("Your move")
        expect(page.locator("#own")).to_have_text("Your side is at the bottom.")
        board, pit = page.locator("#board").bounding_box(), page.locator(".target").first.bounding_box()
        assert pit["y"] == pytest.approx(board["y"] + board["height"] / 2, abs=1)


def test_text_can_be_read_on_a_phone(serve, tab):
    page = tab(serve("random", "openspiel:mancala"))
    page.set_viewport_size({"width": 390, "height": 664})
    text = page.locator("#board pre")
    expect(text).to_contain_text(re.compile("-4-4-4-4-4-4-"))
    assert text.evaluate("(pre) => parseFloat(getComputedStyle(pre).fontSize)") >= 12
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_in_a_class_a_disc_drops_from_anywhere_in_its_column(serve, tab):
    page = tab(serve("random", CLASSES["ConnectFour"]))
    click(page, "column 3, row 6")
    expect(played(page).first).to_have_text("2")


def test_a_game_that_opens_with_several_rolls_can_be_begun_with_the_other_side(serve, tab):
    page = tab(serve("random", "openspiel:einstein_wurfelt_nicht"))
    choose_side(page, "Player 1")
    settled(page, 2)  # A roll places each side's pieces, and then Player 1 begins.
    expect(status(page)).to_have_text(re.compile(r"^Your move: you rolled \d$"))
