"""The page answers every attempt truly, by mouse, finger or key."""

import re

import pytest
from playwright.sync_api import expect

from browsing import (
    IS_FIREFOX,
    alert,
    box,
    cell,
    click,
    double_clicks,
    played,
    press,
    set_up,
    settled,
    status,
    twice,
)
from support import CLASSES


def centre(locator):
    at = locator.bounding_box()
    return {"x": at["x"] + at["width"] / 2, "y": at["y"] + at["height"] / 2}


def by_mouse(page, source, target):
    page.mouse.move(**source)
    page.mouse.down()
    page.mouse.move(**target, steps=4)
    page.mouse.up()


def by_finger(page, source, target):
    if IS_FIREFOX:
        pytest.skip("Only Chromium takes a finger's drag from Playwright.")
    device = page.context.new_cdp_session(page)
    midway = {axis: (source[axis] + target[axis]) / 2 for axis in "xy"}
    for kind, points in ("Start", [source]), ("Move", [midway]), ("Move", [target]), ("End", []):
        device.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


def board_of(page, text):
    set_up(page, text)
    expect(page.locator("#board")).to_have_attribute("aria-busy", "false")


@pytest.mark.parametrize("drag", [by_mouse, by_finger])
def test_a_refused_drag_says_what_the_click_would(serve, tab, drag):
    page = tab(serve())
    page.set_viewport_size({"width": 390, "height": 700})
    board_of(page, "B:W18,30,31:B1,10,15")
    page.evaluate("scrollTo(0, 0)")
    for source, target, answer in [
        ("10", "14", "You must jump."),
        ("15", "24", "That piece cannot jump there."),
        ("30", "26", "First choose one of the marked pieces. You play Black."),
        ("15", "22", ""),
    ]:
        drag(page, centre(cell(page, source)), centre(cell(page, target)))
        expect(alert(page)).to_have_text(answer)
    expect(played(page).first).to_have_text("15x22")


def test_a_late_refusal_does_not_answer_a_later_click(serve, tab):
    page, held = tab(serve()), []
    page.route("**/refusal", lambda route: held.append(route), times=1)
    with page.expect_request("**/refusal"):
        click(page, "1")
    click(page, "11")
    with page.expect_response("**/refusal"):
        held[0].continue_()
    page.wait_for_timeout(100)
    expect(alert(page)).to_have_text("")


def test_a_jumping_piece_stays_in_hand_and_two_ways_are_told(serve, tab):
    page = tab(serve())
    board_of(page, "B:W14,23,K30:B9,K12")
    click(page, "9", "18", "18", "27")
    expect(played(page).first).to_have_text("9x18x27")
    board_of(page, "B:W6,7,14,15,30:B2")
    click(page, "2", "18")
    expect(alert(page)).to_have_text("More than one way leads there. Make one step at a time.")


def test_endings_of_two_against_two_are_solved_and_other_numbers_are_called_estimates(serve, tab):
    page = tab(serve())
    page.get_by_text("Hints for you").click()
    expect(page.locator(".solver")).to_contain_text("estimates. The exact solver has no result here.")
    for start, verdict in ("B:W18,24:B12,K16", "win in 53 plies for Black"), ("B:W29,30:B1,2", "draw"):
        set_up(page, start)
        expect(page.locator(".verdict")).to_contain_text(verdict, timeout=40_000)
        expect(page.locator(".solver")).to_have_count(0)


def test_a_roll_that_cannot_be_played_is_told_for_either_side(serve, tab):
    page = tab(serve(game="backgammon"))
    board_of(page, "XGID=------N-----c------bbbbbbA:0:0:1:65:0:0:0:0:10")
    expect(status(page)).to_have_text("Your move: you rolled 65, which cannot be played")
    page.get_by_label("You play").select_option("Black")
    expect(page.locator("#detail")).to_have_text("It rolled 65, which cannot be played, and passed.")
    board_of(page, "XGID=---A---------------c------:0:0:1:65")
    click(page, "point 3", "White's tray")
    expect(status(page)).to_have_text("You have won 1 point")


def test_backgammon_faces_the_person_and_keeps_the_players_dice_and_hit_in_sight(serve, tab):
    page, held = tab(serve(game="backgammon")), []

    def home():
        page.evaluate("scrollTo(0, 0)")
        return centre(cell(page, "point 1")), centre(page.locator("#board text", has_text=re.compile("^1$")))

    whites = home()
    board_of(page, "XGID=----a-A-A----------n------:0:0:1:42")
    page.route("**/move", lambda route: held.append(route), times=1)
    with page.expect_request("**/move"):
        page.get_by_label("You play").select_option("Black")
    assert home() == whites
    held[0].fulfill(json={"move": "8/4* 6/4", "by": "it", "notes": None})
    settled(page, 1)
    assert home() == whites
    expect(page.locator("#board .picture [fill='#e3d8c0']")).to_have_count(2)
    expect(page.locator("#board .hit")).to_have_count(1)
    first, second = (arrow.bounding_box() for arrow in page.locator("#board .arrows .last").all())
    assert first["y"] + first["height"] <= second["y"]
    hit, point = centre(page.locator("#board .hit")), cell(page, "point 21").bounding_box()
    assert 0 < hit["x"] - point["x"] < point["width"]
    assert 0 < hit["y"] - point["y"] < point["height"]


