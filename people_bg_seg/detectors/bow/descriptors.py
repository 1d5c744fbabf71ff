"""Dense, upright RootSIFT at three scales."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.simd.kernel import kernel
from people_bg_seg.imaging.simd.vector import convert, full, load, sqrt, store

STEP_PX = 4
BIN_SIZES_PX = 2, 6, 10  # odd multiples of the cell, so that every bin's centre is a cell's
LENGTH = 128
UNIT = 254  # the length of a descriptor in bytes; elements are held to 127 for the byte dot product
_CELL_PX = 2
_MARGIN = 12  # cells: the reach of the largest descriptor
_BLUR_PX = 0.7
_FLAT = 1.0  # a descriptor of less gradient than this in each pixel shows only noise
_CENTRES = np.arange(4) - 1.5
_WINDOW = np.exp(-(_CENTRES[:, None] ** 2 + _CENTRES**2) / 8.5).astype(np.float32)  # SIFT's Gaussian, for each bin


def describe(grey: NDArray[np.uint8], blur_px: float = _BLUR_PX) -> NDArray[np.uint8]:
    """Descriptors of shape (scales, rows, columns, 128), centred on pixels 2, 6, 10... Flat patches give zeros."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), blur_px)
    across, down = (cv2.Sobel(smooth, -1, *order, ksize=1) for order in ((1, 0), (0, 1)))
    magnitudes, angles = cv2.cartToPolar(across, -down)
    cells = np.zeros((*(side // _CELL_PX + 2 * _MARGIN + 1 for side in grey.shape), 8), np.float32)
    _bin_gradients(magnitudes, angles, cells)
    found = np.zeros((len(BIN_SIZES_PX), *(side // STEP_PX for side in grey.shape), LENGTH), np.uint8)
    for size, descriptors in zip(BIN_SIZES_PX, found, strict=True):
        # A wide triangle is a sum of narrow ones, so the cells serve every scale.
        triangle = np.bartlett(size + 1)[1:-1].astype(np.float32)
        pooled = cv2.sepFilter2D(cells, -1, triangle, triangle) if size > _CELL_PX else cells
        _gather(pooled, size // _CELL_PX, _WINDOW, _FLAT * size**2, descriptors)
    return found


@kernel
def _bin_gradients(magnitudes: Any, angles: Any, cells: Any) -> None:
    """Share each gradient between two of eight directions, and among the cells, which lie on odd pixels."""
    for y in range(magnitudes.shape[0]):
        above, below = (y - 1) // 2 + _MARGIN, y // 2 + _MARGIN
        for x in range(magnitudes.shape[1]):
            left, right = (x - 1) // 2 + _MARGIN, x // 2 + _MARGIN
            turn = angles[y, x] * np.float32(4 / math.pi)
            first, quarter = int(turn), np.float32(0.25) * magnitudes[y, x]
            later = quarter * (turn - np.float32(first))
            for direction, share in ((first & 7, quarter - later), ((first + 1) & 7, later)):
                cells[above, left, direction] += share
                cells[above, right, direction] += share
                cells[below, left, direction] += share
                cells[below, right, direction] += share


@kernel
def _gather(pooled: Any, spacing: int, window: Any, flat: float, descriptors: Any) -> None:
    rows, columns = descriptors.shape[:2]
    raw, sums = np.empty(LENGTH, np.float32), np.empty(8, np.float32)
    first = _MARGIN + (1 - 3 * spacing) // 2
    for row in range(rows):
        for column in range(columns):
            total = full(8, 0, np.float32)
            for i in range(4):
                for j in range(4):
                    cell = (first + 2 * row + i * spacing) * pooled.shape[1] + first + 2 * column + j * spacing
                    values = load(pooled, 8 * cell, 8) * window[i, j]
                    store(raw, 32 * i + 8 * j, values)
                    total += values * values
            store(sums, 0, total)
            length = math.sqrt(sums.sum())
            if length < flat:
                continue
            total = full(8, 0, np.float32)
            for start in range(0, LENGTH, 8):
                total += min(load(raw, start, 8), 0.2 * length)
            store(sums, 0, total)
            scale = UNIT**2 / sums.sum()
            for start in range(0, LENGTH, 16):
                rooted = min(sqrt(min(load(raw, start, 16), 0.2 * length) * scale) + 0.5, 127)
                store(
                    descriptors, (row * columns + column) * LENGTH + start, convert(convert(rooted, np.int32), np.uint8)
                )
