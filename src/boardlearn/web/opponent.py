"""The player behind the page, at each strength that the page may ask for."""

import hashlib
import secrets
import shlex
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from boardlearn.arena import roster
from boardlearn.play.perfect import PerfectPlayer
from boardlearn.play.players import CompiledPlayer, name_of, suited_to
from boardlearn.search.agents import Search
from boardlearn.search.clock import StoppedError, stop_when, time_limit
from boardlearn.search.engine import Engine, TimedEngine
from boardlearn.search.mcts import MCTS
from boardlearn.search.minimax import Greedy, Minimax
from boardlearn.search.solver import Solver, TooLargeError, Unknown, Verdict
from boardlearn.storage.weights import pretrained
from boardlearn.user_code import game_for
from boardlearn.value.catalogue import Offered, is_built_in
from boardlearn.value.models import Regressor
from boardlearn_envs import GameLike, Position
from boardlearn_envs.core.player import Player

DEFAULT_SEARCH, DEFAULT_DICE_SEARCH = "50ms", "2"
SEARCHES: dict[Search, str] = {
    Greedy(): "Easiest",
    Minimax(2): "Easy",
    Minimax(4): "Medium",
    Minimax(6): "Hard",
    TimedEngine(50): "Harder",
    TimedEngine(500): "Hardest",
}
DICE_SEARCHES: dict[Search, str] = {Greedy(): "Easier", Minimax(2): "Harder"}
PLAYOUTS: dict[Search, str] = {MCTS(100): "Easy", MCTS(1000): "Medium", MCTS(10_000): "Hard"}
# A person is waiting for every search, so none may take more than some seconds.
LONGEST = Minimax(8), TimedEngine(2000), Engine(10_000_000), MCTS(100_000)
SOLVER_BOARDS = 3_000_000  # enough for every ending of checkers with two pieces against two
SOLVER_SECONDS, PYTHON_SOLVER_SECONDS = 30, 1  # Rules in Python would hold up the moves.


class Opponent:
    def __init__(self, who: str | None, *, game: GameLike | None = None, features: Offered = None) -> None:
        """With no player named, it is `pretrained`, or else `mcts`, which needs only the rules."""
        self.game = roster.game_of([who or ""], features) if game is None else game_for(game)
        self.advice = ""
        if who is None and not pretrained(self.game):
            who, self.advice = "mcts", _how_to_train(game if isinstance(game, str) else self.game.name)
        who = "pretrained" if who is None else who
        search = DEFAULT_DICE_SEARCH if self.game.dice else DEFAULT_SEARCH
        self._player = roster.player(who, game=self.game, features=features, search=search)
        self.name, self.strength, self.explains = name_of(self._player), "", False
        self._searches: dict[str, Search] = {}
        self.strengths: dict[str, str] = {}
        """What follows the @ in the player's name, with its words in the menu."""
        if isinstance(self._player, CompiledPlayer) and self._player.search.effort:
            named = _bounded(self._player)
            self.name, self.strength = self.name.rpartition("@")[0], str(named)
            self.explains = self._player.value is not None
            menu = PLAYOUTS if not self.explains else DICE_SEARCHES if self.game.dice else SEARCHES
            menu = {suited_to(search, self._player.value): word for search, word in menu.items()}
            self._searches = {str(s): s for s in (*menu, named)}
            self.strengths = {text: _label(s, menu.get(s, "As named")) for text, s in self._searches.items()}
        self.identity = _content_of(self._player) or self.name
        """It changes when the weights do, whatever their file is called."""
        self.title = f"{self.game.name} against {self.name}"
        self.server = f"{self.title} {self.identity} {self.game.probe.digest} {' '.join(self.strengths)}"
        """It changes with the game, the player or its strengths, so an open page notices a new server."""
        self._solver = None if self.game.dice else Solver(self.game, SOLVER_BOARDS)
        if isinstance(self._player, PerfectPlayer):
            self._solver = self._player.solver

    def at(self, strength: str) -> Player:
        """A player for one request, so that tabs share no memory and games vary."""
        if strength not in (self.strengths or [""]):
            offered = ", ".join(self.strengths) or "none"
            raise ValueError(f"{strength[:20]!r} is no strength of {self.name}. It has {offered}.")
        if not isinstance(self._player, CompiledPlayer):
            return self._player
        name = f"{self.name}@{strength}" if strength else self.name
        search = self._searches.get(strength, self._player.search)
        return replace(self._player, name=name, search=search, seed=secrets.randbits(32))

    def quickest_of_each_kind(self) -> list[str]:
        """Strengths that together use all the code that any will need."""
        by_effort = sorted(self._searches.values(), key=lambda search: -search.effort)
        return list({search.unit: str(search) for search in by_effort}.values()) or [""]

    def solved(self, position: Position, is_stale: Callable[[], bool]) -> list[tuple[int, Verdict | Unknown]]:
        """Each move's code and exact result, the best first. Empty if the solver gives up."""
        if not self._solver or position.outcome() is not None:
            return []
        try:
            with (
                time_limit(SOLVER_SECONDS if self.game.compiled else PYTHON_SOLVER_SECONDS),
                stop_when(is_stale),
            ):
                return self._solver.ranked_moves(position.recent)
        except (StoppedError, TooLargeError):
            return []


def _how_to_train(game: str) -> str:
    return (
        "This game has no pretrained player, so you play mcts, which knows only the rules. To train one:\n"
        f"  boardlearn train {shlex.quote(game)} --out runs/mine\n"
        f"  boardlearn play runs/mine --game {shlex.quote(game)}"
    )


def _content_of(player: Player) -> str:
    """A hash of its Ṽ, if it has one. A user's code counts by what it computes."""
    if not (isinstance(player, CompiledPlayer) and (value := player.value)):
        return ""
    parts = [] if isinstance(value.model, Regressor) else [value.weights]
    if not (parts and is_built_in(value.features)):
        parts.append(value.of_rows(value.features.rows(value.game.probe.boards)))
    return hashlib.sha256(np.concatenate(parts, dtype=np.float32).tobytes()).hexdigest()[:16]


def _label(search: Search, word: str) -> str:
    unit = f" {search.unit}" if str(search).isdecimal() else ""
    return f"{word}: {search}{' ply' if search == Minimax(1) else unit}"


def _bounded(player: CompiledPlayer) -> Search:
    for limit in (Minimax(2), *LONGEST) if player.game.dice else LONGEST:
        if player.search.unit == limit.unit and player.search.effort > limit.effort:
            raise ValueError(f"{player.name} would keep the page waiting. The most is @{limit}.")
    return player.search
