"""How small and how large a round may be, and how large a network."""

import numpy as np

from boardlearn.replay import EXAMPLE_BYTES
from boardlearn.training.settings import Settings
from boardlearn.value.features import Features

MIN_BATCH_ROUND = 128  # refitting to fewer games forgets more than it learns
SMALL_ROUND = 256  # games; so few fit with any features, and are not worth measuring
ROUND_BYTES = 1.5e9  # of the 2 GB that a run may take
MOST_WEIGHTS = 2**26  # of a network. A checkpoint holds three copies of them, and must be read again.
_TRACE_BYTES = 70  # for a board, besides its features
_COPIES = 4  # at the peak: the last round's rows and this round's, each for all boards and as examples


def most_games_in_a_round(features: Features, settings: Settings) -> int:
    """How many fit in memory, if each is as long as the longest of some random games."""
    boards, _, plies = features.game.probe
    X = features.rows(boards[:500])
    row_bytes = (X.nbytes if isinstance(X, np.ndarray) else X.data.nbytes + X.indices.nbytes) / X.shape[0]
    copies, room = _COPIES + 2 * settings.most_reuse, ROUND_BYTES - EXAMPLE_BYTES * settings.replay
    return int(room / (copies * (_TRACE_BYTES + row_bytes) * (plies + 1)))


def check_round_fits(features: Features, settings: Settings) -> None:
    games, size, most = settings.games, max(settings.round_sizes), most_games_in_a_round(features, settings)
    largest = size
    if games:  # those left over join the last round. After a stage, they may be any number
        largest = min(games, size + (games % size if len(settings.round_sizes) == 1 else size - 1))
    if largest > most:
        reused = f" and reuse = {settings.most_reuse}" if settings.most_reuse else ""
        raise ValueError(
            f"round_size = {size:,} makes a round of {largest:,} games, which would not fit in 2 GB. "
            f"With these features of {features.game.name}{reused}, a round can have {most:,}."
        )


def check_network_fits(features: Features, hidden: int) -> None:
    if hidden * len(features) > MOST_WEIGHTS:
        raise ValueError(
            f"hidden = {hidden:,} is too many for the {len(features):,} features of {features.name}. "
            f"With them, a network can have {MOST_WEIGHTS // len(features):,} hidden units."
        )
