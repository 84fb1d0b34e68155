"""Linear regression on a user's table."""

from boardlearn.regression.model import Regression, fit_table

__all__ = ["Regression", "fit_table"]
