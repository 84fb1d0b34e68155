import re
from pathlib import Path

import numpy as np

import boardlearn as bl
from boardlearn_envs import checkers
from support import ROOT, random_positions


def test_the_books_features_typed_as_printed_are_the_built_in_six(tmp_path):
    tutorial = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    source = re.search(r'title="book.py"\n(.*?)^```$', tutorial, re.MULTILINE | re.DOTALL)[1]
    Path(tmp_path, "book.py").write_text(source, encoding="utf-8")
    states = np.array([position.state for position in random_positions(checkers, 40)])
    book = bl.features_for(checkers, f"{tmp_path}/book.py:features")
    typed = book.rows(states)
    assert book.obstacle is None
    assert typed.any(axis=0).all()
    assert np.array_equal(typed, bl.features_for(checkers, "six").rows(states))
