"""The questions that the page asks. Each brings its whole game, since the server keeps none."""

import random
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Literal

import msgspec

from boardlearn.analysis.boards import board_of
from boardlearn.formats import Record, record_in
from boardlearn.play.players import CompiledPlayer, name_of
from boardlearn.search.clock import time_limit
from boardlearn.web import views
from boardlearn.web.opponent import Opponent
from boardlearn.web.routes import begun
from boardlearn.web.views import Answer, Notes
from boardlearn_envs import Position
from boardlearn_envs.core.player import Player
from boardlearn_envs.kernels.hops import MAX_HOPS
from boardlearn_envs.kernels.rules import MAX_PLIES, NO_ROLL

MAX_POSITION = 40_000  # characters: a .mat file of the longest game
HUMAN = "Human"


class OtherServerError(Exception):
    """The page was loaded from a server with other rules or another player, which had this port before."""


class _OverError(ValueError):
    """The question needs a game that goes on."""


class Question(msgspec.Struct, forbid_unknown_fields=True):
    """One tab's game, and what some questions need beside it."""

    start: str = ""
    moves: Annotated[list[str], msgspec.Meta(max_length=MAX_PLIES)] = []
    """With dice, each has its roll before it, as in `64:24/14`. A roll that is a ply by itself is `1:`."""
    roll: str | None = None
    """The dice that are now to be played. Without them, the server rolls."""
    seed: str | None = None
    """It fixes the game's sequence of rolls, so that a turn that is taken back gets the same dice again."""
    actions: Annotated[list[int], msgspec.Meta(max_length=MAX_HOPS)] = []
    """The hops that the person has made of their move."""
    side: Literal[0, 1] = 0
    """The person's colour."""
    strength: str | None = None
    server: str | None = None
    """The `server` of the page's setup."""
    tab: str = ""
    """Who asks. The solver works only on a tab's latest position."""
    refused: tuple[int | None, int | None] = (None, None)
    """For `refusal`: the places from which and to which the person tried to move."""
    notes: Notes | None = None
    """For `explanation`: a search that was made earlier."""
    movers: tuple[list[str], list[str]] = msgspec.field(default_factory=lambda: ([], []))
    """For `record`: all who have moved for each colour."""


