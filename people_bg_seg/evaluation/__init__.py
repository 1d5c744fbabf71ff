"""Measuring and calibrating on labelled data, and the benchmark."""
