"""Confidence as a byte on a logarithmic scale, where a product is a subtraction and faint evidence keeps its order."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEVELS_PER_DOUBLING = 16
CONFIDENCE_OF_LEVEL = np.exp2((np.arange(256) - 255) / LEVELS_PER_DOUBLING).astype(np.float32)


def level_drops(factors: ArrayLike) -> NDArray[np.uint8]:
    """How many levels a confidence loses when multiplied by each factor from 0 to 1."""
    drops = -LEVELS_PER_DOUBLING * np.log2(np.maximum(factors, 1e-9))
    return np.rint(drops).clip(0, 255).astype(np.uint8)


def first_level_reaching(threshold: float) -> int:
    return int(np.searchsorted(CONFIDENCE_OF_LEVEL, np.float32(threshold)))


def levels_of_logits(logits: NDArray[np.float32]) -> NDArray[np.uint8]:
    drops = LEVELS_PER_DOUBLING * np.log2(1 + np.exp(-np.maximum(logits, -20)))
    return 255 - np.minimum(drops + 0.5, 255).astype(np.uint8)
