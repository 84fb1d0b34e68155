"""Three ways to fit h(x) = w₀ + w₁x₁ + … + wₙxₙ by least squares. They know arrays, not games."""

from boardlearn.learners.errors import ConvergenceWarning, DivergenceError
from boardlearn.learners.gradient_descent import GradientDescent
from boardlearn.learners.lms import LMS
from boardlearn.learners.normal_equation import NormalEquation

__all__ = ["LMS", "ConvergenceWarning", "DivergenceError", "GradientDescent", "NormalEquation"]
