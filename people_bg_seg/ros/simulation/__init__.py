"""A small simulated world to test against."""
