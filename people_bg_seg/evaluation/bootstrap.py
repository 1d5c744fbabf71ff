"""How far pooled figures could move on other images of the same kind."""

import cv2
import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.float64]

_DRAWS = 2000
_DRAWS_AT_ONCE = 100


def level_counts(levels: NDArray[np.uint8], where: NDArray[np.bool_]) -> Counts:
    """How many of the chosen pixels have each confidence level."""
    return cv2.calcHist([levels], [0], where.view(np.uint8), [256], [0, 256]).ravel().astype(np.float64)


def resampled_sums(rows: Counts) -> Counts:
    """The sum over images, for each of many seeded draws of the images with replacement."""
    random, count = np.random.default_rng(0), len(rows)
    weights = (
        random.multinomial(count, np.full(count, 1 / count), _DRAWS_AT_ONCE) for _ in range(_DRAWS // _DRAWS_AT_ONCE)
    )
    return np.concatenate([np.tensordot(some, rows, 1) for some in weights])


def shares_below(counts: Counts) -> Counts:
    """For level counts along the last axis: the share of the pixels below each level, and last 1."""
    below = np.concatenate([np.zeros_like(counts[..., :1]), counts.cumsum(axis=-1)], axis=-1)
    return below / np.maximum(below[..., -1:], 1)
