"""The nearest visual word of each descriptor."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.bow.descriptors import LENGTH
from people_bg_seg.imaging.simd.kernel import inlined, kernel
from people_bg_seg.imaging.simd.products import TILE, packed, tile_products
from people_bg_seg.imaging.simd.vector import full, store, where

NO_WORD = -1
_QUADS = LENGTH // 4


class VisualWords:
    def __init__(self, words: NDArray[np.uint8]) -> None:
        """`words` has the shape (N, 128), and no element above 127."""
        padded = np.concatenate([words, words[[0] * (-len(words) % 4)]])  # a tie goes to the earlier word
        self._words = packed(padded.view(np.int8), 0)
        self._lengths = (padded.astype(np.int32) ** 2).sum(axis=1, dtype=np.int32)

    def assign(self, descriptors: NDArray[np.uint8]) -> NDArray[np.int32]:
        """The word of each descriptor along the last axis, exactly; NO_WORD for a zero descriptor."""
        quads = np.ascontiguousarray(descriptors).view(np.int32).reshape(-1, _QUADS)
        found = np.full(len(quads), NO_WORD, np.int32)
        _assign(quads, np.flatnonzero(quads.any(axis=1)), self._words, self._lengths, found)
        return found.reshape(descriptors.shape[:-1])


@inlined
def _keep_nearer(best: Any, nearest: Any, dots: Any, length: int, word: int) -> tuple[Any, Any]:
    closeness = dots + dots - length
    return max(best, closeness), where(closeness > best, full(TILE, word, np.int32), nearest)


@kernel
def _assign(descriptors: Any, chosen: Any, words: Any, lengths: Any, found: Any) -> None:
    tile, answers, taps = np.zeros((_QUADS, TILE), np.int32), np.empty(TILE, np.int32), np.arange(_QUADS) * TILE
    for start in range(0, len(chosen), TILE):
        some = chosen[start : start + TILE]
        for lane in range(len(some)):
            for quad in range(_QUADS):
                tile[quad, lane] = descriptors[some[lane], quad]
        best, nearest = full(TILE, -(2**31), np.int32), full(TILE, 0, np.int32)
        for word in range(0, len(lengths), 4):
            a, b, c, d = tile_products(tile, 0, taps, words, word // 4)
            best, nearest = _keep_nearer(best, nearest, a, lengths[word], word)
            best, nearest = _keep_nearer(best, nearest, b, lengths[word + 1], word + 1)
            best, nearest = _keep_nearer(best, nearest, c, lengths[word + 2], word + 2)
            best, nearest = _keep_nearer(best, nearest, d, lengths[word + 3], word + 3)
        store(answers, 0, nearest)
        for lane in range(len(some)):
            found[some[lane]] = answers[lane]
