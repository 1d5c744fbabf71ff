"""The floor and the walls, from background points."""

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import Points

# A point lies on a plane within this much plus this times its squared range, since stereo's noise grows so.
TOLERANCE_M, TOLERANCE_PER_M2 = 0.025, 0.001
_MAX_PLANES = 4
_TRIALS = 64
_MIN_SHARE, _MIN_POINTS = 0.08, 12


def dominant_planes(points: Points) -> NDArray[np.float32]:
    """Rows of (normal, offset), by seeded RANSAC."""
    random, planes = np.random.default_rng(0), list[list[float]]()
    needed = max(_MIN_POINTS, _MIN_SHARE * len(points))
    while len(points) >= needed and len(planes) < _MAX_PLANES:
        first, second, third = points[random.integers(len(points), size=(3, _TRIALS))]
        normals = np.cross(second - first, third - first)
        lengths = np.linalg.norm(normals, axis=1)
        normals /= np.maximum(lengths, 1e-9)[:, None]
        tolerance = TOLERANCE_M + TOLERANCE_PER_M2 * points[:, 2] ** 2
        near = np.abs(normals @ points.T - (normals * first).sum(axis=1, keepdims=True)) < tolerance
        on_plane = near[(near.sum(axis=1) * (lengths > 1e-6)).argmax()]
        if on_plane.sum() < needed or lengths.max() <= 1e-6:
            break
        centre = points[on_plane].mean(axis=0)
        spread = points[on_plane] - centre
        normal = np.linalg.eigh(spread.T @ spread)[1][:, 0]
        planes.append([*normal, normal @ centre])
        points = points[~on_plane]
    return np.array(planes, np.float32).reshape(-1, 4)
