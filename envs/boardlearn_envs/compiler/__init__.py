"""A compiler of users' Python, which never changes what that Python means.

Every value has the exact class that it has in Python. Where the compiler has no exact translation, or where
Python would raise an error, the machine code *gives up*, and its caller runs the original function.
"""
