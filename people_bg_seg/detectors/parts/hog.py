"""Felzenszwalb's 32-channel histograms of oriented gradients, as bytes.

The image streams through one row of cells at a time, so the working set stays in the first-level cache.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.parts.features import FEATURE_STEPS, Features
from people_bg_seg.imaging.simd.kernel import inlined, kernel
from people_bg_seg.imaging.simd.target import LANES, SLACK
from people_bg_seg.imaging.simd.vector import absolute, arange, convert, full, load, sqrt, store, unzip, where

CHANNELS = 32
_PAIR = 2 * LANES
_VOTE_STEPS = 512  # per grey level of gradient: the most that keeps four rows of votes within 16 bits
_TAN_10, _TAN_30, _TAN_50, _TAN_70 = (math.tan(math.radians(degrees)) for degrees in (10, 30, 50, 70))
_PADDING_QUAD = FEATURE_STEPS << 24


def hog(planes: NDArray[np.uint8], cell_px: int, padding: tuple[int, int]) -> Features:
    """Describe an image of shape (colours, height, width) on cells of 4 or 8 px.

    `padding` is the number of (rows, columns) of cells added before the image; one more follows it.
    Channels 0-17 are signed orientations, 18-26 unsigned ones, 27-30 energies, and 31 marks the padding.
    """
    colours, height, width = planes.shape
    rows, columns = ((side + cell_px // 2) // cell_px for side in (height, width))
    shape = rows + 2 * padding[0] + 1, columns + 2 * padding[1] + 1
    quads = np.zeros((CHANNELS // 4, shape[0] * shape[1] + SLACK), np.int32)
    quads[-1] = _PADDING_QUAD
    pixels = np.empty(planes.size + SLACK, np.uint8)
    pixels[:-SLACK] = planes.reshape(-1)

    cell_stride = (columns + LANES) // LANES * LANES
    votes = np.zeros(3 * 18 * cell_stride * cell_px + SLACK, np.int32)
    cells = np.zeros((_SCRATCH_ROWS, cell_stride + LANES), np.float32)
    origin = padding[0] * shape[1] + padding[1]
    _hog(pixels, (colours, height, width), cell_px, rows, columns, votes, cells, quads, origin, shape[1])
    return Features(quads, *shape)


# Rows of the `cells` scratch array. Each item is held for two rows of cells, the even and the odd one.
_HISTOGRAM, _ENERGY, _NORMALISER, _SCRATCH_ROWS = 0, 36, 38, 40


@inlined
def _gradient(pixels: Any, shape: Any, y: int, x: int) -> Any:
    """The orientation bin and the magnitude of the strongest colour's gradient, from pixel (y, x) on."""
    colours, height, width = shape
    dx = dy = strength = full(LANES, 0, np.float32)
    for colour in range(colours if 0 < y < height - 1 else 0):
        at = (colour * height + y) * width + x
        across = convert(load(pixels, at + 1, LANES), np.int32) - convert(load(pixels, at - 1, LANES), np.int32)
        down = convert(load(pixels, at + width, LANES), np.int32) - convert(load(pixels, at - width, LANES), np.int32)
        new_dx, new_dy = convert(across, np.float32), convert(down, np.float32)
        new_strength = new_dx * new_dx + new_dy * new_dy
        stronger = new_strength > strength
        dx, dy, strength = where(stronger, new_dx, dx), where(stronger, new_dy, dy), max(new_strength, strength)

    run, rise = absolute(dx), absolute(dy)
    one = full(LANES, 1, np.int32)
    angle = where(rise > run * _TAN_10, one, 0) + where(rise > run * _TAN_30, one, 0)
    angle += where(rise > run * _TAN_50, one, 0) + where(rise > run * _TAN_70, one, 0)
    # A vertical gradient lies between two bins. As in voc-release, it takes 4 or 13.
    angle = where(where(dx == 0, dy, dx) < 0, one * 9 - angle, angle)
    return where((dy < 0) & (angle > 0), one * 18 - angle, angle), sqrt(strength)


