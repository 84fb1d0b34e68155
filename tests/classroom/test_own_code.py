"""Each entrant plays its own code, however it imports it."""

import importlib
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import FunctionType

import cloudpickle
import pytest

from boardlearn.user_code import load_object

HERE = "import importlib, sys\nfrom pathlib import Path\nhere = Path(__file__).parent\n"
SCORE = "def who():\n    return 'OWNER'\n"
# What an entry does to get `who`, and its neighbours.
WAYS = {
    "module": ("from score import who", {"score.py": SCORE}),
    "namespace package": ("from utils import score; who = score.who", {"utils/score.py": SCORE}),
    "dotted": ("import utils.deep.score; who = utils.deep.score.who", {"utils/deep/score.py": SCORE}),
    "relative": (
        "from utils import who",
        {"utils/__init__.py": "from .score import *", "utils/score.py": SCORE},
    ),
    "a neighbour's own late import": (
        "from utils.late import who",
        {
            "utils/late.py": "def who():\n    from . import score\n    return score.who()",
            "utils/score.py": SCORE,
        },
    ),
    "circle": (
        "from utils.a import who",
        {"utils/a.py": f"from . import b\n{SCORE}", "utils/b.py": "from . import a"},
    ),
    "import_module": ("who = importlib.import_module('.score', 'utils').who", {"utils/score.py": SCORE}),
    "insert": ("sys.path.insert(0, str(here / 'lib')); from score import who", {"lib/score.py": SCORE}),
    "append": ("sys.path.append(str(here / 'lib')); from score import who", {"lib/score.py": SCORE}),
    "assign": ("sys.path = [str(here / '..')] + sys.path; from score import who", {"../score.py": SCORE}),
    "a library's name": ("from pickle import who", {"pickle.py": SCORE}),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current folder is on the path, as under `python -m`, and nothing imported from it stays."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in "score", "utils", "counted":
        sys.modules.pop(name, None)


def hand_in(owner, entry, neighbours):
    for name, text in {"entry.py": HERE + entry, **neighbours}.items():
        path = Path(owner, "code", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("OWNER", owner))
    return load_object(f"{owner}/code/entry.py:answer", FunctionType)


def callers_modules():
    for name in "score", "utils":
        Path(f"{name}.py").write_text(SCORE)
    importlib.invalidate_caches()
    return [importlib.import_module(name) for name in ("score", "utils")]


@pytest.mark.parametrize("caller_has_them", [False, True])
@pytest.mark.parametrize(
    "when", ["{}\ndef answer():\n    return who()", "def answer():\n    {}\n    return who()"]
)
@pytest.mark.parametrize("way", WAYS)
def test_each_entrant_has_its_own_neighbours(way, when, caller_has_them):
    statement, neighbours = WAYS[way]
    theirs, path = callers_modules() if caller_has_them else [None, None], list(sys.path)
    answers = [hand_in(owner, when.format(statement), neighbours) for owner in "ab"]
    assert [answer() for answer in answers * 2] == list("abab")
    assert [sys.modules.get("score"), sys.modules.get("utils")] == theirs
    assert (sys.path, sys.modules["pickle"]) == (path, pickle)


def test_entrants_import_at_once_in_threads():
    entry = "def answer():\n    import utils.score\n    return utils.score.who()"
    slow = {"utils/score.py": f"import time\ntime.sleep(0.01)\n{SCORE}"}
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda owner: hand_in(owner, entry, slow), "abcdef"))
        assert "".join(pool.map(lambda answer: answer(), answers * 3)) == "abcdef" * 3


def test_a_file_may_wait_for_a_thread_that_imports():
    entry = (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "def late():\n    import score\n    return score.who()\n"
        "found = ThreadPoolExecutor().submit(late).result(timeout=60)\n"
        "def answer():\n    return found"
    )
    assert hand_in("a", entry, {"score.py": SCORE})() == "a"


def test_a_file_may_load_another_entrant():
    hand_in("a", "def answer():\n    import score\n    return score.who()", {"score.py": SCORE})
    entry = (
        "import score\nfrom boardlearn.user_code import load_object\n"
        "other = load_object('a/code/entry.py:answer', object)()\n"
        "def answer():\n    return other + score.who()"
    )
    assert hand_in("b", entry, {"score.py": SCORE})() == "ab"


def test_what_looks_in_sys_modules_finds_the_neighbour_while_the_file_runs():
    model = (
        "from __future__ import annotations\nfrom dataclasses import dataclass\n"
        "@dataclass\nclass Model:\n    owner: str = 'OWNER'\n"
    )
    entry = "import pickle\nmodel = pickle.loads(b'cscore\\nModel\\n)R.')\ndef answer(): return model.owner"
    callers_modules()
    assert [hand_in(owner, entry, {"score.py": model})() for owner in "ab"] == ["a", "b"]


def test_a_module_that_is_made_by_hand_is_the_entrants_own():
    entry = (
        "import importlib.util\n"
        "spec = importlib.util.spec_from_file_location('score', here / 'lib/other.py')\n"
        "sys.modules['score'] = module = importlib.util.module_from_spec(spec)\n"
        "spec.loader.exec_module(module)\n"
        "def answer():\n    import score\n    return score.who()"
    )
    answers = [hand_in(owner, entry, {"lib/other.py": SCORE}) for owner in "ab"]
    assert [answer() for answer in answers] == ["a", "b"]


@pytest.mark.parametrize("added_by", ["the program", "the entrant"])
def test_a_library_in_the_entrants_folder_is_loaded_once_and_sees_no_neighbour(added_by, monkeypatch):
    library = Path("a/code/.venv/lib/site-packages").resolve()
    library.mkdir(parents=True)
    (library / "counted.py").write_text("import pickle")
    entry = "import pickle, counted\ndef answer():\n    return counted"
    if added_by == "the program":
        monkeypatch.syspath_prepend(library)
    else:
        entry = f"sys.path.append({str(library)!r})\n{entry}"
    first, second = (hand_in(owner, entry, {"pickle.py": ""})() for owner in "ab")
    assert first is second is sys.modules["counted"]
    assert first.pickle is pickle


def test_a_mere_folder_or_the_file_itself_hides_no_library():
    Path("json").mkdir()
    Path("pickle.py").write_text("import json, pickle\ndef answer():\n    return json, pickle")
    assert load_object("pickle.py:answer", FunctionType)() == (sys.modules["json"], pickle)


def test_a_neighbour_that_was_imported_late_is_read_again_when_edited():
    entry = "def answer():\n    from utils import score\n    return score.who()"
    assert hand_in("a", entry, {"utils/score.py": SCORE})() == "a"
    assert hand_in("a", entry, {"utils/score.py": SCORE.replace("OWNER", "z")})() == "z"


def test_neighbours_travel_by_value_even_if_the_caller_has_their_names():
    entry = (
        "import utils.score\nfrom importlib import import_module\n"
        "def answer():\n    return utils.score.who(), sys, importlib, import_module('pickle')"
    )
    callers_modules()
    packed = cloudpickle.dumps(hand_in("a", entry, {"utils/score.py": SCORE}))
    Path("a").rename("gone")
    assert pickle.loads(packed)() == ("a", sys, importlib, pickle)
