"""Names in any script, in pictures and in columns."""

import warnings

import pytest
from matplotlib.figure import Figure

from boardlearn.display import columns
from boardlearn.storage.pictures import add_fonts, image_of


def figure_with(name):
    figure = Figure()
    figure.subplots().set_yticks([0], [name], parse_math=False)
    return figure


def test_a_character_that_the_usual_font_lacks_comes_from_another():
    figure = figure_with("a ⌖")  # not in DejaVu Sans, but in STIX, which Matplotlib ships too
    with pytest.warns(UserWarning, match="missing"):
        figure.draw_without_rendering()
    assert add_fonts(figure) == set()
    with warnings.catch_warnings(action="error"):
        figure.draw_without_rendering()


def test_characters_that_no_font_has_get_one_warning():
    with pytest.warns(UserWarning, match="knows no font") as caught:
        image_of(figure_with("\U000d0001\U000d0002"))
    assert len(caught) == 1


def test_columns_line_up_under_wide_characters():
    assert columns([["李明", "1"], ["Ann", "22"]], "<>") == "  李明   1\n  Ann   22"