class Api:
    """Each method that takes a question answers a POST to its own name."""

    def __init__(self, opponent: Opponent) -> None:
        self.opponent = opponent
        self._solving: dict[str, Question] = {}  # by tab

    def setup(self) -> Answer:
        opponent, game = self.opponent, self.opponent.game
        board = board_of(game)
        return {
            "game": game.name,
            "sides": game.sides,
            "pieces": [board.own_piece(side) for side in (0, 1)],
            "faces": board.top_side is not None,
            "boxes": board.boxes(),
            "drops": board.drops,
            "file": views.file_name(game),
            "title": opponent.title,
            "server": opponent.server,
            "player": opponent.name,
            "identity": opponent.identity,
            "advice": opponent.advice,
            "human": HUMAN,
            "explains": opponent.explains,
            "strength": opponent.strength,
            "strengths": list(opponent.strengths.items()),
        }

    def compile(self) -> None:
        """Asks each kind of question once, so that no move waits for the compiler."""
        for strength in self.opponent.quickest_of_each_kind():
            question = Question(strength=strength)
            with suppress(_OverError):  # the dice may end a game before its first move
                self.move(question)
                if self.opponent.explains:
                    self.explanation(question)
        self.setup()
        self.position(Question())
        with time_limit(1):
            self.verdict(Question())

    def position(self, question: Question) -> Answer:
        position, rolls = _rolled(self._after_turns(question), question.roll, question.seed)
        self._solving.pop(question.tab, None)
        view = views.view(position, question.side, question.actions) | {"rolls": rolls}
        if (text := question.start.strip()) and not question.moves:
            view["remark"] = views.remark(text, self._start(question).end)
        return view

    def pasted(self, question: Question) -> Answer:
        """The game or the position whose text is given as `start`."""
        return views.pasted(question.start.strip(), self._start(question))

    def remains(self, question: Question) -> Answer:
        """For a game that is refused: its last board that the rules allow, and the turns to there, or −1."""
        position, allowed = self.opponent.game.position(), -1
        with suppress(ValueError):
            for later in self._replayed(question):
                position, allowed = later, allowed + 1
        return views.view(position, question.side, (), goes_on=False) | {"allowed": allowed}

    def refusal(self, question: Question) -> Answer:
        return {"rule": begun(self._position(question), question.actions).refusal(*question.refused)}

    def move(self, question: Question) -> Answer:
        """A player with a Ṽ plays the first move of its analysis, so its explanation is never of another."""
        position, player = self._unfinished(question), self._player(question)
        if not (isinstance(player, CompiledPlayer) and player.value):
            move = position.legal(player.choose(position))
            return {"move": move.text, "by": name_of(player), "notes": None}
        notes = Notes.of(player, position, varied=True)
        return {"move": notes.moves[0][0], "by": player.name, "notes": msgspec.to_builtins(notes)}

    def explanation(self, question: Question) -> Answer:
        position, player = self._unfinished(question), self._player(question)
        if not (isinstance(player, CompiledPlayer) and player.value):
            raise ValueError(f"{self.opponent.name} has no Ṽ to explain.")
        notes = question.notes or Notes.of(player, position)
        return views.opinion(player, position, notes, question.side)

    def verdict(self, question: Question) -> Answer:
        position, solving = self._position(question), self._solving
        solving[question.tab] = question
        moves = self.opponent.solved(position, lambda: solving.get(question.tab) is not question)
        return views.exact(position, moves, question.side)

    def record(self, question: Question) -> Answer:
        seated = [name_of(self._player(question))]
        seated.insert(question.side, HUMAN)
        players = [" and ".join(movers) or now for movers, now in zip(question.movers, seated, strict=True)]
        position = self._position(question) if question.roll else self._after_turns(question).before_roll
        return views.record(position, players)

    def _player(self, question: Question) -> Player:
        return self.opponent.at(self.opponent.strength if question.strength is None else question.strength)

    def _unfinished(self, question: Question) -> Position:
        position = self._position(question)
        if position.outcome() is not None:
            raise _OverError("The game is over.")
        return position

    def _position(self, question: Question) -> Position:
        return _rolled(self._after_turns(question), question.roll, question.seed)[0]

    def _after_turns(self, question: Question) -> Position:
        *_, position = self._replayed(question)
        return position

    def _start(self, question: Question) -> Record:
        if question.server not in (None, self.opponent.server):
            raise OtherServerError(f"This server now plays {self.opponent.title}.")
        if len(question.start) > MAX_POSITION:
            raise ValueError(f"That is too long: a position may have {MAX_POSITION:,} characters.")
        return record_in(self.opponent.game, question.start.strip())

    def _replayed(self, question: Question) -> Iterator[Position]:
        """The start, and the position after each turn."""
        yield (position := self._start(question).end)
        for move in question.moves:
            yield (position := position.before_roll.play(move))


def _rolled(position: Position, first: str | None, seed: str | None) -> tuple[Position, list[Answer]]:
    """Rolls until a move is due or the game is over, beginning with the roll `first` if one is given.

    Also returns the rolls that were plies by themselves.
    """
    rolls: list[Answer] = []
    while position.waits_for_roll and position.outcome() is None:
        if len(rolls) == MAX_PLIES:
            raise ValueError(f"No move is due after {MAX_PLIES:,} rolls.")
        chances, state = position.chances(), position.state
        earlier = sum(number != NO_ROLL for number in position.rolls)
        dice = random.Random(seed and f"{seed} {earlier}")
        roll, first = first or dice.choices(list(chances), list(chances.values()))[0], None
        if not (position := position.roll(roll)).dice:
            text = position.game.roll_texts(state)[position.rolls[-1]]
            rolls.append({"roll": roll, "rollText": text, "colour": state[-1]})
    return position, rolls
