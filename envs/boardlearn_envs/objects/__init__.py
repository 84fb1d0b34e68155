"""Games whose state is a Python object: a user's own, another library's, or OpenSpiel's."""
