"""The built-in feature sets."""
