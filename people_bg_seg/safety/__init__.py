"""Checks that keep the mask from calling unseen pixels background."""
