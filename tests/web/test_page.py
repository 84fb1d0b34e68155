"""Whole games on the page."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

import boardlearn as bl
from boardlearn import mat
from boardlearn.pdn import read_games
from boardlearn_envs import connect_four
from browsing import box, cell, click, played, press, set_up
from support import CLASSES

TRIPLE_JUMP = "W:W31:B4,10,19,27"
# Plays the person's side to the end, by clicking the first piece and the first place that are offered.
PLAY_ON = """async () => {
  const $ = (selector) => document.querySelector(selector);
  while (!/won|draw/.test($("#status").textContent)) {
    ($("#board .target") ?? $("#board .movable") ?? $("#other-moves button"))?.click();
    await new Promise((resolve) => setTimeout(resolve, 2));
  }
}"""


def test_checkers_is_played_to_its_end_and_the_file_names_who_played_each_side(serve, tab, download):
    page = tab(serve("handset@4"))
    page.evaluate(PLAY_ON)
    moves = played(page).all_inner_texts()
    [game] = read_games(download(page))
    assert [move.text for move in game.end.moves] == moves
    assert (game.tags["Black"], game.tags["White"]) == ("Human", "handset@4")
    result = {"1-0": "You have won", "0-1": "It has won"}.get(game.score, "A draw")
    expect(page.get_by_role("status")).to_have_text(result)
    expect(page.locator("#explanation")).to_contain_text(result)
    expect(page.locator("#explanation")).not_to_contain_text("Ṽ")


def test_backgammon_is_played_to_its_end(serve, tab, download):
    page = tab(serve("handset@greedy", "backgammon"))
    page.get_by_text("No hints").click()
    page.evaluate(PLAY_ON)
    text = download(page).read_text()
    [game] = mat.games_in(text, "The download")
    assert game.end.turns_played() == played(page).all_inner_texts()
    assert re.search("Human : 0 +handset@greedy : 0", text)
    press(page, "New game")
    expect(page.get_by_role("status")).to_contain_text("Your move")
    set_up(page, text)
    expect(page.get_by_role("status")).to_have_text(game.end.summary())
    expect(page.locator("#explanation")).to_contain_text("has borne off every checker")


@pytest.mark.filterwarnings("ignore:This is money play")
def test_the_page_says_that_it_rolled_the_dice_and_what_it_left_out(serve, tab):
    page = tab(serve(game="backgammon"))
    set_up(page, "Position ID: 4HPwATDgc/ABMA\nMatch ID   : QQngACAAGAAE")
    expect(page.locator("#detail")).to_contain_text(re.compile("no dice, so they were rolled.*match to 7"))
    set_up(page, "Position ID: 4HPwATDgc/ABMA\nMatch ID   : cIkFAAAAAAAA")
    expect(page.get_by_role("status")).to_have_text("Your move: you rolled 31")
    expect(page.locator("#detail")).to_have_text("")


def test_checkers_of_backgammon_move_in_any_order_and_are_taken_back_with_the_same_dice(serve, tab):
    page = tab(serve(game="backgammon"))
    set_up(page, "4HPwATDgc/ABMA 31")
    page.get_by_text("Hints for you").click()
    expect(page.locator("[data-move]")).to_have_count(8)
    expect(page.locator("#explanation")).to_contain_text(re.compile("8 of 16.*Moves not listed: 8"))
    click(page, "point 24", "point 21")
    expect(cell(page, "point 21")).to_have_attribute("aria-label", re.compile("White checker"))
    press(page, "Take back")
    for first, second in ("point 6", "point 8"), ("point 8", "point 6"):
        click(page, first, "point 5", second, "point 5")
        expect(played(page)).to_have_count(2)
        expect(played(page).first).to_have_text("31:8/5 6/5")
        press(page, "Take back")
        expect(page.locator("#text")).to_have_text("4HPwATDgc/ABMA 31")


def test_a_jump_is_made_hop_by_hop_or_dragged_and_a_refused_click_says_why(serve, tab):
    page = tab(serve())
    set_up(page, '[FEN "W:W29,31:B4,10,19,27"]')
    click(page, "29")
    expect(page.get_by_role("alert")).to_have_text("You must jump.")
    click(page, "31", "24")
    expect(page.locator("#board [data-cell]")).to_have_count(5)
    click(page, "29")
    expect(page.get_by_role("alert")).to_contain_text("Keep jumping")
    click(page, "15", "6")
    expect(played(page)).to_have_count(2)
    press(page, "Take back")
    expect(cell(page, "31")).to_have_class(re.compile("movable"))
    cell(page, "31").hover()
    page.mouse.down()
    cell(page, "6").hover()
    page.mouse.up()
    expect(played(page).first).to_have_text("31x24x15x6")


def test_take_back_goes_no_turn_too_far_halfway_through_a_jump_or_on_a_slow_link(serve, tab):
    page, held = tab(serve()), []
    set_up(page, "W:W27,28,31:B4,10,19,20")
    click(page, "27", "24")
    expect(played(page)).to_have_text(["27-24", "20x27"])
    click(page, "31", "24")
    press(page, "Take back")
    expect(cell(page, "31")).to_have_class(re.compile("movable"))
    expect(played(page)).to_have_count(2)
    page.route("**/position", lambda route: held.append(route), times=1)
    with page.expect_request("**/position"):
        click(page, "31", "6")
    press(page, "Take back")
    expect(cell(page, "31")).to_have_class(re.compile("movable"))
    held[0].continue_()
    expect(played(page)).to_have_text(["27-24", "20x27"])


def test_the_panel_shows_the_board_before_the_move_that_it_explains(serve, tab):
    page = tab(serve())
    set_up(page, "B:W22,32:B1,14")
    click(page, "14", "18")
    expect(page.locator("tr.played th")).to_have_text("22x15")
    expect(page.locator("#board [data-cell]")).to_have_count(3)
    expect(page.locator(".subject [data-cell]")).to_have_count(4)
    page.get_by_label("Strength").select_option("greedy")
    page.reload()
    expect(page.locator("#explanation")).to_contain_text("White's moves, as handset@2 values them")
    expect(page.locator(".terms tr", has_text="own pieces").first).to_contain_text("1 × 2")


def test_no_slip_loses_a_paste_or_a_game(serve, tab):
    server = serve()
    page = tab(server)
    box(page).fill(TRIPLE_JUMP)
    click(page, "11", "15")
    page.get_by_label("Strength").select_option("greedy")
    expect(played(page)).to_have_count(2)
    expect(box(page)).to_have_value(TRIPLE_JUMP)
    box(page).fill("")
    press(page, "Set up")
    expect(page.get_by_role("alert")).to_contain_text("Paste a position")
    expect(played(page)).to_have_count(2)
    set_up(page, TRIPLE_JUMP)
    press(page, "Earlier game")
    expect(played(page)).to_have_count(2)
    page.close()
    page = tab(server)
    press(page, "Earlier game")
    expect(played(page)).to_have_count(2)


def test_a_game_and_no_hints_outlast_a_failed_request_and_the_server_itself(serve, tab):
    server = serve()
    page = tab(server)
    page.get_by_text("No hints").click()
    click(page, "11", "15")
    expect(played(page)).to_have_count(2)
    page.route("**/position", lambda route: route.abort(), times=1)
    page.reload()
    expect(page.get_by_role("status")).to_have_text("Your move")
    expect(played(page)).to_have_count(2)
    expect(page.get_by_label("No hints")).to_be_checked()
    expect(page.locator("#explanation")).to_be_empty()
    server.shutdown()
    server.server_close()
    page.locator(".movable").first.click()
    page.locator(".target").first.click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    serve("material@2", port=server.server_port)
    expect(page.locator("#title")).to_have_text("checkers against material")
    expect(played(page)).to_have_count(4)
    expect(page.get_by_role("alert")).to_have_text("")


def test_the_keyboard_reaches_both_landings_and_two_tabs_are_two_games(serve, tab):
    server = serve()
    first, second = tab(server), tab(server)
    first.bring_to_front()
    first.get_by_label("Strength").focus()
    for key in "Tab", "Enter", "Escape", "ArrowDown", "ArrowRight", "Enter", "Tab", "Enter":
        first.keyboard.press(key)
    second.get_by_label("You play").select_option("White")
    for page, count in (first, 2), (second, 1):
        expect(played(page)).to_have_count(count)
        page.reload()
        expect(played(page)).to_have_count(count)
    expect(played(first).first).to_have_text("11-15")


@pytest.mark.parametrize(("width", "height"), [(320, 640), (640, 320)])
def test_a_disc_drops_from_anywhere_in_its_column_on_a_phone(serve, tab, download, width, height):
    page = tab(serve(game="connect-four"))
    page.set_viewport_size({"width": width, "height": height})
    set_up(page, "121212")
    page.get_by_text("Hints for you").click()
    expect(page.locator("tr", has_text="win")).to_contain_text("1")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    click(page, "column 1, row 6")
    expect(page.get_by_role("status")).to_have_text("You have won")
    expect(page.locator("#board .lit rect")).to_have_count(4)
    click(page, "column 2, row 6")
    expect(page.get_by_role("alert")).to_contain_text("The game is over.")
    board, alert = (page.locator(name).bounding_box() for name in ("#board", "#error"))
    assert board["height"] < height
    assert board["y"] + board["height"] <= alert["y"] or board["x"] + board["width"] <= alert["x"]
    assert connect_four.position(download(page).read_text()) == connect_four.position("1212121")


def test_a_bad_position_loses_nothing_and_names_stay_text(serve, tab, download, tmp_path):
    weights = tmp_path / '<i>"x.npz'
    bl.save(bl.player("handset").value, weights)
    page = tab(serve(f"{weights}@2"))
    page.get_by_label("You play").select_option("White")
    expect(page.locator("#explanation")).to_contain_text(f"Black's moves, as {weights}@2")
    box(page).press_sequentially("<i>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("'<i>' is no position")
    expect(page.locator("i")).to_have_count(0)
    expect(played(page)).to_have_count(1)
    [game] = read_games(download(page))
    assert game.tags["Black"] == f"{weights}@2"


def test_either_side_moves_several_times_running_and_take_back_undoes_one_move(serve, tab, download, kalah):
    page = tab(serve("perfect", kalah))
    press(page, "1")
    expect(played(page)).to_have_text(["1"])
    expect(page.get_by_role("status")).to_have_text("Your move")
    expect(page.locator("#board")).to_contain_text("0 4 4 1 3 3 3 0")
    press(page, "2")
    expect(page.locator("#detail")).to_contain_text("It played")
    press(page, "Take back")
    expect(played(page)).to_have_text(["1"])
    press(page, "New game")
    page.get_by_label("You play").select_option("North")
    page.evaluate(PLAY_ON)
    end = kalah.position(download(page).read_text())
    movers = [position.turn for position in end.history()[:-1]]
    assert any(mover == later == "South" for mover, later in pairwise(movers))
    assert played(page).all_inner_texts() == end.turns_played()
    shaded = played(page).evaluate_all("chips => chips.map((chip) => chip.className === 'first')")
    assert shaded == [mover == "South" for mover in movers]
    expect(page.get_by_role("status")).to_have_text(
        end.summary().replace("North has", "You have").replace("South", "It")
    )


def test_a_roll_ends_a_turn_or_the_game_and_is_no_move_to_take_back(serve, tab, download, pig, load_dice):
    server = serve("random", pig)
    load_dice("2113")
    page = tab(server)
    press(page, "again")
    expect(played(page)).to_have_text(["2:again", "1:", "1:"])
    expect(page.locator("#detail")).to_have_text("You rolled 1. It rolled 1.")
    page.reload()
    expect(page.get_by_role("status")).to_have_text("Your move: you rolled 3")
    expect(page.locator("#explanation")).to_have_text("It has not moved yet.")
    press(page, "Take back")
    expect(page.get_by_role("status")).to_have_text("Your move: you rolled 2")
    expect(played(page)).to_have_count(0)
    load_dice("33")
    press(page, "again")
    expect(page.get_by_role("status")).to_have_text("Your move: you rolled 3")
    press(page, "again")
    expect(page.get_by_role("status")).to_have_text("You have won")
    expect(page.locator("#detail")).to_have_text("You rolled 3.")
    assert pig.position(download(page).read_text()).turns_played() == ["2:again", "3:again", "3:"]


def test_a_class_is_played_by_clicking_its_board(serve, tab):
    page = tab(serve("untrained@1", CLASSES["Breakthrough"]))
    click(page, "1,3", "2,4")
    expect(played(page)).to_have_count(2)
    expect(played(page).first).to_have_text("1,3,2,4")
    expect(page.locator("#other-moves button")).to_have_count(0)


def test_a_game_of_openspiels_is_played_in_its_own_words(serve, tab, load_dice):
    server = serve("random", "openspiel:pig")
    load_dice("3")
    page = tab(server)
    press(page, "roll")
    expect(page.get_by_role("status")).to_have_text("Your move: you rolled 4")
