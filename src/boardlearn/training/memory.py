"""How many games a round may have, so that a run fits in memory."""

import numpy as np

from boardlearn.training.settings import Settings
from boardlearn.value.features import Features

SMALL_ROUND = 256  # games; so few fit with any features, and are not worth measuring
ROUND_BYTES = 1.5e9  # of the 2 GB that a run may take
_TRACE_BYTES = 38  # for a board, besides its state and its features
_COPIES = 4  # at the peak: the last round's rows and this round's, each for all boards and as examples


def most_games_in_a_round(features: Features, settings: Settings) -> int:
    """How many games fit in memory at once, if each is as long as the longest of some random games."""
    boards, _, plies, _ = features.game.probe
    X, state_bytes = features.rows(boards[:500]), 8 * len(features.game.start)
    row_bytes = (X.nbytes if isinstance(X, np.ndarray) else X.data.nbytes + X.indices.nbytes) / X.shape[0]
    kept = settings.replay.replay * (state_bytes + 4) if settings.replay else 0
    game_bytes = (_COPIES + 2 * settings.most_reuse) * (_TRACE_BYTES + state_bytes + row_bytes) * (plies + 1)
    if kept >= ROUND_BYTES:
        raise ValueError(f"replay would not fit in 2 GB: each kept example takes {state_bytes + 4:,} bytes.")
    return int((ROUND_BYTES - kept) / game_bytes)


def check_round_fits(features: Features, settings: Settings) -> None:
    games, size, most = settings.games, max(settings.round_sizes), most_games_in_a_round(features, settings)
    largest = size
    # Games left over join the last round. If a stage changes the size, up to size - 1 may be left over.
    if games:
        left_over = games % size if len(settings.round_sizes) == 1 else size - 1
        largest = min(games, size + left_over)
    if largest > most:
        reused = f" and reuse = {settings.most_reuse}" if settings.most_reuse else ""
        raise ValueError(
            f"round_size = {size:,} makes a round of {largest:,} games, which would not fit in 2 GB. "
            f"With these features of {features.game.name}{reused}, a round can have {most:,}."
        )
