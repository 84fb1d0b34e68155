import io
import shutil

import nbclient
import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image
from playwright.sync_api import sync_playwright

import boardlearn as bl
from boardlearn.concept import (
    ENJOYSPORT,
    ENJOYSPORT_EXAMPLES,
    Attributes,
    CandidateElimination,
    Conjunctions,
    Example,
)
from boardlearn_envs import GAMES, tictactoe
from support import ROOT, played


def shown(thing):
    """What a notebook would show, by kind."""
    return DisplayFormatter().format(thing)[0]


def test_the_assignment_runs_and_shows_each_result(tmp_path):
    notebook = nbformat.read(ROOT / "docs/assignment.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    nbclient.execute(notebook, cwd=tmp_path)
    board, _, game, lesson, run, weights, examples, comparison = (cell.outputs[-1].data for cell in cells)
    assert "<svg" in board["image/svg+xml"]
    assert 'type="range"' in game["text/html"]
    assert "V_train(b)" in lesson["text/html"]
    assert "image/png" in run
    assert "back_row" in weights["text/plain"]
    assert (examples["text/html"].count("<tr>"), "back_row" in examples["text/html"]) == (6, True)
    assert "than six alone." in comparison["text/html"]
    assert list(tmp_path.iterdir()) == []


def test_a_game_is_stepped_through_in_a_browser():
    traces = bl.Traces.from_positions([played(tictactoe, "1 4 2 5 3"), played(tictactoe, "5 1")])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content("".join(f"<section>{shown(trace)['text/html']}</section>" for trace in traces))
        first, second = page.locator("section").all()

        def seen(game):
            return game.locator("p").inner_text(), game.locator("[data-cell]").count()

        for button in "Back", "Forward", "Forward", "Forward", "Back":
            first.get_by_label(button).click()
        assert [seen(first), seen(second)] == [("Ply 2 of 5: O played 4", 2), ("X to move", 0)]
        first.get_by_label("Step").press("End")
        first.get_by_label("Forward").click()
        assert seen(first) == ("Ply 5 of 5: X played 3. X has won", 5)


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_every_game_shows_its_last_move_and_its_end(game):
    trace = bl.work_through(game=game).trace
    end, html = trace.positions[-1], shown(trace)["text/html"]
    assert f"played {end.turns_played()[-1]}. {end.summary()}" in html
    assert len(html) < 500_000


def test_a_game_that_ended_off_the_board_says_how():
    traces = bl.Traces.from_positions([played(tictactoe, "5")] * 4, [None, -1, 0, 1])
    endings = [repr(trace).split(". ")[1] for trace in traces]
    assert endings == ["Cut short>", "O lost here>", "Drawn here>", "O won here>"]


def test_a_version_space_draws_itself():
    found = CandidateElimination(Conjunctions(ENJOYSPORT)).learn_all(ENJOYSPORT_EXAMPLES).version_space
    assert Image.open(io.BytesIO(found._repr_png_())).width > 500
    assert "image/png" in shown(found)


def test_a_version_space_that_is_too_large_to_draw_is_shown_as_text(capsys):
    attributes = Attributes({f"a{i}": ["x", "y"] for i in range(60)})
    examples = [Example(("x",) * 60, True), Example(("y",) * 60, False)]
    found = CandidateElimination(Conjunctions(attributes)).learn_all(examples).version_space
    assert list(shown(found)) == ["text/plain"]
    assert capsys.readouterr() == ("", "")
