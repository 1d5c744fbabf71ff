"""Batch runs, evaluation and the benchmark."""
