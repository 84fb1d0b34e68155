import ast
import os
import subprocess
import sys

import pytest

import boardlearn as bl
from support import ROOT

# A part may import only those on earlier lines.
LAYERS = [
    {"files", "compiling", "schedule", "user_code", "learners"},
    {"archive", "tables", "features"},
    {"concept", "regression", "value", "traces"},
    {"weights", "critics", "performance", "recording"},
    {"generators", "pdn"},
    {"arena"},
    {"training", "explanation"},
    {"web"},
    {"cli"},
    {"__init__", "__main__"},
]


def imported(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return {node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module}


def test_imports_point_one_way():
    level = {part: number for number, parts in enumerate(LAYERS) for part in parts}
    for path in (ROOT / "src/boardlearn").rglob("*.py"):
        part = path.relative_to(ROOT / "src/boardlearn").parts[0].removesuffix(".py")
        others = {name.split(".")[1] for name in imported(path) if name.startswith("boardlearn.")} - {part}
        assert [other for other in others if level[other] >= level[part]] == [], path


def test_the_games_import_nothing_from_the_learner():
    names = {name for path in (ROOT / "envs").rglob("*.py") for name in imported(path)}
    assert "boardlearn" not in {name.split(".")[0] for name in names}


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("from boardlearn import LMS, GradientDescent, NormalEquation", ("boardlearn_envs", "sklearn")),
        ("import boardlearn.concept", ("boardlearn_envs", "numba")),
        ("import boardlearn.cli.train, boardlearn.cli.evaluate", ("numpy",)),
    ],
)
def test_light_parts_stay_light(statement, unwanted):
    probe = f"import sys; {statement}; print(*[name for name in {unwanted} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == ""


def test_every_public_name_loads_and_is_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert [name for name in bl.__all__ if not getattr(bl, name) or f"`{name}" not in reference] == []


@pytest.fixture
def toy(tmp_path):
    """Runs a kernel that uses another file's constant, in a new process. Gives its result and cache hits."""
    (tmp_path / "boardlearn").mkdir()
    (tmp_path / "boardlearn/__init__.py").touch()
    (tmp_path / "boardlearn/inner.py").write_text("ANSWER = 1\n")
    (tmp_path / "boardlearn/outer.py").write_text(
        "from boardlearn.inner import ANSWER\nfrom boardlearn_envs.jit import kernel\n"
        "@kernel\ndef answer():\n    return ANSWER\n"
    )

    def run(**environment):
        probe = "from boardlearn.outer import answer; print(answer(), len(answer.stats.cache_hits))"
        command = [sys.executable, "-B", "-c", probe]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | environment, text=True).split()

    return run


def test_a_cached_kernel_notices_an_edit_in_another_file(toy, tmp_path):
    assert [toy(), toy()] == [["1", "0"], ["1", "1"]]
    (tmp_path / "boardlearn/inner.py").write_text("ANSWER = 2\n")
    assert toy() == ["2", "0"]


def test_kernels_run_where_no_cache_can_be_written(toy, tmp_path):
    blocked = tmp_path / "boardlearn/__pycache__"
    blocked.touch()  # a file stops even a superuser making the folder
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "LOCALAPPDATA"], str(blocked))
    assert toy(**nowhere) == ["1", "0"]
