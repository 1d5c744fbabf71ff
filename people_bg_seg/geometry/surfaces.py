"""Connected pieces of the mask: smooth surfaces in depth, and holes that have no depth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import BoolMask, Floats
from people_bg_seg.imaging.simd.kernel import inlined, kernel

_STEP_M, _STEP_PER_M = 0.06, 0.03  # a larger jump between neighbouring cells parts two surfaces
_MIN_CELLS = 6  # smaller pieces are left out
Owners = NDArray[np.int16]  # for each cell, the index of a person, or NOBODY
NOBODY = -1


class Surfaces:
    """The pieces of the chosen cells that nobody owns yet. Each array but `labels` has an entry for each piece.

    Attributes:
        labels: each cell's piece, or -1.
        sizes: in cells.
        inner: the cells whose four neighbours are on the piece too. The rim around a person has few.
        flat: the cells that lie on planes.
        confidence: the mean.
        depth: the mean, which is NaN for a hole.
        behind: the length of its border with people who are in front of it, in cells.
        boxes: in cells.
        neighbour: the nearest person whom the piece continues, or whom the hole touches; or NOBODY.
        neighbour_depth: theirs, where they touch.
    """

    def __init__(self, chosen: BoolMask, depth: Floats, confidence: Floats, flat: BoolMask, owners: Owners) -> None:
        """The `chosen` cells have a finite depth or NaN."""
        self.labels, table = _flood(chosen, depth, confidence, flat, owners)
        self.sizes, self.inner, self.flat, self.confidence, self.depth, self.neighbour_depth = table[:, :6].T
        self.neighbour, self.boxes = table[:, 6].astype(np.int16), table[:, 7:11]
        self.behind, self.holes = table[:, 11], np.isnan(self.depth)


@inlined
def _smooth(one: Any, other: Any) -> Any:
    return abs(one - other) < _STEP_M + _STEP_PER_M * min(one, other)


@kernel
def _flood(chosen: Any, depth: Any, confidence: Any, flat: Any, owners: Any) -> Any:
    height, width = depth.shape
    labels, queue = np.full(depth.shape, -1, np.int32), np.empty((depth.size, 2), np.int64)
    table, count = np.empty((np.count_nonzero(chosen), 12)), 0
    for top in range(height):
        for left in range(width):
            if not chosen[top, left] or labels[top, left] != -1 or owners[top, left] != NOBODY:
                continue
            labels[top, left], queue[0, 0], queue[0, 1] = count, top, left
            done, size, inner, flats, x0, x1, y1, hole = 0, 1, 0, 0, left, left, top, np.isnan(depth[top, left])
            confidences, depths, neighbour, neighbour_depth = 0.0, 0.0, NOBODY, np.inf
            behind = 0
            while done < size:
                y, x, sides = queue[done, 0], queue[done, 1], 0
                done += 1
                z = depth[y, x]
                for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if not (0 <= v < height and 0 <= u < width):
                        sides += 1
                    elif owners[v, u] != NOBODY:
                        if not (hole or _smooth(depth[v, u], z)):
                            behind += depth[v, u] < z
                        elif depth[v, u] < neighbour_depth:
                            neighbour, neighbour_depth = owners[v, u], depth[v, u]
                    elif chosen[v, u] and (np.isnan(depth[v, u]) if hole else _smooth(depth[v, u], z)):
                        sides += 1
                        if labels[v, u] == -1:
                            labels[v, u], queue[size, 0], queue[size, 1] = count, v, u
                            size += 1
                inner, flats = inner + (sides == 4), flats + flat[y, x]
                confidences, depths = confidences + confidence[y, x], depths + z
                x0, x1, y1 = min(x0, x), max(x1, x), max(y1, y)
            if size < _MIN_CELLS:
                for n in range(size):
                    labels[queue[n, 0], queue[n, 1]] = -2
                continue
            row = table[count]
            row[0], row[1], row[2], row[3], row[4] = size, inner, flats, confidences / size, depths / size
            row[5], row[6], row[7], row[8], row[9], row[10] = neighbour_depth, neighbour, x0, top, x1 + 1, y1 + 1
            row[11] = behind
            count += 1
    return np.maximum(labels, np.int32(-1)), table[:count]
