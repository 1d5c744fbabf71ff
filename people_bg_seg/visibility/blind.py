"""Frames that show no scene. A detector finds nobody in them, which must not pass for "all clear"."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.resizing import halved

_THUMBNAIL_SIDE = 90  # the short side is halved until it is below this
_CLIPPED_SHARE = 0.97
_BLACK, _WHITE = 4, 250
_EDGE_SHARE = 0.007  # less than one straight edge across the thumbnail covers
_MIN_EDGE = 2.0  # grey levels: above what rounding and JPEG leave in a smooth ramp
_MIN_EDGE_OVER_NOISE = 5.0  # noise alone reaches 2.5
_MIN_EDGE_OVER_RANGE = 0.08  # below it, the brightness changes but nothing is in focus
_ACROSS_EDGE = np.array([1, 1, -2, -2, 1, 1], np.float32) / 2  # a second difference: zero on a ramp
_ALONG_EDGE = np.full(5, 0.2, np.float32)


def why_blind(image: NDArray[np.uint8]) -> str | None:
    """None if the frame shows a scene: some edges that stand out from its noise, however dim."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
    small, block = grey, 2
    while min(small.shape) >= 2 * _THUMBNAIL_SIDE:
        small, block = halved(small), 2 * block
    thumbnail = halved(small.astype(np.float32))

    darkest, dark, bright, brightest = _quantiles(
        cv2.convertScaleAbs(thumbnail), 0.005, 1 - _CLIPPED_SHARE, _CLIPPED_SHARE, 0.995
    )
    if bright <= _BLACK:
        return "the frame is black"
    if dark >= _WHITE:
        return "the frame is saturated"

    edges = _edges(thumbnail)

    def lacks_edges(strength: float) -> bool:
        return bool(np.count_nonzero(edges >= strength) < _EDGE_SHARE * edges.size)

    if lacks_edges(max(_MIN_EDGE, _MIN_EDGE_OVER_RANGE * (brightest - darkest))):
        return "the frame has no detail; the lens may be covered"
    # Averaging shrinks noise by the block's side.
    if lacks_edges(_MIN_EDGE_OVER_NOISE * _noise(grey) / block) or _is_uncorrelated(thumbnail):
        return "the frame holds only noise"
    return None


def _quantiles(values: NDArray[Any], *shares: float) -> list[float]:
    """Of small whole numbers, which are quicker to count than to sort."""
    return np.searchsorted(np.bincount(values.ravel()).cumsum(), np.multiply(shares, values.size), "right").tolist()


def _edges(image: NDArray[np.float32]) -> NDArray[np.float32]:
    upright, level = (
        cv2.sepFilter2D(image, -1, _ACROSS_EDGE, _ALONG_EDGE),
        cv2.sepFilter2D(image, -1, _ALONG_EDGE, _ACROSS_EDGE),
    )
    return np.maximum(np.abs(upright), np.abs(level))[3:-3, 3:-3]


def _noise(grey: NDArray[np.uint8]) -> float:
    """The deviation of the pixel noise, from a sparse sample of diagonal differences, which edges hardly touch."""
    step = max(3, min(grey.shape) // 32)
    a, b, c, d = (
        grey[y : y - 2 or None : step, x : x - 2 or None : step].astype(np.int16) for y in (0, 2) for x in (0, 2)
    )
    return _quantiles(np.abs(a - b - c + d), 0.5)[0] / (2 * 0.6745)


def _is_uncorrelated(image: NDArray[np.float32]) -> bool:
    """Noise in rows or columns is unrelated to its neighbours along one axis, and coarse noise further along both."""
    variance = float(cv2.meanStdDev(image)[1][0, 0]) ** 2

    def correlations(lag: int) -> list[float]:
        pairs = (image[lag:], image[:-lag]), (image[:, lag:], image[:, :-lag])
        return [1 - cv2.norm(a, b, cv2.NORM_L2SQR) / a.size / (2 * variance) for a, b in pairs]

    return min(correlations(1)) < 0.25 or max(correlations(3)) < 0.15
