"""Python's and NumPy's functions and methods, written in the Python that the compiler knows.

None of this runs as Python. A test of a constant or a type costs nothing, since only one side is compiled.
Importing these modules fills the table in `rules.py`.
"""

from boardlearn_envs.compiler.library import basics, iterators, lists, of_numpy, operators, sets  # noqa: F401
