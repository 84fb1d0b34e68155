"""Runs all the finders on a game."""

import functools
from collections.abc import Iterator

import numpy as np

from boardlearn.value.finding.bitboards import find_bitboard
from boardlearn.value.finding.boards import find_board
from boardlearn.value.finding.findings import Findings, Number, Part
from boardlearn.value.finding.reading import reading_of
from boardlearn_envs import Game
from boardlearn_envs.core.probes import with_openings
from boardlearn_envs.kernels.rules import Ints
from boardlearn_envs.kernels.symbols import LAST

VALUES = 25  # Only so many of a number's values, the commonest, are told apart.
WIDE = 1 << 8  # An integer that reaches this may be a set of bits.


@functools.cache
def find(game: Game, as_in_format_3: tuple[Part, ...] | None = None) -> Findings:
    """The findings from a game's random games.

    Given `as_in_format_3`, it repeats what was found for a file of format 3: it reads only those parts, on
    fewer boards, and guesses no layout.
    """
    reading = reading_of(game, as_in_format_3)
    boards = with_openings(game) if as_in_format_3 is None else game.probe.boards
    seen = reading.numbers(boards)
    numbers = tuple(number for part in reading.parts for number in _changing(part, seen))
    bitboard = find_bitboard(game) if game.layout else None
    board = find_board(game, reading, boards, guesses=as_in_format_3 is None)
    return Findings(reading.parts, numbers, board, bitboard)


def _changing(part: Part, seen: Ints) -> Iterator[Number]:
    for place in part.places.ravel().tolist():
        values, counts = np.unique(seen[:, place], return_counts=True)
        if len(values) > 1:
            commonest = tuple(values[np.argsort(-counts, kind="stable")][:VALUES].tolist())
            is_amount = len(values) > 2 and values[0] > LAST
            scale = 1 / np.abs(values.astype(float) - commonest[0]).max() if is_amount else 0
            has_bits = is_amount and not part.is_float and max(-int(values[0]), values[-1]) >= WIDE
            yield Number(place, commonest, float(scale), bool(has_bits))
