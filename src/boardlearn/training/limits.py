"""How small and how large a round may be."""

import numpy as np

from boardlearn.training.settings import Settings
from boardlearn.value.features import Features
from boardlearn.value.probes import probe

MIN_BATCH_ROUND = 128  # refitting to fewer games forgets more than it learns
ROUND_BYTES = 1.5e9  # of the 2 GB that a run may take
_TRACE_BYTES = 70  # for a board, besides its features
_COPIES = 4  # at the peak: the last round's, the workers' parts, those joined, and the examples


def check_round_fits(features: Features, settings: Settings) -> None:
    boards, _, plies = probe(features.game)
    X = features.rows(boards[:500])
    row_bytes = (X.nbytes if isinstance(X, np.ndarray) else X.data.nbytes + X.indices.nbytes) / X.shape[0]
    copies, room = _COPIES + 2 * settings.reuse * bool(settings.replay), ROUND_BYTES - 36 * settings.replay
    most = int(room / (copies * (_TRACE_BYTES + row_bytes) * (plies + 1)))
    games, size = settings.games, settings.round_size
    largest = min(games, size + games % size) if games else size  # games left over join the last round
    if largest > most:
        raise ValueError(
            f"round_size = {size:,} makes a round of {largest:,} games, which would not fit in 2 GB. "
            f"With these features of {features.game.name}, a round can have {most:,}."
        )
