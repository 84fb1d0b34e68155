"""The book's generalizer: three ways to fit a linear model, and three networks. They know arrays, not games.

The LMS rule itself is in `lms_rule.py`.
"""

from boardlearn.learners.convolutional_network import ConvolutionalNetwork
from boardlearn.learners.deep_network import DeepNetwork
from boardlearn.learners.errors import ConvergenceWarning, DivergenceError
from boardlearn.learners.gradient_descent import GradientDescent
from boardlearn.learners.lms import LMS
from boardlearn.learners.network import Network
from boardlearn.learners.normal_equation import NormalEquation

__all__ = [
    "LMS",
    "ConvergenceWarning",
    "ConvolutionalNetwork",
    "DeepNetwork",
    "DivergenceError",
    "GradientDescent",
    "Network",
    "NormalEquation",
]
