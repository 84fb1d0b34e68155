"""What formats 2 and 3 saved of a user's game, as the present format has it."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from boardlearn.value.catalogue import general_features, origin_of_set
from boardlearn.value.features import Features
from boardlearn.value.finding import bitboards
from boardlearn.value.finding.boards import Cells
from boardlearn.value.finding.findings import Bitboard, Findings, Symmetry
from boardlearn.value.finding.reading import reading_of
from boardlearn.value.finding.symmetries import group_of
from boardlearn_envs import Game
from boardlearn_envs.kernels.states import States
from boardlearn_envs.objects.encodings import ROLLING
from boardlearn_envs.objects.game import ObjectGame


def digest_in(version: int, game: Game) -> str:
    """Format 3 knew an object's game by its states, which had no tags and no handles."""
    if version > 3 or not isinstance(game, ObjectGame):
        return game.probe.digest
    digest, tags = hashlib.sha256(), range(ROLLING - game.encoding.tag_words, ROLLING)
    for _, _, options, after in game.probe_plies():
        words = np.delete(np.array(after), tags)
        words[ROLLING] &= 1
        digest.update(options + words.tobytes())
    return digest.hexdigest()[:16]


def with_tags(states: States, game: Game) -> States:
    """States of format 3, with room for the tags that it lacked. Later ones stay as they are."""
    return np.insert(states, [ROLLING] * (len(game.start) - states.shape[1]), 0, axis=1)


def findings_behind(features: Features, layout: Sequence[str], fingerprint: Sequence[str]) -> Findings | None:
    """Those formats saved no findings, but only what the features computed. That tells which they were.

    Their numbers, board and kinds were found as they are today, so only the symmetries are in doubt.
    """
    if not ((origin := origin_of_set(features)) and origin.findings):
        return None
    for findings in _with_any_symmetries(features.game, origin.name, origin.findings):
        base = general_features(features.game, origin.name, findings)
        if base.layout == layout[: len(base.names)] and base.fingerprint == fingerprint[: len(base.names)]:
            return findings
    return None


def _with_any_symmetries(game: Game, name: str, found: Findings) -> Iterator[Findings]:
    yield found
    if name == "windows":
        for group in _groups([*bitboards.candidates(game)]):
            yield from (replace(found, bitboard=Bitboard(group, is_cells)) for is_cells in (False, True))
    if name == "shapes" and found.board:
        cells = Cells(game, reading_of(game), found.board)
        for swap in dict.fromkeys([found.board.swap, None, *filter(cells.image_of_start, cells.swaps())]):
            for group in _groups([*filter(cells.image_of_start, cells.turns())]):
                yield replace(found, board=replace(found.board, symmetries=group, swap=swap))


def _groups(symmetries: Sequence[Symmetry]) -> list[tuple[Symmetry, ...]]:
    """Every group among these, of which the first is the identity. Three are enough to generate any."""
    chosen = (more for count in range(4) for more in combinations(symmetries[1:], count))
    return list(dict.fromkeys(group_of([symmetries[0], *more]) for more in chosen))
