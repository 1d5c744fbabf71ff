"""What a person looks like: the colours of the top, the middle and the bottom of their box."""

from typing import Any

import numpy as np

from people_bg_seg.imaging.arrays import Boxes, Doubles, Floats, Levels, Pixels
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL
from people_bg_seg.imaging.simd.kernel import kernel

_ROWS, _COLUMNS = 24, 10  # of samples in a box
_BANDS, _STEPS = 3, 4
_EVEN_ODDS_AT, _ODDS_PER_DISTANCE, _ODDS_RANGE = 0.36, 22, (-4, 6)
FEATURES = _BANDS * _STEPS**3


def appearances(image: Pixels, levels: Levels, boxes: Boxes) -> Floats:
    """Unit vectors: the square roots of colour histograms, in which a pixel counts by its confidence."""
    pixels = image.reshape(*levels.shape, -1)
    pixels.flags.writeable = False  # as a message's are, so that one compiled kernel serves both
    counts = _histograms(pixels, levels, CONFIDENCE_OF_LEVEL, boxes)
    return np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9))


def unlike_odds(some: Floats, others: Floats) -> Floats:
    """For each pair, the log odds that they are two people, from the Hellinger distance of their histograms."""
    odds = _ODDS_PER_DISTANCE * (np.sqrt(np.maximum(1 - some @ others.T, 0)) - _EVEN_ODDS_AT)
    return np.minimum(np.maximum(odds, _ODDS_RANGE[0]), _ODDS_RANGE[1])


def blended(old: Floats, new: Floats, shares: Doubles) -> Floats:
    """Each row's histograms mixed, with its share of the new one."""
    share = shares[:, None].astype(np.float32)
    return np.sqrt((1 - share) * old**2 + share * new**2)


@kernel
def _histograms(image: Any, levels: Any, confidence: Any, boxes: Any) -> Any:
    """Each sample is shared between the eight nearest colours, so that a small change of light moves little."""
    height, width, channels = image.shape
    counts = np.zeros((len(boxes), FEATURES), np.float32)
    for n in range(len(boxes)):
        for row in range(_ROWS):
            y = min(int(boxes[n, 1] + (row + 0.5) / _ROWS * (boxes[n, 3] - boxes[n, 1])), height - 1)
            for column in range(_COLUMNS):
                x = min(int(boxes[n, 0] + (column + 0.5) / _COLUMNS * (boxes[n, 2] - boxes[n, 0])), width - 1)
                blue, green, red = image[y, x, 0], image[y, x, channels // 2], image[y, x, channels - 1]
                total = 30.0 + blue + green + red
                light = np.sqrt((total - 30) / 766) * (_STEPS - 1)
                warm = min(max(1.5 + 8 * (1.0 * red - blue) / total, 0.0), _STEPS - 1.001)
                leafy = min(max(1.5 + 8 * (2.0 * green - red - blue) / total, 0.0), _STEPS - 1.001)
                i, j, k = int(light), int(warm), int(leafy)
                first = ((row * _BANDS // _ROWS * _STEPS + i) * _STEPS + j) * _STEPS + k
                weight = confidence[levels[y, x]] * min(column + 0.5, _COLUMNS - column - 0.5)
                for a in range(2):
                    for b in range(2):
                        for c in range(2):
                            share = abs(1 - a - light + i) * abs(1 - b - warm + j) * abs(1 - c - leafy + k)
                            counts[n, first + (a * _STEPS + b) * _STEPS + c] += weight * share
    return counts
