"""A user's table, for regression and for concepts. Imports no game and no Numba."""

from boardlearn.tables.reader import read_table
from boardlearn.tables.table import Table

__all__ = ["Table", "read_table"]
