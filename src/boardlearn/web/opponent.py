"""The player behind the page, at each strength that the page may ask for."""

import secrets
from dataclasses import replace

from boardlearn.arena import roster
from boardlearn.play.perfect import PerfectPlayer
from boardlearn.play.players import CompiledPlayer, Search, name_of
from boardlearn.search.clock import StoppedError, time_limit
from boardlearn.search.solver import Solver, TooLargeError, Unknown, Verdict
from boardlearn.user_code import game_for
from boardlearn.value.catalogue import Offered
from boardlearn_envs import Game, Position
from boardlearn_envs.player import Player

DEFAULT_SEARCH, DEFAULT_DICE_SEARCH = "50ms", "2"
SEARCHES = {
    Search.parse("greedy"): "Easiest",
    Search.parse("2"): "Easy",
    Search.parse("4"): "Medium",
    Search.parse("6"): "Hard",
    Search.parse(DEFAULT_SEARCH): "Harder",
    Search.parse("500ms"): "Hardest",
}
DICE_SEARCHES = {Search.parse("greedy"): "Easier", Search.parse(DEFAULT_DICE_SEARCH): "Harder"}
PLAYOUTS = {
    Search("playouts", 100): "Easy",
    Search("playouts", 1000): "Medium",
    Search("playouts", 10_000): "Hard",
}
# A person is waiting for every search, so none may take more than some seconds.
LONGEST = [*map(Search.parse, ("8", "2000ms", "10000000nodes")), Search("playouts", 100_000)]
SOLVER_BOARDS, SOLVER_SECONDS = 500_000, 1.0


class Opponent:
    def __init__(self, who: str, *, game: Game | str | None = None, features: Offered = None) -> None:
        self.game = roster.game_of([who], features) if game is None else game_for(game)
        search = DEFAULT_DICE_SEARCH if self.game.dice else DEFAULT_SEARCH
        self._player = roster.player(who, game=self.game, features=features, search=search)
        self.name, self.strength, self.explains = name_of(self._player), "", False
        self._searches: dict[str, Search] = {}
        self.strengths: dict[str, str] = {}
        """What follows the @ in the player's name, with its words in the menu."""
        if isinstance(self._player, CompiledPlayer) and self._player.search.strategy != "random":
            named = _bounded(self._player)
            self.name, self.strength = self.name.rpartition("@")[0], str(named)
            self.explains = self._player.value is not None
            menu = DICE_SEARCHES if self.game.dice else SEARCHES if self.explains else PLAYOUTS
            menu = {search.suited_to(self._player.value): word for search, word in menu.items()}
            self._searches = {str(s): s for s in (*menu, named)}
            self.strengths = {text: _label(s, menu.get(s, "As named")) for text, s in self._searches.items()}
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
        return list({search.strategy: str(search) for search in by_effort}.values()) or [""]

    def solved(self, position: Position) -> list[tuple[int, Verdict | Unknown]]:
        """Each move's code and exact result, the best first. Empty unless the solver answers quickly."""
        if not self._solver or position.outcome() is not None:
            return []
        try:
            with time_limit(SOLVER_SECONDS):
                return self._solver.ranked_moves(position.line)
        except (StoppedError, TooLargeError):
            return []


def _label(search: Search, word: str) -> str:
    unit = f" {search.strategy}" if search.strategy in ("plies", "playouts") else ""
    return f"{word}: {search}{' ply' if search == Search('plies', 1) else unit}"


def _bounded(player: CompiledPlayer) -> Search:
    for limit in DICE_SEARCHES if player.game.dice else LONGEST:
        if player.search.strategy == limit.strategy and player.search.effort > limit.effort:
            raise ValueError(f"{player.name} would keep the page waiting. The most is @{limit}.")
    return player.search
