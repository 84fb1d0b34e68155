import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest

import boardlearn as bl
from support import ROOT

# A part may import only those on earlier lines.
LAYERS = [
    {"user_imports"},
    {"display", "progress", "schedule", "user_code", "learners", "tables"},
    {"value", "concept", "regression"},
    {"traces", "storage", "search"},
    {"critics", "play"},
    {"generators", "performance", "replay", "pdn"},
    {"mat"},
    {"formats"},
    {"loop", "arena"},
    {"training", "analysis"},
    {"web", "experiments"},
    {"cli"},
    {"__init__", "__main__"},
]
LAYERS_OF_THE_GAMES = [
    {"kernels", "picture"},
    {"board"},
    {"core"},
    {"games", "compiler", "adapters"},
    {"objects", "aec"},
    {"__init__"},
]
MODULES = {
    ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__"): path
    for folder in (ROOT / "src", ROOT / "envs")
    for path in folder.rglob("*.py")
}
PLUMBING = {f"boardlearn.storage.{name}" for name in ("atomic", "pictures", "spreadsheets")}  # for any part


def imported(path, for_types=True):
    """Every module that a file imports, within functions and for type checking too."""
    names, tree = set(), ast.parse(path.read_text(encoding="utf-8"))
    if not for_types:
        tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING:")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            parts = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {part if part in MODULES else node.module for part in parts}
    return names


@pytest.mark.parametrize(
    ("folder", "layers"), [("src/boardlearn", LAYERS), ("envs/boardlearn_envs", LAYERS_OF_THE_GAMES)]
)
def test_imports_point_one_way(folder, layers):
    level, package = {part: number for number, parts in enumerate(layers) for part in parts}, ROOT / folder
    for path in package.rglob("*.py"):
        part = path.relative_to(package).parts[0].removesuffix(".py")
        ours = {name for name in imported(path) - PLUMBING if name.partition(".")[0] == package.name}
        others = {(*name.split("."), "__init__")[1] for name in ours} - {part}
        others -= {"__init__"} if part == "cli" else set()  # the commands import public names lazily
        assert [other for other in others if level[other] >= level[part]] == [], path


def test_plumbing_imports_only_plumbing():
    assert {name for part in PLUMBING for name in imported(MODULES[part]) if name in MODULES} <= PLUMBING


def test_no_imports_form_a_circle():
    graph = {name: imported(path, for_types=False) & MODULES.keys() for name, path in MODULES.items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == MODULES.keys()


def test_only_one_folder_knows_numbas_insides():
    def folders_that_import(prefix):
        knowing = (
            name for name, path in MODULES.items() if any(m.startswith(prefix) for m in imported(path))
        )
        return {name.rpartition(".")[0] for name in knowing}

    assert folders_that_import("numba.") == {"boardlearn_jit"}
    assert folders_that_import("llvmlite") == {"boardlearn_jit", "boardlearn_envs.compiler"}


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = (
        wanted
        for extra, more in project["optional-dependencies"].items()
        if extra != "dev"
        for wanted in more
    )
    declared = {re.match(r"[\w-]+", wanted)[0].lower() for wanted in (*project["dependencies"], *extras)}
    packages = {name.split(".")[0] for path in MODULES.values() for name in imported(path)}
    outside = packages - {
        *sys.stdlib_module_names,
        *MODULES,
        "sklearn",
    }  # only scikit-learn calls what imports it
    sources = metadata.packages_distributions()
    assert [
        name for name in outside if not declared & {d.lower().replace("_", "-") for d in sources[name]}
    ] == []


@pytest.mark.parametrize(
    ("folder", "unwanted"),
    [
        ("envs", {"boardlearn"}),
        ("envs/boardlearn_jit", {"boardlearn_envs"}),
        ("src/boardlearn/learners", {"boardlearn_envs"}),
    ],
)
def test_lower_packages_import_no_higher_one(folder, unwanted):
    names = {name for path in (ROOT / folder).rglob("*.py") for name in imported(path)}
    assert not unwanted & {name.split(".")[0] for name in names}


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("from boardlearn import LMS, GradientDescent, NormalEquation", ("boardlearn_envs", "sklearn")),
        ("from boardlearn import LMS; LMS().fit([[0], [1]], [0, 1])", ("boardlearn_envs", "gymnasium")),
        ("from boardlearn_envs import checkers", ("boardlearn_envs.compiler", "boardlearn_envs.objects")),
        ("import boardlearn.training.run", ("boardlearn_envs.compiler.program",)),
        ("import boardlearn.concept", ("boardlearn_envs", "numba")),
        ("import boardlearn.cli.train, boardlearn.cli.matches", ("numpy",)),
    ],
)
def test_light_parts_stay_light(statement, unwanted):
    probe = f"import sys; {statement}; print(*[name for name in {unwanted} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == ""


def test_every_public_name_loads_and_is_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert [name for name in bl.__all__ if not getattr(bl, name) or f"`{name}" not in reference] == []
