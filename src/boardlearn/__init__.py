"""Learn board games by self-play, as in chapter 1 of Mitchell's *Machine Learning*."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from boardlearn.analysis.annotate import annotate as annotate
    from boardlearn.analysis.explanation import Explanation as Explanation
    from boardlearn.analysis.explanation import explain as explain
    from boardlearn.analysis.lesson import WorkedGame as WorkedGame
    from boardlearn.analysis.lesson import work_through as work_through
    from boardlearn.analysis.verdicts import Verdicts as Verdicts
    from boardlearn.analysis.verdicts import solve as solve
    from boardlearn.arena.matches import Match as Match
    from boardlearn.arena.matches import match as match
    from boardlearn.arena.roster import player as player
    from boardlearn.arena.standings import Tournament as Tournament
    from boardlearn.arena.tournaments import tournament as tournament
    from boardlearn.critics import Example as Example
    from boardlearn.critics import Examples as Examples
    from boardlearn.critics import LambdaCritic as LambdaCritic
    from boardlearn.critics import OutcomeCritic as OutcomeCritic
    from boardlearn.critics import SuccessorCritic as SuccessorCritic
    from boardlearn.generators import InitialBoard as InitialBoard
    from boardlearn.generators import RandomBoards as RandomBoards
    from boardlearn.generators import RandomOpenings as RandomOpenings
    from boardlearn.generators import UnplayedMoves as UnplayedMoves
    from boardlearn.learners import LMS as LMS
    from boardlearn.learners import ConvergenceWarning as ConvergenceWarning
    from boardlearn.learners import DivergenceError as DivergenceError
    from boardlearn.learners import GradientDescent as GradientDescent
    from boardlearn.learners import Network as Network
    from boardlearn.learners import NormalEquation as NormalEquation
    from boardlearn.loop import Lesson as Lesson
    from boardlearn.performance import SelfPlay as SelfPlay
    from boardlearn.play.cluster import Cluster as Cluster
    from boardlearn.play.recording import RecordTraces as RecordTraces
    from boardlearn.play.recording import RecordVectorTraces as RecordVectorTraces
    from boardlearn.schedule import Round as Round
    from boardlearn.schedule import rounds as rounds
    from boardlearn.search.solver import TooLargeError as TooLargeError
    from boardlearn.storage.weights import load as load
    from boardlearn.storage.weights import save as save
    from boardlearn.traces import Trace as Trace
    from boardlearn.traces import Traces as Traces
    from boardlearn.training.checkpoint import Run as Run
    from boardlearn.training.run import Interrupted as Interrupted
    from boardlearn.training.run import train as train
    from boardlearn.value.catalogue import features_for as features_for
    from boardlearn.value.features import Features as Features
    from boardlearn.value.function import Value as Value

    __version__: str

# Names load on first use, so that the learners, chapter 2 and `--help` never wait for a game.
_HOMES = {
    "arena.matches": ["Match", "match"],
    "arena.roster": ["player"],
    "arena.standings": ["Tournament"],
    "arena.tournaments": ["tournament"],
    "analysis.lesson": ["WorkedGame", "work_through"],
    "critics": ["Example", "Examples", "LambdaCritic", "OutcomeCritic", "SuccessorCritic"],
    "analysis.explanation": ["Explanation", "explain"],
    "analysis.annotate": ["annotate"],
    "analysis.verdicts": ["Verdicts", "solve"],
    "search.solver": ["TooLargeError"],
    "value.catalogue": ["features_for"],
    "value.features": ["Features"],
    "loop": ["Lesson"],
    "generators": ["InitialBoard", "RandomBoards", "RandomOpenings", "UnplayedMoves"],
    "learners": [
        "LMS",
        "ConvergenceWarning",
        "DivergenceError",
        "GradientDescent",
        "Network",
        "NormalEquation",
    ],
    "play.cluster": ["Cluster"],
    "performance": ["SelfPlay"],
    "play.recording": ["RecordTraces", "RecordVectorTraces"],
    "schedule": ["Round", "rounds"],
    "traces": ["Trace", "Traces"],
    "training.run": ["Interrupted", "train"],
    "training.checkpoint": ["Run"],
    "value.function": ["Value"],
    "storage.weights": ["load", "save"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("boardlearn")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"boardlearn.{module}"), name)
    raise AttributeError(f"module 'boardlearn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
