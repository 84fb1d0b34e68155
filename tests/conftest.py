import json
from typing import NamedTuple

import pytest
from hypothesis import settings

from boardlearn.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Done(NamedTuple):
    status: int
    out: str
    err: str


class Command:
    """Runs `boardlearn` in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, *arguments):
        status, message = 0, ""
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status, message = (1, stop.code) if isinstance(stop.code, str) else (stop.code or 0, "")
        out, err = self.capsys.readouterr()
        return Done(status, out, err + message)

    def output(self, *arguments):
        done = self.run(*arguments)
        assert done.status == 0, done.err
        return done.out

    def report(self, *arguments):
        return json.loads(self.output(*arguments, "--json"))

    def refusal(self, *arguments):
        done = self.run(*arguments)
        assert done.status > 0, done.out
        return done.err


@pytest.fixture
def unhurried(monkeypatch):
    """A run's own matches are played in full, however busy the machine is."""
    monkeypatch.setattr("boardlearn.training.monitor.MATCH_SECONDS", float("inf"))
    monkeypatch.setattr("boardlearn.training.monitor.FINAL_SECONDS", float("inf"))


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """The command line, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Command(capsys)
