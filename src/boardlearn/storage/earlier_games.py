"""Reading what formats 2 and 3 saved of a user's game: its digest, its states and its findings."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from boardlearn.value.catalogue import general_features, origin_of_set
from boardlearn.value.features import Features
from boardlearn.value.finding import bitboards
from boardlearn.value.finding.boards import Cells
from boardlearn.value.finding.find import find
from boardlearn.value.finding.findings import Bitboard, Findings, Part, Symmetry
from boardlearn.value.finding.reading import reading_of
from boardlearn.value.finding.symmetries import group_of
from boardlearn_envs import Game
from boardlearn_envs.kernels.states import States
from boardlearn_envs.objects.by_history import LENGTH, HistoryEncoding
from boardlearn_envs.objects.encodings import ROLLING
from boardlearn_envs.objects.game import ObjectGame, row_of, state_of
from boardlearn_envs.objects.walk import Leaf


def digest_in(version: int, game: Game) -> str:
    """A game's digest, as the format of this version computed it.

    Up to format 3, the digest of a game made from an object hashed states that had no leaves, tags or
    handles. In a history, a move was stored as its index in the game's own list of moves.
    """
    if version > 3 or not isinstance(game, ObjectGame):
        return game.probe.digest
    digest, encoding, history = hashlib.sha256(), game.encoding, b""
    for ply, state, options, step, after in game.probe_plies():
        words = np.delete(np.array(after), range(ROLLING - encoding.tag_words, ROLLING))
        words[ROLLING] &= 1
        row = words.tobytes()
        if isinstance(encoding, HistoryEncoding):
            listed = list(encoding.node(row_of(state)).moves)
            history = (history if ply else b"") + (listed.index(step) if listed else step).to_bytes(2)
            first = min((8 * leaf.word for leaf in _leaves(game)), default=encoding.first)
            row = row[:first] + history.ljust(encoding.room, b"\0") + row[8 * LENGTH :]
        digest.update(options + row)
    return digest.hexdigest()[:16]


def _leaves(game: Game) -> list[Leaf]:
    return [field for field in game.rules.fields or () if isinstance(field, Leaf)]


def states_from(version: int, states: States, game: Game) -> States:
    """States that were saved in the format of this version, in the present layout."""
    if version > 3 or not isinstance(game, ObjectGame):
        return states
    if not isinstance(encoding := game.encoding, HistoryEncoding):
        return np.insert(states, [ROLLING] * encoding.tag_words, 0, axis=1)
    made = {b"": encoding.start()}
    first = 8 * (states.shape[1] + LENGTH) - encoding.room
    histories = [state.tobytes()[first : first + state[LENGTH]] for state in states]
    for history in histories:
        for at in range(0, len(history), 2):
            if history[: at + 2] not in made:
                before = made[history[:at]]
                listed = list(encoding.node(before).moves)
                place = int.from_bytes(history[at : at + 2])
                made[history[: at + 2]] = encoding.after(before, listed[place] if listed else place)
    return game.rows([state_of(made[history]) for history in histories])


def findings_behind(features: Features, layout: Sequence[str], fingerprint: Sequence[str]) -> Findings | None:
    """The findings from which a file of format 2 or 3 built its features, or None if none match.

    Those formats saved no findings, so candidates are tried until one gives the saved layout and fingerprint.
    They read no leaves, and looked for a board in just one layout, so only the symmetries are in doubt.
    """
    origin = origin_of_set(features)
    if not (origin and origin.findings):
        return None
    leaves = {leaf.name for leaf in _leaves(features.game)}
    leaves |= {part.name for part in origin.findings.parts if part.name.endswith("[]")}
    parts, first = list[Part](), 0
    for part in (part for part in origin.findings.parts if part.name not in leaves):
        parts, first = [*parts, replace(part, first=first)], first + part.places.size
    found = find(features.game, tuple(parts))
    for findings in _with_any_symmetries(features.game, origin.name, found):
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
        cells = Cells(game, reading_of(game, found.parts), found.board)
        for swap in dict.fromkeys([found.board.swap, None, *filter(cells.image_of_start, cells.swaps())]):
            for group in _groups([*filter(cells.image_of_start, cells.turns())]):
                yield replace(found, board=replace(found.board, symmetries=group, swap=swap))


def _groups(symmetries: Sequence[Symmetry]) -> list[tuple[Symmetry, ...]]:
    """Every group that some of these symmetries generate.

    The first symmetry is the identity. Three of the others are enough to generate any group.
    """
    chosen = (more for count in range(4) for more in combinations(symmetries[1:], count))
    return list(dict.fromkeys(group_of([symmetries[0], *more]) for more in chosen))
