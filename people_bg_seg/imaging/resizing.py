"""Resizing. `rescale` gives the same bytes on every CPU, several times as fast as OpenCV's exact variant."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.simd.kernel import inlined, kernel
from people_bg_seg.imaging.simd.pick import pick
from people_bg_seg.imaging.simd.vector import convert, load, store, view

_WEIGHT_BITS = 7
_ONE = 1 << _WEIGHT_BITS
_BLOCK = 8  # outputs from one load of 16 bytes, which is why the factor cannot be below a half
_PAIRS = 2 * _BLOCK
_ROW = 32


def rescale(planes: NDArray[np.uint8], factor: float, shape: tuple[int, ...] | None = None) -> NDArray[np.uint8]:
    """Scale the last two axes by a factor of 0.5 or more. `shape` crops the result, or repeats its edges."""
    if factor < 0.5:
        raise ValueError(f"cannot rescale by {factor}; halve first")
    height, width = planes.shape[-2:]
    rows, columns = shape or (max(1, int(height * factor + 0.5)), max(1, int(width * factor + 0.5)))
    source = np.require(planes, requirements=("C", "W")).reshape(-1, height, width)
    target = np.empty(len(source) * rows * columns + _BLOCK, np.uint8)
    starts, weights = np.empty(columns + _BLOCK, np.int32), np.empty(columns + _BLOCK, np.uint16)
    picks, line = np.empty(2 * len(starts), np.uint8), np.zeros(width + _PAIRS, np.uint8)
    _rescale(source, 1 / factor, rows, columns, starts, weights, picks, line, target)
    return target[:-_BLOCK].reshape(*planes.shape[:-2], rows, columns)


def halved(image: NDArray[Any]) -> NDArray[Any]:
    """The mean of each 2x2 block of an (H, W) or (H, W, 3) image. An odd row or column is left out."""
    height, width = (side // 2 for side in image.shape[:2])
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


@inlined
def _sample(index: int, step: float, size: int) -> tuple[int, int]:
    """The source pixel before the centre of an output pixel, and the weight of the one after."""
    position = min(max(int(((index + 0.5) * step - 0.5) * _ONE + 0.5), 0), (size - 1) * _ONE)
    return position >> _WEIGHT_BITS, position & (_ONE - 1)


@inlined
def _blend(first: Any, second: Any, share: Any) -> Any:
    return convert(((first << _WEIGHT_BITS) + (second - first) * share + _ONE // 2) >> _WEIGHT_BITS, np.uint8)


@kernel
def _rescale(
    source: Any, step: float, rows: int, columns: int, starts: Any, weights: Any, picks: Any, line: Any, target: Any
) -> None:
    count, height, width = source.shape
    for x in range(len(starts)):
        starts[x], weights[x] = _sample(x, step, width)
        picks[2 * x] = starts[x] - starts[x - x % _BLOCK]
        picks[2 * x + 1] = picks[2 * x] + 1
    for plane in range(count):
        for y in range(rows):
            above, share = _sample(y, step, height)
            upper, lower = (plane * height + above) * width, (plane * height + min(above + 1, height - 1)) * width
            for start in range(0, width if width >= _ROW else 0, _ROW):
                x = min(start, width - _ROW)
                first, second = load(source, upper + x, _ROW), load(source, lower + x, _ROW)
                store(line, x, _blend(convert(first, np.uint16), convert(second, np.uint16), share))
            for x in range(width if width < _ROW else 0):
                first1, second1 = load(source, upper + x, 1), load(source, lower + x, 1)
                store(line, x, _blend(convert(first1, np.uint16), convert(second1, np.uint16), share))
            for block in range((columns + _BLOCK - 1) // _BLOCK):
                x = block * _BLOCK
                pairs = view(pick(load(line, starts[x], _PAIRS), load(picks, 2 * x, _PAIRS)), np.uint16)
                blend = _blend(pairs & 255, pairs >> 8, load(weights, x, _BLOCK))
                store(target, (plane * rows + y) * columns + x, blend)


def resized(image: Pixels, width: int, height: int) -> Pixels:
    """Nearly area averaging, at a cost that depends only on the result's size."""
    if 2 * width > image.shape[1]:
        return cv2.resize(image, (width, height))
    return cv2.resize(cv2.resize(image, (2 * width, 2 * height)), (width, height), interpolation=cv2.INTER_AREA)


def same_aspect(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    """For (height, width) pairs, to within the rounding of a resize."""
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) < 0.02


def covering(mask: NDArray[np.uint8], shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """A mask of 0 and 255 at another (height, width), where a pixel is set if any part of it was."""
    if mask.shape == shape[:2]:
        return mask
    return cv2.threshold(cv2.resize(mask, shape[1::-1], interpolation=cv2.INTER_AREA), 0, 255, cv2.THRESH_BINARY)[1]
