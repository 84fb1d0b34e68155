"""Concept learning and the general-to-specific ordering: chapter 2 of Mitchell's *Machine Learning*."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # the names in __init__.pyi
