"""Games that were written for alpha-zero-general, aima-python and easyAI. None of those is imported."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from boardlearn_envs.objects.referee import ClassReferee


def _sign(number: Any) -> int:
    return int(number > 0) - int(number < 0)


class EasyAIReferee(ClassReferee):
    """An easyAI game is its own state. Its `make_move` leaves it to the library to switch the players."""

    library: ClassVar = "easyAI"
    methods: ClassVar = {"possible_moves": "", "make_move": "move", "is_over": ""}
    lists, plays, ends = methods
    side_attribute: ClassVar = "current_player"

    @cached_property
    def _reads_nmove(self) -> bool:
        """Whether the user's methods read the move counter, `nmove`.

        If they do not, it is not kept, so that boards which differ only in that count are one position.
        """
        own = (vars(cls) for cls in self.rules.__mro__ if "switch_player" not in vars(cls))
        methods = (method for members in own for method in members.values() if inspect.isfunction(method))
        return any("nmove" in method.__code__.co_names for method in methods)

    def construct(self) -> Any:
        wants_players = "players" in inspect.signature(self.rules).parameters
        players = [SimpleNamespace(name=name) for name in ("1", "2")]
        return self.rules(players=players) if wants_players else self.rules()

    def taken(self, state: Any) -> Any:
        item = super().taken(state)
        if self._reads_nmove:  # the library's own loop counts the moves from 1
            item.nmove = getattr(item, "nmove", 1)
        return item

    def play(self, item: Any, move: Any) -> None:
        self.call(item, "make_move", move)
        self.turn(item)
        if self._reads_nmove:
            item.nmove += 1

    def turn(self, item: Any) -> None:
        self.call(item, "switch_player")

    def side(self, item: Any) -> Any:
        player = getattr(item, "current_player", None) or getattr(item, "nplayer", None)  # before version 2
        if player not in (1, 2):
            raise self.user_error("__init__", f"must set self.current_player to 1 or 2, not {player!r}")
        return player - 1

    def result(self, item: Any) -> Any:
        if not self.call(item, "is_over"):
            return None
        for method, worth in ("scoring", _sign), ("lose", lambda lost: -bool(lost)), ("win", bool):
            if hasattr(item, method) and (points := int(worth(self.call(item, method)))):
                return -points if self.side(item) else points
        if not any(hasattr(item, method) for method in ("scoring", "lose", "win")):
            raise self.user_error("is_over", "ends the game, but no scoring(), lose() or win() says who won")
        return 0


class _StatelessReferee(ClassReferee):
    """The user's object holds only the rules, and its methods take a state."""

    prefix: ClassVar = ""

    def new(self) -> Any:
        if not hasattr(self, "game"):
            self.game = self.given_object()
        return self.taken(self.first_state())

    def first_state(self) -> Any:
        raise NotImplementedError


@dataclass
class _Board:
    board: Any
    player: int


class AlphaZeroReferee(_StatelessReferee):
    """In alpha-zero-general, an action is chosen on the canonical board, and made on the real one."""

    library: ClassVar = "alpha-zero-general"
    methods: ClassVar = {"getValidMoves": "board, player", "getNextState": "board, player, action"}
    methods |= {"getGameEnded": "board, player", "getInitBoard": ""}
    lists, plays, ends, _ = methods
    side_attribute: ClassVar = "player"

    def first_state(self) -> Any:
        return self.call(self.game, "getInitBoard"), 1

    def taken(self, state: Any) -> Any:
        if not (isinstance(state, tuple) and len(state) == 2 and state[1] in (1, -1)):
            raise ValueError(f"A position of {self.name} is (board, player), where player is 1 or −1.")
        return self.copy(_Board(state[0], int(state[1])))

    def unwrapped(self, item: Any) -> Any:
        return item.board, item.player

    def _canonical(self, item: Any) -> tuple[Any, int]:
        if hasattr(self.game, "getCanonicalForm"):
            board = self.call(self.game, "getCanonicalForm", item.board, item.player)
            if board is not None:
                return board, 1
        return item.board, item.player

    def listed(self, item: Any) -> Any:
        return np.flatnonzero(self.call(self.game, "getValidMoves", *self._canonical(item))).tolist()

    def all_moves(self) -> Any:
        return range(self.call(self.game, "getActionSize")) if hasattr(self.game, "getActionSize") else ()

    def play(self, item: Any, move: Any) -> None:
        item.board, player = self.call(self.game, "getNextState", item.board, item.player, move)
        item.player = int(player)

    def turn(self, item: Any) -> None:
        item.player = -item.player

    def side(self, item: Any) -> Any:
        return int(item.player < 0)

    def result(self, item: Any) -> Any:
        """The points of side 0, or None while play goes on.

        Some of the library's own games ignore `player`, so they are asked about the canonical board instead.
        """
        ended = self.call(self.game, "getGameEnded", item.board, item.player)
        if ended and ended == self.call(self.game, "getGameEnded", item.board, -item.player):
            ended = self.call(self.game, "getGameEnded", *self._canonical(item))
        return round(float(ended)) * item.player if ended else None


@dataclass
class _State:
    state: Any
    is_rolled: bool = False


class AimaReferee(_StatelessReferee):
    """For aima-python's `Game`, and its `StochasticGame`, in which a roll comes before each move."""

    library: ClassVar = "aima-python"
    methods: ClassVar = {"actions": "state", "result": "state, move", "terminal_test": "state"}
    methods |= {"utility": "state, player", "to_move": "state"}
    lists, plays, ends, *_ = methods
    dice_methods: ClassVar = {"chances": "state", "outcome": "state, chance", "probability": "chance"}

    def first_state(self) -> Any:
        if not hasattr(self.game, "initial"):
            raise self.user_error("__init__", "must set self.initial to the first state")
        self._players = [self.call(self.game, "to_move", self.game.initial)]
        return self.game.initial

    def taken(self, state: Any) -> Any:
        return self.copy(_State(state, is_rolled=getattr(state, "chance", None) is not None))

    def unwrapped(self, item: Any) -> Any:
        return item.state

    def listed(self, item: Any) -> Any:
        return self.call(self.game, "actions", item.state)

    def play(self, item: Any, move: Any) -> None:
        item.state, item.is_rolled = self.call(self.game, "result", item.state, move), False

    def given_chances(self, item: Any) -> Any:
        outcomes = () if item.is_rolled else self.call(self.game, "chances", item.state)
        return [(outcome, self.call(self.game, "probability", outcome)) for outcome in outcomes]

    def roll(self, item: Any, outcome: Any) -> None:
        item.state, item.is_rolled = self.call(self.game, "outcome", item.state, outcome), True

    def turn(self, item: Any) -> None:
        """Gives the move to the other player, whose name is found by making a move on a copy.

        This relies on the library's states being named tuples.
        """
        moved = self.copy(item)
        self.play(moved, next(iter(self.listed(moved))))
        item.state = item.state._replace(to_move=self.call(self.game, "to_move", moved.state))

    def side(self, item: Any) -> Any:
        return int(self.call(self.game, "to_move", item.state) != self._players[0])

    def result(self, item: Any) -> Any:
        if not self.call(self.game, "terminal_test", item.state):
            return None
        utility = self.call(self.game, "utility", item.state, self._players[0])
        return utility if abs(utility) <= self.most_points and utility == int(utility) else _sign(utility)


REFEREES = EasyAIReferee, AlphaZeroReferee, AimaReferee
