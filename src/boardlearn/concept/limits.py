"""G can grow exponentially, and counting a version space is #P-hard. These limits keep every answer quick."""

MAX_G = 10_000
MAX_LISTED = 1_000_000
MAX_WORK = 8_000_000  # a few seconds


class LimitError(ValueError):
    """The answer is too large to work out. The learner is unharmed, and its other answers still stand."""


class Budget:
    """The work left for one answer. It is counted, not timed, so that every machine answers alike."""

    def __init__(self, task: str, work: int = MAX_WORK) -> None:
        self.task = task
        self.work = work

    def spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise LimitError(f"{self.task} takes more work than the limit of {MAX_WORK:,} steps.")
