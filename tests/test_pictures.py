"""Names in any script, in pictures and in columns."""

import warnings
from pathlib import Path

import matplotlib
import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from boardlearn.display import columns
from boardlearn.storage.pictures import add_fonts, image_of


@pytest.fixture(params=[False, True], ids=["bold last", "bold first"])
def shipped_fonts(request, monkeypatch):
    """Only the fonts that come with Matplotlib, in either order, since each machine lists its own way."""
    fonts = [
        font for font in fontManager.ttflist if Path(font.fname).is_relative_to(matplotlib.get_data_path())
    ]
    fonts.sort(key=lambda font: font.weight, reverse=request.param)
    monkeypatch.setattr(fontManager, "ttflist", fonts)
    monkeypatch.setitem(matplotlib.rcParams, "font.family", ["DejaVu Sans"])


def figure_with(name, weight="normal"):
    figure = Figure()
    figure.subplots().set_yticks([0], [name], parse_math=False, weight=weight)
    return figure


def test_a_character_that_the_usual_font_lacks_comes_from_another(shipped_fonts):
    figure = figure_with("a ⌖")  # not in DejaVu Sans, but in STIX, which Matplotlib ships too
    with pytest.warns(UserWarning, match="missing"):
        figure.draw_without_rendering()
    assert add_fonts(figure) == set()
    with warnings.catch_warnings(action="error"):
        figure.draw_without_rendering()


def test_a_character_is_missing_if_only_another_weight_has_it(shipped_fonts):
    assert add_fonts(figure_with("a ⌖", "bold")) == {"⌖"}


def test_characters_that_no_font_has_get_one_warning(shipped_fonts):
    with pytest.warns(UserWarning, match="knows no font") as caught:
        image_of(figure_with("\U000d0001\U000d0002"))
    assert len(caught) == 1


def test_columns_line_up_under_wide_characters():
    assert columns([["李明", "1"], ["Ann", "22"]], "<>") == "  李明   1\n  Ann   22"
