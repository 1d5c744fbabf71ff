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
_BINS, _BIN_OF_1_M, _BINS_PER_DOUBLING = 128, 32, 8


def claim_cells(cells: Cells, flat: BoolMask, boxes: Boxes, deepest: Doubles) -> tuple[Owners, Floats, Doubles]:
    """Each box in turn takes the masked cells near its main depth, and the holes that are likely a person.

    `deepest` is the greatest depth at which a person could fill each box. Returns the owners, the depth with those
    holes filled, and a row for each box: its main depth (NaN if it has none), its cells, and those on planes.
    """
    windows = np.rint(boxes / cells.size_px).astype(np.int64).clip(0, cells.shape[::-1] * 2)
    owners, depth = np.full(cells.shape, NOBODY, np.int16), cells.depth.copy()
    return owners, depth, _claim(windows, deepest, cells.confidence, flat, SURE, owners, depth)


@kernel
def _claim(windows: Any, deepest: Any, confidence: Any, flat: Any, sure: float, owners: Any, depth: Any) -> Any:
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
                            owners[y, x], depth[y, x], size = n, main, size + 1
                    elif abs(depth[y, x] - main) < _BODY_DEPTH_M and (
                        not flat[y, x] or (lies_flat and confidence[y, x] >= likely)
                    ):
                        owners[y, x], size, flats = n, size + 1, flats + flat[y, x]
        table[n, 0], table[n, 1], table[n, 2] = main, size, flats
    return table
