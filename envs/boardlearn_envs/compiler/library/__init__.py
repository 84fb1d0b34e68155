"""Python's and NumPy's functions and methods, written in the Python that the compiler knows.

The rules here are compiled, and never run as Python. An `if` on a constant or a type costs nothing, since
only the branch that applies is compiled. Importing these modules fills the table in `rules.py`.
"""

from boardlearn_envs.compiler.library import basics, iterators, lists, of_numpy, operators, sets  # noqa: F401
