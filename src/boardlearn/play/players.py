"""Players that are a search, and the Ṽ that guides it."""

import functools
import re
import threading
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from boardlearn.search.agents import STRATEGY, Agent, Analysis, Search, decide_many, stream_for
from boardlearn.search.best_first import BestFirst, TimedBestFirst
from boardlearn.search.engine import Engine, TimedEngine
from boardlearn.search.evaluator import NO_EVALUATOR, Evaluator, evaluator_for
from boardlearn.search.minimax import Greedy, Minimax
from boardlearn.value.catalogue import origin_of_set
from boardlearn.value.function import Value
from boardlearn.value.models import Convolutional, Regressor
from boardlearn_envs import Game, IllegalMoveError, Move, Position
from boardlearn_envs.core.player import Player
from boardlearn_envs.kernels.randomness import Stream, key_for
from boardlearn_envs.kernels.rules import Ints, States
from boardlearn_jit import by_address

WIDE = 12  # A game is wide if the boards of its random games have this many legal moves on average.
PYTHON_WORK_BETWEEN_TICKS = 64  # A board in Python costs far more than a look at the clock.


def search_named(text: str | int) -> Search:
    """The search that is named after the @ in a player's name."""
    text = str(text).lower()
    if text == "greedy":
        return Greedy()
    if parts := re.fullmatch(r"(\d{1,12}) ?(ms|nodes|)", text):
        return {"": Minimax, "nodes": Engine, "ms": TimedEngine}[parts[2]](int(parts[1]))
    raise ValueError(
        f"{text!r} is no search. Use greedy, plies such as 4, or a budget such as 50ms or 5000nodes."
    )


def suited_to(search: Search, value: Value | None) -> Search:
    """`search`, with greedy raised to one ply if Ṽ knows only quiet boards and needs captures played out."""
    return Minimax(1) if search == Greedy() and value and value.quiet_only else search


def strongest(search: Search, value: Value | None) -> Search:
    """For a budget of nodes or time: the engine or best-first search, whichever plays better with this Ṽ.

    Other searches are returned as they are. Best-first search needs a Ṽ on the scale of the results, which
    one learned on general features is. docs/figures.md has the matches behind this rule.
    """
    if not (value and isinstance(search, Engine | BestFirst)):
        return search
    is_best_first = bool(value.game.dice) or isinstance(value.model, Convolutional)
    if not (
        is_best_first or value.game.is_built_in or value.quiet_only or isinstance(value.model, Regressor)
    ):
        is_best_first = bool(origin_of_set(value.features) and value.weights.any()) and _is_wide(value.game)
    kinds = (BestFirst, TimedBestFirst) if is_best_first else (Engine, TimedEngine)
    return kinds[search.unit == "ms"](search.effort)


