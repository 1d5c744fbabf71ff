"""The floor, walls and table tops, which a generous mask takes in around a person."""

from typing import Any

import numpy as np

from people_bg_seg.geometry.cells import Cells
from people_bg_seg.geometry.ranging import Floor
from people_bg_seg.imaging.arrays import BoolMask, Points
from people_bg_seg.imaging.simd.kernel import inlined, kernel

# A point lies on a plane within this much plus this times its squared range, since stereo's noise grows so.
_TOLERANCE_M, _TOLERANCE_PER_M2 = np.float32(0.025), np.float32(0.001)
_MAX_PLANES = 4
_SAMPLE_STEP = 6  # cells
_MIN_SHARE = 0.06  # of the frame
_TRIALS = np.random.default_rng(0).random((_MAX_PLANES, 64, 3))  # each picks three points
_TORSO_WITHIN_M, _FACING = 1.5, 0.85  # a plane that is this near, and faces the camera, may be someone's chest
_LIMB_WITHIN_M = 0.6  # this near, a plane that was fitted far away may pass right through a limb
_BODY_M2 = 1.2  # so may a masked plane that is smaller than this
_WALL_BEYOND_M = 3.0  # from here on, nobody is large enough to pass for a plane


def on_planes(cells: Cells, scenery: BoolMask, floor: Floor | None = None) -> BoolMask:
    """The cells on the floor, if it is known, and on the large planes that the `scenery` cells show."""
    usable = scenery & cells.measured & (~cells.obscured | (cells.depth > _WALL_BEYOND_M))
    sampled = np.zeros(cells.shape, bool)
    sampled[_SAMPLE_STEP // 2 :: _SAMPLE_STEP, _SAMPLE_STEP // 2 :: _SAMPLE_STEP] = True
    indices = np.flatnonzero(usable & sampled)
    points, masked = cells.points(indices, cells.depth.take(indices)), cells.masked.take(indices)
    planes = dominant_planes(
        points, masked, _MIN_SHARE * np.count_nonzero(sampled), cells.solid_angle * _SAMPLE_STEP**2
    )
    flat = _near_planes(cells.depth, cells.rays, np.array(planes, np.float32).reshape(-1, 4))
    flat &= cells.depth > _LIMB_WITHIN_M
    if floor:
        flat |= _near_planes(cells.depth, cells.rays, np.array([[*floor.up, -floor.camera_height_m]], np.float32))
    return flat


def dominant_planes(points: Points, masked: BoolMask, min_points: float, solid_angle: float) -> list[list[float]]:
    """Each normal and offset, by seeded RANSAC, but for planes that may be a body. `solid_angle` is a point's."""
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
        small = len(members) * solid_angle * centre[2] ** 2 < _BODY_M2
        suspect = small and 2 * np.count_nonzero(masked[on_plane]) > len(members)
        if not (suspect or (abs(normal[2]) > _FACING and centre[2] < _TORSO_WITHIN_M)):
            planes.append([*normal, normal @ centre])
        points, masked = points[~on_plane], masked[~on_plane]
    return planes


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
