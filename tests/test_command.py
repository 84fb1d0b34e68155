"""What every command shares."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evaluate", "material", "[red]random"], "boardlearn evaluate did not expect '[red]random'."),
        (["explain", "pretrained", "a", "b"], "see boardlearn explain --help"),
        (["train", "--eta"], "--eta requires an argument"),
        (["evaluate", "material", "--games", "many"], "many"),
        (["trian"], "train"),
    ],
)
def test_a_misused_command_says_why_in_one_line(cli, arguments, cause):
    status, out, err = cli.run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("Error: ")
    assert cause in err


def test_a_file_that_a_users_code_leaves_open_is_written_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(
        "class Noting:\n"
        "    notes = open('notes.txt', 'wb', buffering=1 << 20)\n"
        "    def choose(self, position):\n"
        "        self.notes.write(b'moved')\n"
        "        return position.legal_moves()[0]\n"
        "player = Noting()\n"
    )
    arguments = ["evaluate", "mine.py:player", "--against", "random", "--game", "tictactoe", "--games", "2"]
    subprocess.run([sys.executable, "-m", "boardlearn", *arguments], check=True, capture_output=True)
    assert Path("notes.txt").read_text().startswith("moved")


def test_the_package_knows_its_version(cli):
    assert cli.output("--version").strip() == bl.__version__ == metadata.version("boardlearn")


def test_a_fit_that_stops_short_is_advised_only_what_the_command_has(cli):
    rows = [f"{x},{x**2},{x**3},{x**4},{x**5},{x**6},{np.sin(x)}" for x in np.linspace(1, 9.3, 12)]
    Path("t.csv").write_text("\n".join(["a,b,c,d,e,f,y", *rows]))
    done = cli.run("fit", "t.csv", "--learner", "lms")
    assert done.err.splitlines() == [
        "Warning: --learner lms has not converged, so this fit may not be the best. "
        "--learner normal finds it directly."
    ]
