"""Telling from a file's final boards whose score it writes first."""

from collections import Counter

from boardlearn.pdn.reader import RecordedGame
from boardlearn.pdn.results import REVERSED, Order

SLIPS = 0.1  # this share of a file's results may be mistyped, and say nothing about the rest
LEAST_BOARDS = 3  # fewer may all be slips
LEAST_LEADS = 10  # a lead in pieces says less than a final board


class Evidence:
    """What a file's final boards say about its results, when those are read with Black's score first."""

    def __init__(self) -> None:
        self._boards: Counter[bool] = Counter()  # in games that the board decides: is the result right?
        self._leads: Counter[bool] = Counter()  # in the other wins: has the winner more pieces?
        self._undecided = 0

    def add(self, game: RecordedGame) -> None:
        if game.stated in REVERSED and game.decided:
            self._boards[game.stated == game.score] += 1
        elif game.stated in REVERSED:
            self._undecided += 1
            if game.lead:
                self._leads[(game.lead > 0) == (game.stated == "1-0")] += 1

    @property
    def order(self) -> Order | None:
        """None if the boards cast doubt on the usual order, but do not settle the other."""
        right, wrong = self._boards[True], self._boards[False]
        if wrong >= LEAST_BOARDS and right <= SLIPS * (right + wrong):
            return "white-first"
        losers_lead = self._leads[False] >= max(LEAST_LEADS, 2 * self._leads[True])
        return None if self._undecided and (wrong > SLIPS * (right + wrong) or losers_lead) else "black-first"

    def __str__(self) -> str:
        found = [
            f"{finding} in {counts[False]:,} of {counts.total():,} {games}"
            for finding, counts, games in [
                ("the result names the loser", self._boards, "games that the final board decides"),
                ("the winner ends behind", self._leads, "resigned games with unequal pieces"),
            ]
            if counts[False]
        ]
        verdict = (
            "So 1-0 is read as a win for White"
            if self.order
            else "So it is unclear who has won where it says 1-0"
        )
        return f"If 1-0 is a win for Black, {', and '.join(found)}. {verdict}."
