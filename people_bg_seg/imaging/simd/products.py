"""Exact products of many byte vectors with rows of int8 weights, a tile of four rows at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.simd.dot import SUMS_IN_HALVES, add_dot4, folded
from people_bg_seg.imaging.simd.kernel import inlined
from people_bg_seg.imaging.simd.target import LANES
from people_bg_seg.imaging.simd.vector import full, load

Weights = tuple[NDArray[np.int32], ...]

# Four rows by this many vectors fill the registers that are free for sums.
TILE = LANES * (2 if SUMS_IN_HALVES else 4)
_MIDDLE = 64
_MAX_RUN_WEIGHT = 2**15 // _MIDDLE - 1 if SUMS_IN_HALVES else 2**24


def packed(weights: NDArray[np.int8], zero_point: int) -> Weights:
    """For `tile_products`. Both sides of `weights` are multiples of 4, and `zero_point` is the byte that means 0.

    A row is cut into runs that are light enough for a 16-bit sum to be right at the run's end, whatever the features.
    """
    blocks, taps = len(weights) // 4, weights.shape[1] // 4
    words = np.ascontiguousarray(np.ascontiguousarray(weights).view(np.int32).reshape(blocks, 4, taps).swapaxes(1, 2))
    pairs = words.view(np.int8).reshape(blocks, taps, 4, 2, 2).astype(np.int32)
    sums, sizes = pairs.sum(axis=-1), np.abs(pairs).sum(axis=-1)
    ends, starts = np.zeros((blocks, taps), np.int32), np.zeros((blocks, taps, 4, 2), np.int32)
    every, run, size = np.arange(blocks), np.zeros(blocks, int), np.zeros((blocks, 4, 2), int)
    for tap in range(taps):
        over = (size + sizes[:, tap]).max(axis=(1, 2)) > _MAX_RUN_WEIGHT
        run, size = run + over, size * ~over[:, None, None] + sizes[:, tap]
        ends[every, run] = tap + 1
        starts[every, run] -= _MIDDLE * sums[:, tap]  # so the run sums features less _MIDDLE, from -64 to 63
    lanes = starts.astype(np.int16).view(np.int32)[..., 0] if SUMS_IN_HALVES else starts.sum(axis=-1, dtype=np.int32)
    return words, ends, np.ascontiguousarray(lanes), (_MIDDLE - zero_point) * sums.sum(axis=(1, 3), dtype=np.int32)


@inlined
def _each(four: Any) -> Any:
    a, b = full(TILE, four[0], np.int32), full(TILE, four[1], np.int32)
    return a, b, full(TILE, four[2], np.int32), full(TILE, four[3], np.int32)


@inlined
def tile_products(quads: Any, first: int, taps: Any, weights: Any, block: int) -> Any:
    """Rows `4 * block` on, times `TILE` vectors. Vector v's bytes are the int32s `quads.flat[first + v + taps]`."""
    words, ends, starts, offsets = weights
    total_a, total_b, total_c, total_d = _each(offsets[block])
    run = done = np.uint64(0)
    while done < len(taps):
        a, b, c, d = _each(starts[block, run])
        end = np.uint64(ends[block, run])
        for tap in range(done, end):
            cells = load(quads, first + taps[tap], TILE)
            a, b = add_dot4(a, cells, words[block, tap, 0]), add_dot4(b, cells, words[block, tap, 1])
            c, d = add_dot4(c, cells, words[block, tap, 2]), add_dot4(d, cells, words[block, tap, 3])
        total_a, total_b = total_a + folded(a), total_b + folded(b)
        total_c, total_d = total_c + folded(c), total_d + folded(d)
        run, done = run + np.uint64(1), end
    return total_a, total_b, total_c, total_d
