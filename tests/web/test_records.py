"""A game that is pasted into the page keeps its moves, its players and its result."""

import re

import pytest
from playwright.sync_api import expect

from boardlearn import mat
from boardlearn.pdn import read_games
from browsing import alert, box, choose_side, click, played, press, set_up, settled, status

RESIGNED = '[Event "Club"]\n[Black "Ann"]\n[White "Bob"]\n[Result "0-1"]\n\n1. 11-15 {usual} 23-19 0-1\n'
PROBLEM = '[Event "Problem 1"]\n[Black "Black"]\n[White "White"]\n[FEN "B:W14,23:B9"]\n1. 9x27 1-0'


def test_a_download_is_pasted_taken_back_and_won_again_by_the_same_player(serve, tab, download):
    page = tab(serve())
    set_up(page, "B:W14,23:B9")
    click(page, "9", "27")
    expect(status(page)).to_have_text("You have won")
    text = download(page).read_text()
    press(page, "New game")
    set_up(page, text)
    expect(played(page)).to_have_text(["9x18x27"])
    expect(status(page)).to_have_text("Black has won")
    assert download(page).read_text().strip() == text.strip()
    press(page, "Take back")
    settled(page, 0)
    click(page, "9", "27")
    expect(status(page)).to_have_text("You have won")
    [game] = read_games(download(page))
    assert (game.tags["Black"], game.tags["White"], game.score) == ("Human", "handset@2", "1-0")


def test_a_resigned_game_keeps_its_result_until_it_is_played_on(serve, tab, download):
    page = tab(serve())
    set_up(page, RESIGNED)
    settled(page, 2)
    expect(page.locator("#detail")).to_have_text("The pasted game's result is a win for White.")
    expect(page.locator("#notice")).to_be_hidden()
    assert download(page).read_text() == RESIGNED
    press(page, "Take back")
    settled(page, 1)
    press(page, "Next move")
    settled(page, 2)
    click(page, "8", "11")
    settled(page, 4)
    [game] = read_games(download(page))
    assert (game.tags["Black"], game.tags["White"], game.score) == ("Ann and Human", "Bob and handset@2", "*")


def test_a_backgammon_game_keeps_who_had_which_colour(serve, tab, download):
    page = tab(serve("handset@greedy", "backgammon"))
    text = " 0 point match\n\n Game 1\n Ann : 0      Bob : 0\n  1)                             31: 8/5 6/5\n"
    set_up(page, f"{text}  2) 42: 8/4 6/4                 65: 24/13\n      Wins 1 point\n")
    expect(played(page)).to_have_text(["31:8/5 6/5", "42:8/4 6/4", "65:24/13"])
    expect(page.locator("#detail")).to_contain_text("a win for Black")
    press(page, "Take back")
    expect(status(page)).to_have_text("Your move: you rolled 65")
    [game] = mat.games_in(download(page).read_text(), "The download")
    assert (game.players, game.white, game.score) == (("Bob", "Ann"), mat.LEFT, "*")


@pytest.mark.parametrize("text", [PROBLEM, '[FEN "B:W14,23:B9"] 1. 9x27'])
def test_a_problem_opens_before_its_solution(serve, tab, text):
    page = tab(serve())
    set_up(page, text)
    expect(page.locator("#text")).to_have_text("B:W14,23:B9")
    expect(page.locator(".verdict")).to_contain_text("win in 1 ply for Black (you)")
    press(page, "Next move")
    expect(status(page)).to_have_text("Black has won")


@pytest.mark.parametrize("before", ["", '[Event "?"]', '[GameType "21"]'])
def test_a_mistyped_fen_tag_sets_up_nothing(serve, tab, before):
    page = tab(serve())
    box(page).fill(f'{before}[FNE "B:W14,23:B9"]')
    press(page, "Set up")
    expect(alert(page)).to_contain_text(re.compile("tag FNE holds a position"))


def test_choosing_the_other_side_leaves_the_game_in_hand_as_it_was(serve, tab):
    page = tab(serve())
    click(page, "11", "15")
    settled(page, 2)
    moves = played(page).all_inner_texts()
    choose_side(page, "White")
    settled(page, 1)
    press(page, "Earlier game")
    settled(page, 2)
    assert played(page).all_inner_texts() == moves
    expect(page.get_by_label("You play")).to_have_value("0")
