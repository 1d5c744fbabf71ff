"""Tani and Hotta's bag-of-words detector."""
