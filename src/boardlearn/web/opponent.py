"""The player behind the page, at each strength that the page may ask for."""

import secrets
from dataclasses import replace

from boardlearn.analysis.explanation import explain
from boardlearn.arena import roster
from boardlearn.play.players import CompiledPlayer, Search, name_of
from boardlearn.value.catalogue import Offered
from boardlearn.web.views import check_playable
from boardlearn_envs import Game
from boardlearn_envs.player import Player

DEFAULT_SEARCH = "50ms"
SEARCHES = [Search.parse(text) for text in ("greedy", "2", "4", "6", DEFAULT_SEARCH, "500ms")]
PLAYOUTS = [Search("playouts", count) for count in (100, 1000, 10_000)]
# Nothing can stop a search once it has begun, so none may take more than some seconds.
LONGEST = [*map(Search.parse, ("8", "2000ms", "10000000nodes")), Search("playouts", 100_000)]


class Opponent:
    def __init__(self, who: str, *, game: Game | str | None = None, features: Offered = None) -> None:
        self._player = roster.player(who, game=game, features=features, search=DEFAULT_SEARCH)
        self.game = roster.game_of([self._player])
        check_playable(self.game)
        self.name, self.strength, self.explains = name_of(self._player), "", False
        self.strengths: dict[str, Search] = {}
        if isinstance(self._player, CompiledPlayer) and self._player.search.strategy != "random":
            search = _bounded(self._player)
            self.name, self.strength = self.name.rpartition("@")[0], str(search)
            self.explains = self._player.value is not None
            self.strengths = {str(s): s for s in (*(SEARCHES if self.explains else PLAYOUTS), search)}
        self._compile()

    def at(self, strength: str) -> Player:
        """A player for one request, so that tabs share no memory and games vary."""
        if strength not in (self.strengths or [""]):
            offered = ", ".join(self.strengths) or "none"
            raise ValueError(f"{strength[:20]!r} is no strength of {self.name}. It has {offered}.")
        if not isinstance(self._player, CompiledPlayer):
            return self._player
        name = f"{self.name}@{strength}" if strength else self.name
        search = self.strengths.get(strength, self._player.search)
        return replace(self._player, name=name, search=search, seed=secrets.randbits(32))

    def _compile(self) -> None:
        """Tries each kind of search at its quickest, so that no move waits for the compiler."""
        by_effort = sorted(self.strengths.values(), key=lambda search: -search.effort)
        for strength in {search.strategy: str(search) for search in by_effort}.values() or [""]:
            self.at(strength).choose(self.game.position())
            if self.explains:
                explain(self.at(strength))


def _bounded(player: CompiledPlayer) -> Search:
    for limit in LONGEST:
        if player.search.strategy == limit.strategy and player.search.effort > limit.effort:
            raise ValueError(f"{player.name} would keep the page waiting. The most is @{limit}.")
    return player.search