@inlined
def _vote(pixels: Any, shape: Any, cell_px: int, top: int, phase: int, votes: Any, row_stride: int) -> None:
    """Share four rows of gradients, `phase` rows past a cell's centre, between the cells above and below.

    Both shares travel in one int32, 16 bits each. `votes` holds 18 rows for above, then 18 for below.
    """
    width = shape[2]
    steps = _VOTE_STEPS // (2 * cell_px) ** 2
    below = 2 * phase + 1
    shares = (below << 16) + 2 * cell_px - below
    next_row = (2 << 16) - 2
    for x in range(0, width, LANES):
        position = arange(LANES) + x
        weight = where((position > 0) & (position < width - 1), full(LANES, steps, np.float32), 0)
        bin0, size0 = _gradient(pixels, shape, top, x)
        bin1, size1 = _gradient(pixels, shape, top + 1, x)
        bin2, size2 = _gradient(pixels, shape, top + 2, x)
        bin3, size3 = _gradient(pixels, shape, top + 3, x)
        vote0 = convert(size0 * weight + 0.5, np.int32) * shares
        vote1 = convert(size1 * weight + 0.5, np.int32) * (shares + next_row)
        vote2 = convert(size2 * weight + 0.5, np.int32) * (shares + 2 * next_row)
        vote3 = convert(size3 * weight + 0.5, np.int32) * (shares + 3 * next_row)
        for o in range(18):
            both = where(bin0 == o, vote0, 0) + where(bin1 == o, vote1, 0)
            both += where(bin2 == o, vote2, 0) + where(bin3 == o, vote3, 0)
            above_at, below_at = o * row_stride + x, (18 + o) * row_stride + x
            if phase == 0:
                store(votes, above_at, load(votes, below_at, LANES) + (both & 0xFFFF))
                store(votes, below_at, both >> 16)
            else:
                store(votes, above_at, load(votes, above_at, LANES) + (both & 0xFFFF))
                store(votes, below_at, load(votes, below_at, LANES) + (both >> 16))


