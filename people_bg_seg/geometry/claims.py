"""Which of the cells in a detection's box are that person's."""

from typing import Any

import numpy as np

from people_bg_seg.geometry.cells import SURE, Cells
from people_bg_seg.geometry.surfaces import NOBODY, Owners
from people_bg_seg.imaging.arrays import BoolMask, Boxes, Doubles, Floats
from people_bg_seg.imaging.simd.kernel import kernel

_BODY_DEPTH_M = 0.45  # cells this far before or behind the box's main depth are the same person's
_MIN_MEASURED = 0.1  # the main depth's votes against the holes'; fewer may be only the background at their rim
_FLAT_VOTE = 0.2
_MISSING_LEGS, _FOOT_WIDTH = 0.5, 0.2  # as shares of a box's height and width
_BINS, _BIN_OF_1_M, _BINS_PER_DOUBLING = 128, 32, 8


def claim_cells(
    cells: Cells, flat: BoolMask, boxes: Boxes, deepest: Doubles, first: int, owners: Owners, depth: Floats
) -> Doubles:
    """Each box in turn takes the free masked cells near its main depth, and the holes that are likely a person.

    It writes the boxes' numbers, from `first` on, to `owners`, and fills those holes in `depth`. `deepest` is the
    greatest depth at which a person could fill each box. Returns a row for each box: its main depth (NaN if it has
    none), its cells, and those of them that lie on planes.
    """
    return _claim(cells.windows(boxes), deepest, cells.confidence, flat, SURE, first, owners, depth)


def down_to_the_feet(cells: Cells, boxes: Boxes) -> Boxes:
    """A box often ends at the ankles, or at the knees of someone close. The mask shows how far down they go."""
    windows, longer = cells.windows(boxes), boxes.copy()
    bottoms = _bottoms(windows, cells.sure)
    longer[:, 3] = np.where(bottoms > windows[:, 3] + 1, bottoms * cells.size_px[3], boxes[:, 3])
    return longer


@kernel
def _bottoms(windows: Any, sure: Any) -> Any:
    """The first row below each window that has too few sure cells. Those in a lower window are someone else's."""
    bottoms = windows[:, 3].copy()
    for n in range(len(windows)):
        x0, y0, x1, y1 = windows[n, 0], windows[n, 1], windows[n, 2], windows[n, 3]
        for y in range(y1, min(y1 + int(_MISSING_LEGS * (y1 - y0)), len(sure))):
            count = 0
            for x in range(x0, x1):
                own = sure[y, x]
                for m in range(len(windows) if own else 0):
                    own &= not (windows[m, 0] <= x < windows[m, 2] and windows[m, 1] <= y < windows[m, 3])
                count += own
            if count <= _FOOT_WIDTH * (x1 - x0):
                break
            bottoms[n] = y + 1
    return bottoms


@kernel
def _claim(
    windows: Any, deepest: Any, confidence: Any, flat: Any, sure: float, first: int, owners: Any, depth: Any
) -> Any:
    table = np.zeros((len(windows), 3))
    for n in range(len(windows)):
        x0, y0, x1, y1 = windows[n, 0], windows[n, 1], windows[n, 2], windows[n, 3]
        # Cells vote for their depth by their confidence, and count for less towards the box's sides.
        votes, flat_votes, depths = np.zeros(_BINS), np.zeros(_BINS), np.zeros(_BINS)
        holes, peak = 0.0, 0.0
        for y in range(y0, y1):
            for x in range(x0, x1):
                if confidence[y, x] > 0 and owners[y, x] == NOBODY:
                    z, peak = depth[y, x], max(peak, confidence[y, x])
                    vote = confidence[y, x] * min(x + 0.5 - x0, x1 - x - 0.5)
                    if np.isnan(z):
                        holes += vote
                    elif np.isfinite(z):
                        slot = min(max(int(_BIN_OF_1_M + _BINS_PER_DOUBLING * np.log2(z)), 1), _BINS - 2)
                        vote *= _FLAT_VOTE if flat[y, x] else 1.0
                        votes[slot] += vote
                        depths[slot] += vote * z
                        flat_votes[slot] += vote * flat[y, x]
        most, main, lies_flat = 0.0, np.nan, False
        for slot in range(1, _BINS - 1):
            total = votes[slot - 1] + votes[slot] + votes[slot + 1]
            if total > most:
                most, main = total, (depths[slot - 1] + depths[slot] + depths[slot + 1]) / total
                lies_flat = flat_votes[slot - 1] + flat_votes[slot] + flat_votes[slot + 1] > _FLAT_VOTE * total
        if most < (_MIN_MEASURED if main <= deepest[n] else 1.0) * holes:
            main = np.nan
        likely, size, flats = min(sure, peak / 2), 0, 0
        for y in range(y0, y1):
            for x in range(x0, x1):
                if confidence[y, x] > 0 and owners[y, x] == NOBODY:
                    if np.isnan(depth[y, x]):
                        if confidence[y, x] >= likely:
                            owners[y, x], depth[y, x], size = first + n, main, size + 1
                    elif abs(depth[y, x] - main) < _BODY_DEPTH_M and (
                        not flat[y, x] or (lies_flat and confidence[y, x] >= likely)
                    ):
                        owners[y, x], size, flats = first + n, size + 1, flats + flat[y, x]
        table[n, 0], table[n, 1], table[n, 2] = main, size, flats
    return table
