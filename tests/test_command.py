"""What every command shares."""

import subprocess
import sys
from pathlib import Path

import pytest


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
