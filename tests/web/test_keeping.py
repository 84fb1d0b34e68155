"""The page loses no game, and shows nothing stale."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import boardlearn as bl
from browsing import alert, click, double_clicks, played, press, set_up, settled, status, stop

PASS = "XGID=------N-----c------bbbbbbA:0:0:1:65:0:0:0:0:10"


def moves(page):
    expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
    return played(page).all_inner_texts()


def earlier(page, count):
    games = []
    for _ in range(count):
        press(page, "Earlier game")
        games.append(moves(page))
    return games


# Plays 51 games of one move each, from numbered starts, and then goes back through 51. Gives their numbers.
FILL_AND_BROWSE = """async () => {
  const $ = (selector) => document.querySelector(selector), seen = [];
  const shown = async (plies) => {
    const end = Date.now() + 20000;
    const isBusy = () => $("#position").value || $("#board").ariaBusy === "true";
    while (isBusy() || $("#played").children.length !== plies) {
      if (Date.now() > end) throw new Error(`No board came after ${plies} plies.`);
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
  };
  for (let number = 0; number < 51; number++) {
    $("#position").value = [...number.toString(7).padStart(4, "0")].map((digit) => +digit + 1).join("");
    $("#setup button").click();
    await shown(4);
    $("#board .target").click();
    await shown(6);
  }
  for (const button of ["#earlier", "#new"]) $(button).click();
  while (seen.length < 51) {
    $("#earlier").click();
    await shown(6);
    seen.push(parseInt([...$("#text").textContent.slice(0, 4)].map((digit) => digit - 1).join(""), 7));
  }
  return seen;
}"""


def test_a_full_list_drops_only_its_oldest_game(serve, tab):
    page = tab(serve("random", "connect-four"))
    page.get_by_text("No hints").click()
    assert page.evaluate(FILL_AND_BROWSE) == [*range(50, 0, -1), 50]


def test_tabs_share_one_list_of_the_games_in_which_a_person_moved(serve, tab):
    server = serve()
    first, second = tab(server), tab(server)
    games = []
    for page, squares in (first, ("9", "13")), (second, ("12", "16")):
        click(page, *squares)
        settled(page, 2)
        games.insert(0, moves(page))
    first.reload()
    settled(first, 2)
    third = tab(server)
    third.get_by_label("You play").select_option("White")
    settled(third, 1)
    press(third, "New game")
    settled(third, 1)
    assert earlier(third, 3) == [*games, games[0]]

    for page, which in (third, 0), (second, -1):  # both go on from one game
        for mark in ".movable", ".target":
            page.locator(mark).nth(which).click()
        expect(played(page)).to_have_count(4)
        games.insert(0, moves(page))
    press(first, "New game")
    assert earlier(first, 4) == [games[0], games[1], games[3], games[0]]


def test_a_take_back_in_one_tab_leaves_the_game_of_another(serve, tab):
    server = serve()
    first, second = tab(server), tab(server)
    click(first, "9", "13")
    settled(first, 2)
    assert earlier(second, 1) == [game := moves(first)]
    press(second, "Take back")
    expect(second.get_by_role("button", name="Earlier game")).to_be_visible()
    first.close()
    assert earlier(second, 1) == [game]


def test_where_storage_is_forbidden_the_list_lasts_as_long_as_the_page(serve, tab):
    page = tab(serve())
    for name in "localStorage", "sessionStorage":
        page.add_init_script(f"Object.defineProperty(window, '{name}', {{get() {{ throw new Error(); }}}})")
    page.reload()
    settled(page, 0)
    click(page, "11", "15")
    settled(page, 2)
    press(page, "New game")
    assert earlier(page, 1)[0][0] == "11-15"


@pytest.mark.parametrize("game", ["nim", "backgammon", "connect-four"])
@double_clicks
def test_a_double_click_plays_one_turn(serve, tab, nim, game):
    page = tab(serve("random", nim if game == "nim" else game))
    if game == "backgammon":
        set_up(page, PASS)
    page.locator(".target, #other-moves button").first.hover()
    page.evaluate("performance.now = () => 0")  # However slow the machine, no time passes between the two.
    for count in 1, 2:  # the reply comes between the two
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settled(page, 2)
    page.set_viewport_size({"width": 390, "height": 664})  # where moves' buttons come in Take back's place
    page.get_by_role("button", name="Take back").hover()
    for count in 1, 2:
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settled(page, 0)


def test_a_game_goes_on_under_a_server_with_other_strengths_and_a_tab_in_focus_notices_new_weights(
    serve, tab
):
    server = serve("handset@3")
    page = tab(server)
    server = serve("handset", port=stop(server))
    click(page, "11", "15")
    settled(page, 2)
    serve("material", port=stop(server))
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#title")).to_have_text("checkers against material")


def test_new_weights_under_an_old_name_are_told_and_a_paste_outlasts_the_restart(serve, tab, tmp_path):
    path, value = tmp_path / "weights.npz", bl.player("handset").value

    def restart(server, factor):
        bl.save(bl.Value(value.features, factor * value.weights), path)
        return serve(f"{path}@2", port=stop(server) if server else 0)

    server = restart(None, 1)
    page = tab(server)
    click(page, "11", "15")
    expect(page.locator("tr.played")).to_be_visible()
    server = restart(server, 1)
    page.reload()
    expect(page.locator("tr.played")).to_be_visible()
    expect(page.locator("#notice")).to_be_hidden()

    server = restart(server, 2)
    page.reload()
    expect(page.locator("#notice")).to_contain_text("The player has changed")
    expect(page.locator("#explanation")).to_contain_text("with another Ṽ")
    expect(page.locator("[data-move]")).to_have_count(0)

    restart(server, 3)
    set_up(page, "B:W22,32:B1,14")
    expect(page.locator("#text")).to_have_text("B:W22,32:B1,14")
    expect(page.locator("#notice")).to_be_hidden()


def test_no_hints_is_obeyed_at_once_and_an_outage_ends_with_the_outage(serve, tab):
    server = serve()
    page, held = tab(server), []
    page.get_by_text("Hints for you").click()
    expect(page.locator("[data-move]")).to_have_count(7)
    page.route("**/move", lambda route: held.append(route), times=1)
    with page.expect_request("**/move"):
        click(page, "11", "15")
    page.get_by_text("No hints").click()
    expect(page.locator("#explanation")).to_be_empty()
    held[0].continue_()
    settled(page, 2)

    port = stop(server)
    page.get_by_text("Hints for you").click()
    expect(alert(page)).to_contain_text("does not answer")
    page.get_by_text("No hints").click()  # now no answer is wanted
    expect(page.locator("#explanation")).to_be_empty()
    page.wait_for_timeout(1200)
    expect(alert(page)).to_contain_text("does not answer")
    serve(port=port)
    expect(alert(page)).to_have_text("")


def test_a_game_that_its_edited_rules_refuse_shows_its_last_legal_board(serve, tab, nim):
    server = serve("perfect", nim)
    page = tab(server)
    press(page, "take-1-from-B")
    expect(played(page)).to_have_text(["take-1-from-B", "take-5-from-C"])
    serve("perfect", replace(nim, start=(3, 4, 4, 0)), port=stop(server))
    page.reload()
    expect(status(page)).to_have_text("This game cannot go on.")
    expect(page.locator("#detail")).to_contain_text(re.compile("'take-5-from-C' is not legal.*Take back"))
    expect(page.locator("#board circle")).to_have_count(10)
    press(page, "New game")
    settled(page, 0)
    press(page, "Earlier game")
    expect(status(page)).to_have_text("This game cannot go on.")
    press(page, "Take back")
    expect(played(page)).to_have_text(["take-1-from-B", "take-4-from-C"])


def test_a_turn_that_is_played_again_has_the_same_dice(serve, tab):
    page, rolls = tab(serve(game="backgammon")), set()
    set_up(page, "4HPwATDgc/ABMA 31")
    for points in (8, 5, 6, 5), (24, 20), (13, 9):
        click(page, *(f"point {point}" for point in points))
        settled(page, 2)
        rolls.add((moves(page)[1][:2], status(page).inner_text()[:24]))
        press(page, "Take back")
        page.reload()
        settled(page, 0)
    assert len(rolls) == 1