def test_a_game_with_no_pretrained_player_is_played_against_mcts(serve, tab, manuals):
    path = manuals("hex.py")
    page = tab(serve(None, f"{path}:game"))
    expect(page.locator("#title")).to_have_text("hex against mcts")
    expect(page.locator("#advice")).to_contain_text(f"boardlearn train {path}:game --out runs/mine")
    click(page, "13")
    settled(page, 2)
    by_mouse(page, centre(cell(page, "13")), centre(cell(page, "1")))
    expect(alert(page)).to_have_text("That click makes no move.")


def test_on_a_phone_a_message_covers_nothing_and_a_tap_puts_it_away(serve, tab):
    page = tab(serve())
    page.set_viewport_size({"width": 390, "height": 664})
    click(page, "11", "20")
    expect(page.locator("#error")).to_be_in_viewport(ratio=1)
    board, message, below = (page.locator(name).bounding_box() for name in ("#board", "#error", "#status"))
    assert board["y"] + board["height"] <= message["y"] <= below["y"] - message["height"]
    page.locator("#error").click()
    expect(alert(page)).to_have_text("")
    expect(played(page)).to_have_count(0)


@pytest.mark.parametrize("game", ["checkers", "nim"])
def test_after_a_move_by_keyboard_tab_goes_through_all_that_can_be_played(serve, tab, nim, game):
    page = tab(serve("random", nim if game == "nim" else game))
    choices = page.locator(".movable, #other-moves button")
    choices.first.focus()
    for _ in range(1 + (game == "checkers")):
        page.keyboard.press("Enter")
    settled(page, 2)
    assert choices.count()
    for choice in choices.all():
        page.keyboard.press("Tab")
        expect(choice).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Take back")).to_be_focused()
    press(page, "Take back")
    settled(page, 0)


@double_clicks
def test_a_double_click_holds_a_piece_and_takes_back_one_turn_but_a_quick_neighbour_counts(serve, tab):
    page = tab(serve())
    twice(page, cell(page, "11"))
    expect(cell(page, "11")).to_have_class(re.compile("chosen"))
    for squares, plies in (("12", "16"), 2), (("8", "12"), 4):
        page.route("**/move", reply_with("21-17" if plies == 2 else "25-21"), times=1)
        for count, square in enumerate(squares, 1):  # a finger's quick second tap nearby is counted so
            page.mouse.move(**centre(cell(page, square)))
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
        settled(page, plies)
    twice(page, page.get_by_role("button", name="Take back"), 0.3)
    settled(page, 2)


def reply_with(move):
    return lambda route: route.fulfill(json={"move": move, "by": "it", "notes": None})


def test_a_second_roll_counts_once_the_first_has_been_shown(serve, tab, load_dice):
    server = serve("random", CLASSES["Pig"])
    load_dice("34")
    page = tab(server)
    page.locator("#other-moves button").first.hover()
    for count, roll in (1, 3), (2, 4):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(status(page)).to_have_text(f"Your move: you rolled {roll}")
        page.wait_for_timeout(200)


def test_the_machines_reply_leaves_a_message_on_the_screen(serve, tab):
    page, held = tab(serve()), []
    page.route("**/move", lambda route: held.append(route), times=1)
    with page.expect_request("**/move"):
        click(page, "11", "15")
    box(page).fill("nonsense")
    press(page, "Set up")
    expect(alert(page)).to_contain_text("no position")
    held[0].continue_()
    settled(page, 2)
    expect(alert(page)).to_contain_text("no position")


def test_an_offered_man_is_shown_being_taken_and_both_boards_are_equally_far_ahead(serve, tab):
    page = tab(serve("pretrained"))
    page.get_by_text("Hints for you").click()
    set_up(page, "W:WK6,26:BK12,16,18")
    expect(page.locator("#explanation")).to_contain_text("That is for the board as it stands")
    expect(page.locator("#explanation")).to_contain_text("White's moves")
    first, second = (line.locator("span").all_inner_texts() for line in page.locator(".lines .moves").all())
    assert len(first) == len(second) >= 4
    for move in page.locator(".ranking th span").all():
        assert move.evaluate("(span) => span.getClientRects().length") == 1
    page.get_by_text("Its last move").click()
    for mark in ".movable", ".target":
        page.locator(mark).first.click()
    expect(page.locator("#explanation")).to_contain_text("That is for the board before its move")
