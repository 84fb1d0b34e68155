"""Concept learning and the general-to-specific ordering: chapter 2 of Mitchell's *Machine Learning*."""

from boardlearn.concept.attributes import Attributes
from boardlearn.concept.boundaries import OrderedSpace
from boardlearn.concept.conjunctions import Conjunction, Conjunctions
from boardlearn.concept.drawing import draw
from boardlearn.concept.enjoysport import ENJOYSPORT, ENJOYSPORT_EXAMPLES
from boardlearn.concept.examples import Example
from boardlearn.concept.finite import AllSubsets, Disjunctions, FiniteSpace
from boardlearn.concept.learners import CandidateElimination, FindS, ListThenEliminate, Step
from boardlearn.concept.limits import LimitError
from boardlearn.concept.rectangles import Rectangle, Rectangles
from boardlearn.concept.spaces import Hypothesis, HypothesisSpace
from boardlearn.concept.tables import read_examples
from boardlearn.concept.version_spaces import VersionSpace, Votes

__all__ = [
    "ENJOYSPORT",
    "ENJOYSPORT_EXAMPLES",
    "AllSubsets",
    "Attributes",
    "CandidateElimination",
    "Conjunction",
    "Conjunctions",
    "Disjunctions",
    "Example",
    "FindS",
    "FiniteSpace",
    "Hypothesis",
    "HypothesisSpace",
    "LimitError",
    "ListThenEliminate",
    "OrderedSpace",
    "Rectangle",
    "Rectangles",
    "Step",
    "VersionSpace",
    "Votes",
    "draw",
    "read_examples",
]
