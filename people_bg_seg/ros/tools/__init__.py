"""The commands that work on a live graph."""
