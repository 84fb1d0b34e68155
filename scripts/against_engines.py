"""Trains each game with no option but its time, and plays it against a hand-tuned engine in equal CPU time.

The engines are Debian's fairy-stockfish, grhino and gnugo. They only judge, and never teach.
Each opening is a few random moves, and is played from both sides.
"""

import ast
import math
import random
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from running import run

import boardlearn as bl

HERE = Path(__file__).parent
GAMES = {  # where each is written, and the plies of its openings
    "Breakthrough": ("class_games.py", 4),
    "Othello": ("class_games.py", 6),
    "Go": ("larger_games.py", 2),
    "Gomoku": ("larger_games.py", 3),
    "ConnectFour": ("class_games.py", 4),
}
RELEASE_MS = 5
RELEASE_PLAYER = """
import ast, sys, boardlearn as bl
player = bl.player(sys.argv[1], game=sys.argv[2])
for line in sys.stdin:
    position = player.game.position()
    for move in ast.literal_eval(line):
        position = position.play(move)
    print(player.choose(position).value, flush=True)
"""


class Engine:
    """A program whose `reply(moves)` is its move after those."""

    def __init__(self, *command):
        pipe = subprocess.PIPE
        self.process = psutil.Popen([*map(str, command)], stdin=pipe, stdout=pipe, text=True)

    def ask(self, question, answer_begins=""):
        print(question, file=self.process.stdin, flush=True)
        return next(line for line in self.process.stdout if line.startswith((answer_begins, "?"))).split()

    def seconds(self):
        return sum(self.process.cpu_times()[:2])


class FairyStockfish(Engine):
    name = "Fairy-Stockfish, 10,000 nodes"

    def __init__(self):
        super().__init__("/usr/games/fairy-stockfish")
        self.ask("uci\nsetoption name UCI_Variant value breakthrough\nisready", "readyok")

    def reply(self, moves):
        squares = {(row, column): f"{'abcdefgh'[column]}{row + 1}" for row in range(8) for column in range(8)}
        played = " ".join(squares[move[:2]] + squares[move[2:]] for move in moves)
        best = self.ask(f"position startpos moves {played}\ngo nodes 10000", "bestmove")[1]
        cells = {square: cell for cell, square in squares.items()}
        return cells[best[:2]] + cells[best[2:4]]


class Gtp(Engine):
    """It speaks the Go Text Protocol. Our moves are cells' numbers, and the one after the last is a pass."""

    def __init__(self, name, side, command, *, hears_passes):
        super().__init__(*command.split())
        self.name, self.hears_passes, self.known = name, hears_passes, []
        self.words = [f"{'abcdefgh'[cell % side]}{cell // side + 1}" for cell in range(side * side)] + [
            "pass"
        ]

    def reply(self, moves):
        if moves[: len(self.known)] != self.known:
            self.known = []
            self.ask("clear_board", "=")
        for ply in range(len(self.known), len(moves)):
            word = self.words[moves[ply]]
            if self.hears_passes or word != "pass":
                assert self.ask(f"play {'bw'[ply % 2]} {word}", "=") == ["="], (self.name, moves)
        self.known = list(moves)
        return self.words.index(self.ask(f"reg_genmove {'bw'[len(moves) % 2]}", "=")[1].lower())


def grhino(level):
    return Gtp(f"GRhino, level {level}", 8, f"/usr/games/gtp-rhino -b 0 -r 0 -l {level}", hears_passes=False)


def gnugo(level):
    rules = "--boardsize 7 --komi 8.5 --chinese-rules --capture-all-dead --never-resign --seed 1"
    return Gtp(
        f"GNU Go, level {level}", 7, f"/usr/games/gnugo --mode gtp --level {level} {rules}", hears_passes=True
    )


class Release(Engine):
    """Another installation of boardlearn, which learns for as long."""

    def __init__(self, python, game, seconds, seed, folder):
        options = ["--seconds", str(seconds), "--seed", str(seed), "--no-monitor", "--out", folder]
        subprocess.run(
            [python, "-I", "-m", "boardlearn", "train", game, *options], check=True, capture_output=True
        )
        version = subprocess.check_output([python, "-I", "-m", "boardlearn", "--version"], text=True)
        super().__init__(python, "-I", "-c", RELEASE_PLAYER, f"{folder}@{RELEASE_MS}ms", game)
        self.name = f"boardlearn {version.split()[-1]}"
        self.reply([])  # so that it has compiled before it is timed

    def reply(self, moves):
        return ast.literal_eval("".join(self.ask(moves)))


# GRhino's level 5 takes seconds for a move, so a match would take hours.
ENGINES = {"Breakthrough": FairyStockfish, "Othello": lambda: grhino(3), "Go": lambda: gnugo(1)}


def play(player, engine, pairs, opening, seed):
    """Our score in each pair of games, and the milliseconds that we and the engine took for a move."""
    player.choose(player.game.position())
    scores, seconds, choices = [0.0] * pairs, [0.0, -engine.seconds()], [0, 0]
    for game in range(2 * pairs):
        rng, position, played = random.Random(f"{seed} {game // 2}"), player.game.position(), []
        while position.outcome() is None:
            moves = [move.value for move in position.legal_moves()]
            if len(played) < opening or len(moves) == 1:
                played.append(rng.choice(moves))
            elif (len(played) + game) % 2:
                played.append(engine.reply(played))
                choices[1] += 1
            else:
                began = time.process_time()
                played.append(player.choose(position).value)
                seconds[0], choices[0] = seconds[0] + time.process_time() - began, choices[0] + 1
            position = position.play(played[-1])
        scores[game // 2] += (1 + position.unwrapped.result() * (-1) ** game) / 4
    seconds[1] += engine.seconds()
    return scores, [1000 * spent / count for spent, count in zip(seconds, choices, strict=True)]


def report(name, value, engine, games, seed, ms=None):
    """Without `ms`, a few first games tell how long the engine takes."""
    opening = GAMES[name][1]
    ms = ms or max(
        round(play(bl.player(value, search="5ms"), engine, min(games // 2, 3), opening, -1)[1][1]), 1
    )
    scores, times = play(bl.player(value, search=f"{ms}ms", seed=seed), engine, games // 2, opening, seed)
    engine.process.kill()
    engine.process.communicate()
    mean = sum(scores) / len(scores)
    spread = 1.96 * math.sqrt(sum((score - mean) ** 2 for score in scores)) / len(scores)
    print(
        f"| {name} | {engine.name} | {times[0]:.1f} and {times[1]:.1f} | {mean:.2f} ± {spread:.2f} |",
        flush=True,
    )


def main(
    *names: str, seconds: float = 60, games: int = 100, seed: int = 0, release: Path | None = None
) -> None:
    """Prints a row of a table for each match: the game, the opponent, each side's ms a move, and our score.

    Parameters
    ----------
    names
        Any of Breakthrough, Othello, Go, Gomoku and ConnectFour. By default, all that have an opponent.
    release
        The Python of an environment with another version of boardlearn, to play against too.
    """
    for name in names or (GAMES if release else ENGINES):
        game = f"{HERE / GAMES[name][0]}:{name}"
        value = bl.train(game, seconds=seconds, seed=seed, monitor=False).value
        if name in ENGINES:
            report(name, value, ENGINES[name](), games, seed)
        if release:
            with tempfile.TemporaryDirectory() as folder:
                report(name, value, Release(release, game, seconds, seed, folder), games, seed, RELEASE_MS)


if __name__ == "__main__":
    run(main)