@inlined
def _pool(votes: Any, source: int, target: int, length: int, cell_px: int) -> None:
    """Share `length` votes between the cells to their left and right.

    The bilinear weights (1 3 5 7 7 5 3 1 for 4 px) factor into a halving by 1 3 3 1 and halvings by 1 2 1.
    """
    for x in range(0, length // 2, LANES):
        first, second = unzip(load(votes, source + 2 * x, _PAIR))
        third, fourth = unzip(load(votes, source + 2 * x + 2, _PAIR))
        inner = second + third
        store(votes, target + x, first + fourth + inner + inner + inner)
    size = 4
    while size <= cell_px:
        for x in range(0, length // size, LANES):
            first, second = unzip(load(votes, target + 2 * x, _PAIR))
            third, _ = unzip(load(votes, target + 2 * x + 2, _PAIR))
            store(votes, target + x, first + second + second + third)
        size *= 2


@inlined
def _keep_histograms(votes: Any, pooled: int, cells: Any, parity: int, columns: int) -> None:
    """Move one row's pooled votes into `cells`, with each cell's energy, repeated once past both ends."""
    stride = cells.shape[1]
    energy_at = (_ENERGY + parity) * stride
    for x in range(0, columns, LANES):
        energy = full(LANES, 0, np.float32)
        for o in range(9):
            forward = convert(load(votes, pooled + o * (stride - LANES) + x, LANES), np.float32)
            backward = convert(load(votes, pooled + (o + 9) * (stride - LANES) + x, LANES), np.float32)
            store(cells, (_HISTOGRAM + 18 * parity + o) * stride + x, forward)
            store(cells, (_HISTOGRAM + 18 * parity + o + 9) * stride + x, backward)
            energy += (forward + backward) * (forward + backward)
        store(cells, energy_at + 1 + x, energy)
    cells[_ENERGY + parity, 0] = cells[_ENERGY + parity, 1]
    cells[_ENERGY + parity, columns + 1] = cells[_ENERGY + parity, columns]


@inlined
def _normalise_blocks(cells: Any, upper: int, lower: int, parity: int, columns: int) -> None:
    """The normalisers of the 2x2 blocks that span the energy rows `upper` and `lower`."""
    stride = cells.shape[1]
    for x in range(0, columns + 1, LANES):
        up, down = (_ENERGY + upper) * stride + x, (_ENERGY + lower) * stride + x
        block = load(cells, up, LANES) + load(cells, up + 1, LANES)
        block += load(cells, down, LANES) + load(cells, down + 1, LANES)
        normaliser = full(LANES, 1, np.float32) / sqrt(block + 1e-4 * _VOTE_STEPS**2)
        store(cells, (_NORMALISER + parity) * stride + x, normaliser)


@inlined
def _to_byte(values: Any, factor: float) -> Any:
    return convert(values * (factor * FEATURE_STEPS) + 0.5, np.int32)


@inlined
def _describe_row(cells: Any, parity: int, columns: int, channels: Any, quads: Any, start: int) -> None:
    """Write the 32 channels of one row of cells."""
    stride = cells.shape[1]
    above, below = (_NORMALISER + parity) * stride, (_NORMALISER + 1 - parity) * stride
    for x in range(0, columns, LANES):
        n0, n1 = load(cells, below + x + 1, LANES), load(cells, above + x + 1, LANES)
        n2, n3 = load(cells, below + x, LANES), load(cells, above + x, LANES)
        t0 = t1 = t2 = t3 = full(LANES, 0, np.float32)
        for o in range(18):
            signed = load(cells, (_HISTOGRAM + 18 * parity + o) * stride + x, LANES)
            h0, h1, h2, h3 = min(signed * n0, 0.2), min(signed * n1, 0.2), min(signed * n2, 0.2), min(signed * n3, 0.2)
            store(channels, o * LANES, _to_byte((h0 + h1) + (h2 + h3), 0.5))
            t0, t1, t2, t3 = t0 + h0, t1 + h1, t2 + h2, t3 + h3
        for o in range(9):
            at = (_HISTOGRAM + 18 * parity + o) * stride + x
            both = load(cells, at, LANES) + load(cells, at + 9 * stride, LANES)
            total = (min(both * n0, 0.2) + min(both * n1, 0.2)) + (min(both * n2, 0.2) + min(both * n3, 0.2))
            store(channels, (18 + o) * LANES, _to_byte(total, 0.5))
        for j, texture in enumerate((t0, t1, t2, t3)):
            store(channels, (27 + j) * LANES, _to_byte(texture, 0.2357))
        store(channels, 31 * LANES, full(LANES, 0, np.int32))

        inside = arange(LANES) + x < columns
        for quad in range(CHANNELS // 4):
            at = 4 * quad * LANES
            packed = load(channels, at, LANES) | load(channels, at + LANES, LANES) << 8
            packed = packed | load(channels, at + 2 * LANES, LANES) << 16 | load(channels, at + 3 * LANES, LANES) << 24
            padding = _PADDING_QUAD if quad == CHANNELS // 4 - 1 else 0
            store(quads, quad * quads.shape[1] + start + x, where(inside, packed, padding))


@kernel
def _hog(
    pixels: Any,
    shape: Any,
    cell_px: int,
    rows: int,
    columns: int,
    votes: Any,
    cells: Any,
    quads: Any,
    origin: int,
    quad_stride: int,
) -> None:
    row_stride = (cells.shape[1] - LANES) * cell_px
    # Start on a cache line, and leave zeros before the first pixel for the pooling to read.
    first = 16 + (-(np.int64(votes.ctypes.data) // 4)) % 16
    aligned = votes[first:]
    pooled = first + 36 * row_stride
    channels = votes[pooled + 9 * row_stride :]
    for row in range(-1, rows + 1):
        if row < rows:
            for phase in range(0, cell_px, 4):
                _vote(pixels, shape, cell_px, row * cell_px + cell_px // 2 + phase, phase, aligned, row_stride)
            if row < 0:
                continue
            _pool(votes, first - cell_px // 2, pooled, 18 * row_stride, cell_px)
            _keep_histograms(votes, pooled, cells, row & 1, columns)
        _normalise_blocks(cells, max(row - 1, 0) & 1, min(row, rows - 1) & 1, row & 1, columns)
        if row > 0:
            _describe_row(cells, (row - 1) & 1, columns, channels, quads, origin + (row - 1) * quad_stride)
