"""The images that training leaves alone, to set thresholds and scores on."""

from pathlib import Path

from people_bg_seg.io.datasets import Sample, read_dataset

_EVERY = 5


def split_held_out(samples: list[Sample], calibration: Path | None) -> tuple[list[Sample], list[Sample]]:
    """The samples to train on, and those held out: the `calibration` data set, or else every fifth."""
    if calibration:
        return samples, read_dataset(calibration)
    return [sample for number, sample in enumerate(samples) if number % _EVERY], samples[::_EVERY]
