"""Ṽ: feature sets, and the models over them."""
