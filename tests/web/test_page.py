"""The page, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import boardlearn as bl
from boardlearn.pdn import read_games
from boardlearn_envs import checkers, connect_four

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="No browser is installed: chromium is not on PATH.")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def tab(browser):
    """Opens a tab, which must raise no error and load nothing from elsewhere."""
    context, faults = browser.new_context(reduced_motion="reduce"), []

    def open_at(server):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request))
        page.goto(server.url)
        expect(page.get_by_role("status")).to_have_text("Your move")
        return page

    yield open_at
    context.close()
    assert faults == []


def cell(page, name):
    return page.locator(f'#cells [aria-label="{name}"], #cells [aria-label^="{name},"]').first


def played(page):
    return page.locator("#played span")


def set_up(page, text):
    page.get_by_label("Position", exact=True).fill(text)
    with page.expect_response("**/explanation"):
        page.get_by_role("button", name="Set up").click()


def download(page):
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download").click()
    return saved.value.path()


def test_a_game_of_checkers_is_played_to_its_end_and_downloaded(serve, tab):
    page, position = tab(serve("handset@6")), checkers.position()
    while position.outcome() is None:
        move = position.legal_moves()[-1]
        for square in move.text.replace("x", "-").split("-"):
            cell(page, square).dispatch_event("click", {"detail": 1})
        position = position.play(move)
        if position.outcome() is None:
            position = position.play(played(page).nth(len(position.moves)).inner_text())
    expect(page.get_by_role("status")).to_have_text(position.summary())
    [game] = read_games(download(page))
    assert game.end.moves == position.moves


def test_a_multiple_jump_is_clicked_hop_by_hop_and_taken_back(serve, tab):
    page = tab(serve())
    set_up(page, "W:W31:B4,10,19,27")
    for square, targets, pieces in ("31", 1, 5), ("24", 1, 4):
        cell(page, square).click()
        expect(page.locator(".target")).to_have_count(targets)
        expect(page.locator("[data-cell]")).to_have_count(pieces)
    cell(page, "15").click()
    expect(page.locator("[data-cell]")).to_have_count(3)
    cell(page, "6").click()
    expect(played(page)).to_have_count(2)
    expect(played(page).first).to_have_text("31x24x15x6")
    page.get_by_role("button", name="Take back").click()
    expect(page.get_by_label("Position", exact=True)).to_have_value("W:W31:B4,10,19,27")


def test_the_keyboard_plays_and_two_tabs_are_two_games_that_outlast_a_reload(serve, tab):
    server = serve()
    first, second = tab(server), tab(server)
    first.get_by_label("Strength").focus()
    for key in "Tab", "Enter", "Escape", "ArrowDown", "ArrowRight", "Enter", "Enter":
        first.keyboard.press(key)
    second.get_by_label("You play").select_option("White")
    for page, count in (first, 2), (second, 1):
        expect(played(page)).to_have_count(count)
        page.reload()
        expect(played(page)).to_have_count(count)
    expect(played(first).first).to_have_text("11-15")


def test_a_disc_drops_from_anywhere_in_its_column_on_a_narrow_screen(serve, tab):
    page = tab(serve(game="connect-four"))
    page.set_viewport_size({"width": 320, "height": 640})
    set_up(page, "121212")
    expect(page.locator("tr", has_text="win")).to_contain_text("1")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    cell(page, "1").click()
    expect(page.get_by_role("status")).to_have_text("Red has won")
    assert connect_four.position(download(page).read_text()) == connect_four.position("1212121")


def test_a_bad_position_loses_nothing_and_names_stay_text(serve, tab, tmp_path):
    weights = tmp_path / '<i>"x.npz'
    bl.save(bl.player("handset").value, weights)
    page = tab(serve(f"{weights}@2"))
    page.get_by_label("You play").select_option("White")
    expect(page.locator("#explanation")).to_contain_text(f"White's moves, as {weights}@2")
    page.get_by_label("Position", exact=True).fill("<i>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("'<i>' is no position")
    expect(page.locator("i")).to_have_count(0)
    expect(played(page)).to_have_count(1)
    [game] = read_games(download(page))
    assert game.tags["Black"] == f"{weights}@2"