@functools.cache
def _is_wide(game: Game) -> bool:
    boards = game.probe.boards[:: 1 + len(game.probe.boards) // 40].tolist()
    return sum(len(game.moves_in(tuple(board))) for board in boards) >= WIDE * len(boards)


@dataclass(eq=False, repr=False)
class CompiledPlayer:
    """A search, and the Ṽ that guides it if it needs one."""

    game: Game
    name: str
    search: Search
    value: Value | None = None
    exploration: float = 0.0
    seed: int = 0

    _spare: dict[Game, Agent] = field(default_factory=dict, init=False)  # kept from move to move
    _evaluators: dict[tuple[int, Game], Evaluator] = field(default_factory=dict, init=False)  # by thread
    _is_in_python: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.search = strongest(self.search, self.value)
        self.search.check(self.game)

    @property
    def runs_in_python(self) -> bool:
        return self.value is not None and self.value.runs_in_python

    def agent(self, game: Game | None = None) -> Agent:
        """The player as kernels take it, with a memory of its own.

        It takes its moves from the rules of `game`, by default the player's own, so none is illegal there.
        """
        game = game or self.game
        self._notice_changes()
        points = self.value.most_points if self.value else game.rules.most_points
        rules = game.linked.rules if points == game.rules.most_points else game.linked.rules_for(points)
        strategy = STRATEGY.address(type(self.search).strategy)
        memory = self.search.new_memory(self.game)
        agent = Agent(
            rules,
            strategy,
            memory,
            self.search.effort,
            self.search.unit == "ms",
            float(self.exploration),
            self._evaluator(game),
            self.game.advice.pruning,
            self.search.helper(),
            to_clear=self.search.words_to_clear or len(memory),
        )
        if self.runs_in_python or not game.compiled:
            agent = agent._replace(work_between_ticks=PYTHON_WORK_BETWEEN_TICKS)
        return by_address(agent)

    def _evaluator(self, game: Game) -> Evaluator:
        """This thread's own copy of Ṽ as kernels call it: cores that share a table run a seventh slower."""
        if self.value is None:
            return NO_EVALUATOR
        key = threading.get_ident(), game
        if key not in self._evaluators:
            self._evaluators[key] = evaluator_for(
                self.value, game, scores_moves=isinstance(self.search, Greedy | BestFirst)
            )
        return self._evaluators[key]

    def choose(self, position: Position) -> Move:
        return self.decide(position, self._stream)[0]

    def decide(self, position: Position, stream: Stream) -> tuple[Move, float]:
        """The chosen move, and the search's value of the board."""
        self._check(position)
        if position.is_final:
            raise IllegalMoveError(f"{self.name} has no move in {position}: the game is over.")
        agent = self._borrowed_agent(position.game)
        choice = self.search.choose(agent, position, stream)
        self._spare[position.game] = agent
        return choice

    def analyse(self, position: Position, *, varied: bool = False) -> Analysis:
        """The search's value of each move. Equal moves are in reading order, or if `varied`, as in play."""
        self._check(position)
        if position.outcome() is not None or position.waits_for_roll:
            return Analysis(0, [])
        found = self.search.analyse(self.agent(position.game), position, self._stream if varied else None)
        return found._replace(search=self.search.title)

    def choose_many(self, recent: States, now: Ints, stream: Stream) -> Ints:
        """Moves for a batch of an environment's games."""
        moves = np.empty(len(now), np.int64)
        agent = self._borrowed_agent(self.game)
        agent.memory[: agent.to_clear] = 0  # so that the environment's seed alone fixes the moves
        decide_many(agent, recent, now, stream, moves)
        self._spare[self.game] = agent
        return moves

    def _check(self, position: Position) -> None:
        self.game.state_of(position)
        self._notice_changes()

    def _notice_changes(self) -> None:
        """Drops the compiled evaluators if the user has changed a constant that the features read."""
        if self.value and self.value.features.notice_changes() and not self._is_in_python:
            self._spare, self._evaluators, self._is_in_python = {}, {}, True

    def _borrowed_agent(self, game: Game) -> Agent:
        return self._spare.pop(game, None) or self.agent(game)  # popped, so that no two threads share one

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_spare": {}, "_evaluators": {}}  # addresses are valid in one process only

    @cached_property
    def _stream(self) -> Stream:
        return stream_for(key_for(self.seed, "player"), 0)

    def __repr__(self) -> str:
        return f"<Player {self.name} of {self.game.name}>"


def random_player(game: Game, seed: int = 0) -> CompiledPlayer:
    return CompiledPlayer(game, "random", Search(), seed=seed)


def name_of(player: Player) -> str:
    return str(getattr(player, "name", type(player).__name__))


def cause_of(error: BaseException) -> str:
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


def check_player(player: object, game: Game) -> None:
    """Raises if this is not a player, or is a player of another game."""
    if not isinstance(player, Player) or isinstance(player, type):
        raise TypeError(
            f"Expected a player: an object with choose(position), as from bl.player(), not {player!r}."
        )
    if isinstance(its_game := getattr(player, "game", None), Game) and not its_game.has_rules_of(game):
        raise ValueError(f"{name_of(player)} plays {its_game.told_from(game)}.")
