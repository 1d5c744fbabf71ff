"""Kernels that sort the pixels of a generous mask into people and their surroundings."""

from typing import Any

import numpy as np

from people_bg_seg.imaging.simd.kernel import kernel

_STEP_M, _STEP_PER_M = 0.06, 0.02  # a larger jump between neighbours parts two surfaces
_MIN_CORE_SHARE = 0.3


@kernel
def off_planes(depth: Any, across: Any, down: Any, where: Any, planes: Any, tolerance: float, per_m2: float) -> Any:
    """Which pixels of `where` have a depth that lies on none of the planes. `across` and `down` are x/z and y/z."""
    free = np.zeros(depth.shape, np.bool_)
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            z = depth[y, x]
            if where[y, x] and z > 0:
                nearest = np.inf
                for n in range(len(planes)):
                    along = planes[n, 0] * across[x] + planes[n, 1] * down[y] + planes[n, 2]
                    nearest = min(nearest, abs(along * z - planes[n, 3]))
                free[y, x] = nearest >= tolerance + per_m2 * z * z
    return free


@kernel
def surfaces_of_cores(depth: Any, candidates: Any, core: Any) -> Any:
    """The candidates on smooth surfaces that are largely core. A wall behind a person is mostly the mask's rim."""
    height, width = depth.shape
    waiting, kept = candidates.copy(), np.zeros(depth.shape, np.bool_)
    queue = np.empty((depth.size, 2), np.int32)
    for top in range(height):
        for left in range(width):
            if not (waiting[top, left] and core[top, left]):
                continue
            waiting[top, left] = False
            queue[0, 0], queue[0, 1] = top, left
            done, size, in_core = 0, 1, 0
            while done < size:
                y, x = queue[done, 0], queue[done, 1]
                done += 1
                in_core += core[y, x]
                step = _STEP_M + _STEP_PER_M * depth[y, x]
                for v, u in ((y - 1, x + 0), (y + 1, x + 0), (y + 0, x - 1), (y + 0, x + 1)):
                    if 0 <= v < height and 0 <= u < width and waiting[v, u] and abs(depth[v, u] - depth[y, x]) < step:
                        waiting[v, u] = False
                        queue[size, 0], queue[size, 1] = v, u
                        size += 1
            if in_core >= _MIN_CORE_SHARE * size:
                for n in range(size):
                    kept[queue[n, 0], queue[n, 1]] = True
    return kept
