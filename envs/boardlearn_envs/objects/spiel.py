"""OpenSpiel's games: those for two players that are zero-sum, in turns and of perfect information."""

import functools
import importlib
import os
import random
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from boardlearn_envs.board.look import Look
from boardlearn_envs.core.naming import OPENSPIEL
from boardlearn_envs.core.parts import Notation
from boardlearn_envs.core.probes import OPENING
from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.randomness import drawn
from boardlearn_envs.kernels.rules import MAX_MOVES, MAX_ROLLS, PLAYING
from boardlearn_envs.kernels.states import State
from boardlearn_envs.objects.by_history import MOST_STEPS, HistoryEncoding
from boardlearn_envs.objects.game import ObjectGame, row_of, rules_of
from boardlearn_envs.objects.sight import what_is_unseen
from boardlearn_envs.objects.trial import BOARDS, GAMES, families_of
from boardlearn_envs.objects.walk import Branch, characters_of, leaf_of
from boardlearn_jit import inline

CHANCE, TERMINAL = -1, -4  # OpenSpiel's player numbers for a roll and for a finished game
# An observation is kept in bytes. An entry that is fractional or too large is scaled, so that the largest
# value seen for it becomes this.
LARGEST = 100


class SpielReferee:
    """Calls the methods of an OpenSpiel game. The board is always observed as player 0 sees it."""

    def __init__(self, game: Any) -> None:
        from open_spiel.python.observation import make_observation

        self.game, self._observation, self._lock = game, make_observation(game), threading.Lock()
        size = self._observation.tensor.size
        parts = list(self._observation.dict.values())
        shape = parts[0].shape if len(parts) == 1 else (size,)
        self.fields: list[Field] = [Field("observation", 0, np.dtype(np.int8), shape)]
        self._bytes = np.zeros(-(-size // 8) * 8, np.int8)
        self._room, states = self._bytes[:size], list(self._random_states())
        if not states:
            raise ValueError(f"{OPENSPIEL}{game} is over at its start.")
        seen = np.array([self._tensor(state).copy() for state in states])
        largest = np.abs(seen).max(axis=0)
        is_whole = (seen == seen.round()).all(axis=0) & (largest <= LARGEST)
        self._scale = None if is_whole.all() else np.where(is_whole, 1, LARGEST / np.maximum(largest, 1e-9))
        # Some tensors leave out part of a board, such as Quoridor's walls, or the dice kept in Yacht.
        # Then the diagram's characters, the last action, or both are added as fields.
        states += self._random_states(OPENING)  # A few long games would show too few of the first moves.
        families = families_of(self, states, [len(state.legal_actions()) for state in states])
        root = Branch("", (), (), states)
        texts = characters_of(root.then("text", lambda items: list(map(self.diagram, items))))
        actions = [root.then("last action", lambda items: [(item.history() or [-1])[-1] for item in items])]
        for branches in texts, actions, texts + actions:
            if what_is_unseen(families, self.numbers, _contents, allowed=0.05) is None:
                break
            del self.fields[1:]
            for leaf, _ in filter(None, map(leaf_of, branches)):
                self.fields.append(replace(leaf, word=self.fields[-1].end))

    def _tensor(self, state: Any) -> Any:
        self._observation.set_from(state, 0)
        return self._observation.tensor

    def _random_states(self, plies: int = BOARDS) -> Iterator[Any]:
        rng, count = random.Random(0), 0
        for _ in range(GAMES):
            state = self.new()
            while not state.is_terminal() and count < BOARDS and state.move_number() < plies:
                yield state.clone()
                outcomes = state.chance_outcomes() if state.is_chance_node() else None
                actions, count = state.legal_actions(), count + 1
                if outcomes:
                    chosen = outcomes[drawn([chance for _, chance in outcomes], rng)][0]
                else:
                    chosen = actions[int(rng.random() * len(actions))]
                state.apply_action(chosen)

    def new(self) -> Any:
        return self.game.new_initial_state()

    def copy(self, item: Any) -> Any:
        return item.clone()

    def copies_of(self, item: Any) -> Callable[[], Any]:
        return item.clone  # type: ignore[no-any-return]

    def moves(self, item: Any) -> dict[int, Any]:
        if len(actions := item.legal_actions()) > MAX_MOVES:
            raise ValueError(
                f"A board of {self.game} has {len(actions):,} moves. The limit is {MAX_MOVES:,}."
            )
        return dict(zip(actions, actions, strict=True))

    def play(self, item: Any, code: int) -> None:
        item.apply_action(code)

    roll = play

    def chances(self, item: Any) -> Sequence[tuple[int, float]]:
        return item.chance_outcomes()  # type: ignore[no-any-return]

    def tail(self, item: Any, mover: int) -> tuple[int, int, int]:
        player = item.current_player()
        if player >= 0:
            return 0, PLAYING, player
        if player == TERMINAL:
            if not (points := item.player_return(1 - mover)).is_integer():
                raise ValueError(
                    f"A game of {self.game} ended with {points:g} points, which is not a whole number."
                )
            return 0, int(points), 1 - mover
        # OpenSpiel gives a roll to neither player. We give it to the one who moves after its last outcome.
        follower = item.child(item.legal_actions()[-1]).current_player()
        return 1, PLAYING, follower if follower >= 0 else mover

    def numbers(self, item: Any) -> bytes:
        with self._lock:
            tensor = self._tensor(item)
            self._room[:] = (
                tensor if self._scale is None else np.clip(tensor * self._scale, -127, 127).round()
            )
            numbers = self._bytes.tobytes()
        if leaves := self.fields[1:]:
            numbers += b"".join([leaf.pack(item) for leaf in leaves])
        return numbers

    def texts(self, item: Any, moves: Mapping[int, Any]) -> dict[int, str]:
        """Each move's text as one distinct word, since a position is its moves with spaces between."""
        written = {code: "_".join(item.action_to_string(code).split()) for code in moves}
        counts = Counter(written.values())
        return written | {
            code: f"{text}#{code}" for code, text in written.items() if counts[text] > 1 or not text
        }

    def diagram(self, item: Any) -> str:
        return re.sub(r"\x1b\[[\d;]*m", "", str(item)).strip("\n")


def _contents(state: Any) -> object:
    """What can be seen of a state, apart from its history: its diagram and its legal actions."""
    return str(state), tuple(state.legal_actions())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SpielGame(ObjectGame):
    encoding: HistoryEncoding

    def code_of(self, state: State, value: object) -> int | None:
        return int(value) if isinstance(value, int | np.integer) else None

    def roll_texts(self, state: State) -> Sequence[str]:
        node = self.encoding.node(row_of(state))
        return [node.item.action_to_string(CHANCE, action) for action, _ in node.chances]

    def source_of(self, part: str) -> str:
        return "its observation tensor" if part == "observation" else f"its {part.partition('[')[0]}"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return game_of_openspiel, (self.name.removeprefix(OPENSPIEL),)


def game_of_openspiel(name: str) -> SpielGame:
    try:
        import pyspiel
    except ModuleNotFoundError:
        raise ValueError("OpenSpiel is not installed: install boardlearn with its openspiel extra.") from None
    short, bracket, parameters = "".join(name.split()).partition("(")
    if (short := short.lower().replace("-", "_")) not in pyspiel.registered_names():
        importlib.import_module("open_spiel.python.games")  # this registers the games written in Python
    if short not in pyspiel.registered_names():
        close = get_close_matches(short, pyspiel.registered_names(), 3)
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise ValueError(f"OpenSpiel has no game called {short!r}.{hint}")
    return _made(f"{short}{bracket}{parameters}".removesuffix("()"))


@functools.cache
def _made(name: str) -> SpielGame:
    import pyspiel

    try:
        with _quietly():
            game = pyspiel.load_game(name)
            if cause := _refusal(game):
                raise ValueError(f"{OPENSPIEL}{name} cannot be learned here: {cause}.")
            referee = SpielReferee(game)
    except (pyspiel.SpielError, IndexError) as error:
        raise ValueError(f"OpenSpiel cannot make {name}: {' '.join(str(error).split())}") from None
    rolls = game.max_chance_outcomes()
    most_steps = 2 * MOST_STEPS if rolls else min(game.max_game_length() + 1, MOST_STEPS)
    encoding = HistoryEncoding(referee, most_steps)

    @functools.lru_cache(64)
    def texts(state: State) -> dict[int, str]:
        return encoding.node(row_of(state)).texts()

    return SpielGame(
        name=f"{OPENSPIEL}{name}",
        rules=rules_of(
            f"{OPENSPIEL}{name}",
            encoding,
            rolls,
            fields=referee.fields,
            most_moves=min(game.num_distinct_actions(), MAX_MOVES),
            most_points=max(int(game.max_utility()), 1),
        ),
        notation=Notation(
            sides=("Player 0", "Player 1"),
            actions=game.num_distinct_actions(),
            move_order=_by_action,
            write_move=lambda state, code: texts(state)[code],
        ),
        look=Look(diagram=lambda state: referee.diagram(encoding.node(row_of(state)).item)),
        encoding=encoding,
        obstacle="OpenSpiel is called through Python",
    )


@inline
def _by_action(state: State, action: int) -> int:
    return action


def _refusal(game: Any) -> str | None:
    import pyspiel

    kind, kinds, players = game.get_type(), pyspiel.GameType, game.num_players()
    causes = {
        f"it has {players} player{'s' * (players != 1)}, and not two": players != 2,
        "its moves are simultaneous, and not made in turns": kind.dynamics != kinds.Dynamics.SEQUENTIAL,
        "it has hidden information": kind.information != kinds.Information.PERFECT_INFORMATION,
        "it is not zero-sum": kind.utility != kinds.Utility.ZERO_SUM,
        "it does not list its chances": kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC,
        "it gives no observation tensor to learn from": not kind.provides_observation_tensor,
    }
    for cause, holds in causes.items():
        if holds:
            return cause
    if game.max_chance_outcomes() > MAX_ROLLS:
        return f"a roll has {game.max_chance_outcomes():,} outcomes, and the limit is {MAX_ROLLS:,}"
    if game.max_utility() >= PLAYING:
        return f"it can be won by over {PLAYING - 1} points"
    return None


@contextmanager
def _quietly() -> Iterator[None]:
    """Silences stderr, since OpenSpiel's C++ prints each error there before it raises it."""
    sys.stderr.flush()
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
