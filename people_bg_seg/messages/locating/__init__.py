"""Bringing together a frame, its depth and its pose."""
