"""The floor, walls and table tops, which a generous mask takes in around a person."""

from typing import Any

import numpy as np

from people_bg_seg.geometry.cells import Cells
from people_bg_seg.imaging.arrays import BoolMask, Floats, Points
from people_bg_seg.imaging.simd.kernel import inlined, kernel

# A point lies on a plane within this much plus this times its squared range, since stereo's noise grows so.
_TOLERANCE_M, _TOLERANCE_PER_M2 = np.float32(0.025), np.float32(0.001)
_MAX_PLANES = 4
_SAMPLE_STEP = 6  # cells
_MIN_SHARE = 0.06  # of the frame
_TRIALS = np.random.default_rng(0).random((_MAX_PLANES, 64, 3))  # each picks three points
_TORSO_WITHIN_M, _FACING = 1.5, 0.85  # a plane that is this near, and faces the camera, may be someone's chest
_WALL_BEYOND_M = 3.0  # from here on, nobody is large enough to pass for a plane


def on_planes(cells: Cells) -> BoolMask:
    """The cells on the large planes that the background shows."""
    scenery = cells.measured & ~cells.sure & (~cells.obscured | (cells.depth > _WALL_BEYOND_M))
    sampled = np.zeros(cells.shape, bool)
    sampled[_SAMPLE_STEP // 2 :: _SAMPLE_STEP, _SAMPLE_STEP // 2 :: _SAMPLE_STEP] = True
    indices = np.flatnonzero(scenery & sampled)
    points, suspect = cells.points(indices, cells.depth.take(indices)), cells.masked.take(indices)
    return _near_planes(
        cells.depth, cells.rays, dominant_planes(points, suspect, _MIN_SHARE * np.count_nonzero(sampled))
    )


def dominant_planes(points: Points, suspect: BoolMask, min_points: float) -> Floats:
    """Rows of (normal, offset), by seeded RANSAC, but for those that may be someone's chest. `suspect` is the mask."""
    planes, needed = [], max(min_points, 8)
    for trials in _TRIALS:
        if len(points) < needed:
            break
        on_plane = _best_consensus(np.ascontiguousarray(points.T), trials)
        members = points[on_plane]
        if len(members) < needed:
            break
        centre = members.sum(axis=0) / len(members)
        members -= centre
        normal = np.linalg.eigh(members.T @ members)[1][:, 0]
        masked = 2 * np.count_nonzero(suspect[on_plane]) > len(members)
        if abs(normal[2]) < _FACING or centre[2] > (_WALL_BEYOND_M if masked else _TORSO_WITHIN_M):
            planes.append([*normal, normal @ centre])
        points, suspect = points[~on_plane], suspect[~on_plane]
    return np.array(planes, np.float32).reshape(-1, 4)


@inlined
def _lies_on(x: Any, y: Any, z: Any, a: Any, b: Any, c: Any, offset: Any) -> Any:
    return abs(a * x + b * y + c * z - offset) < _TOLERANCE_M + _TOLERANCE_PER_M2 * z * z


@kernel
def _best_consensus(points: Any, trials: Any) -> Any:
    """Which of the (3, N) points lie on the best of the planes through each trial's three."""
    x, y, z = points[0], points[1], points[2]
    best, most = np.zeros(len(x), np.bool_), 0
    for trial in range(len(trials)):
        i, j, k = int(trials[trial, 0] * len(x)), int(trials[trial, 1] * len(x)), int(trials[trial, 2] * len(x))
        a = (y[j] - y[i]) * (z[k] - z[i]) - (z[j] - z[i]) * (y[k] - y[i])
        b = (z[j] - z[i]) * (x[k] - x[i]) - (x[j] - x[i]) * (z[k] - z[i])
        c = (x[j] - x[i]) * (y[k] - y[i]) - (y[j] - y[i]) * (x[k] - x[i])
        length = np.sqrt(a * a + b * b + c * c)
        if length < 1e-6:
            continue
        a, b, c = a / length, b / length, c / length
        offset, count = a * x[i] + b * y[i] + c * z[i], 0
        for n in range(len(x)):
            count += _lies_on(x[n], y[n], z[n], a, b, c, offset)
        if count > most:
            most = count
            for n in range(len(x)):
                best[n] = _lies_on(x[n], y[n], z[n], a, b, c, offset)
    return best


@kernel
def _near_planes(depth: Any, rays: Any, planes: Any) -> Any:
    near = np.zeros(depth.shape, np.bool_)
    for n in range(len(planes)):
        a, b, c, offset = planes[n, 0], planes[n, 1], planes[n, 2], planes[n, 3]
        for row in range(depth.shape[0]):
            for column in range(depth.shape[1]):
                z = depth[row, column]
                near[row, column] |= _lies_on(rays[0, row, column] * z, rays[1, row, column] * z, z, a, b, c, offset)
    return near
