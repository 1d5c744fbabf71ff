"""Colour names, and the mode filters that smooth them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.simd.kernel import kernel
from people_bg_seg.imaging.simd.target import LANES
from people_bg_seg.imaging.simd.vector import full, load, store, where

NAMES = "black", "blue", "brown", "grey", "green", "orange", "pink", "purple", "red", "white", "yellow"
TABLE_SHAPE = 32, 32, 32  # blue, green, red
MODE_SIZES = 3, 5, 7, 9, 11
_NAME_COUNT = len(NAMES)
_BYTES = 4 * LANES
_OUTSIDE = 255


def look_up(table: NDArray[np.uint8], image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each BGR pixel's entry in a table of TABLE_SHAPE."""
    blue, green, red = (image >> 3).astype(np.uint16).transpose(2, 0, 1)
    return table.take(blue << 10 | green << 5 | red)


def mode_filtered(names: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    """The commonest name in each window, clipped at the borders. A tie keeps the centre, or else the lowest name."""
    (height, width), reach = names.shape, size // 2
    padded = np.full((height + 2 * reach, width + 2 * reach + 2 * _BYTES), _OUTSIDE, np.uint8)
    padded[reach : reach + height, reach : reach + width] = names
    filtered = np.empty((height, width + _BYTES), np.uint8)
    _mode(padded, size, width, filtered)
    return filtered[:, :width]


@kernel
def _mode(padded: Any, size: int, width: int, filtered: Any) -> None:
    stride, one = padded.shape[1], full(_BYTES, 1, np.uint8)
    columns = np.zeros((_NAME_COUNT, stride), np.uint8)  # each name's count in the window's rows
    for y in range(len(padded)):
        for name in range(_NAME_COUNT):
            for x in range(0, width + size, _BYTES):
                counts = load(columns, name * stride + x, _BYTES)
                counts += where(load(padded, y * stride + x, _BYTES) == name, one, 0)
                if y >= size:
                    counts = counts - where(load(padded, (y - size) * stride + x, _BYTES) == name, one, 0)
                store(columns, name * stride + x, counts)
        if y < size - 1:
            continue
        for x in range(0, width, _BYTES):
            centre = load(padded, (y - size // 2) * stride + x + size // 2, _BYTES)
            most = winner = full(_BYTES, 0, np.uint8)
            for name in range(_NAME_COUNT):
                votes = full(_BYTES, 0, np.uint8)
                for offset in range(size):
                    votes += load(columns, name * stride + x + offset, _BYTES)
                votes = votes + votes + where(centre == name, one, 0)
                most, winner = max(most, votes), where(votes > most, full(_BYTES, name, np.uint8), winner)
            store(filtered, (y - size + 1) * filtered.shape[1] + x, winner)
