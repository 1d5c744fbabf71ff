"""Depth from one camera, as another camera beside it would have measured it."""

from typing import Any

import cv2
import numpy as np

from people_bg_seg.geometry.camera import Camera, Distortion, grid_rays
from people_bg_seg.imaging.arrays import Doubles, Floats
from people_bg_seg.imaging.simd.kernel import kernel

_MAX_SPREAD_PX = 8
_TOO_NEAR_M, _FAR_M = 0.2, 1000.0  # where -inf and +inf are taken to be, to find their pixels


class Registration:
    """The result has the colour image's aspect ratio, and no finer pixels than the depth's."""

    def __init__(
        self,
        matrix: Doubles,
        distortion: Distortion,
        shape: tuple[int, ...],
        colour_matrix: Doubles,
        colour_distortion: Distortion,
        colour_shape: tuple[int, ...],
    ) -> None:
        zoom = min(1.0, max(matrix[0, 0] / colour_matrix[0, 0], 128 / min(colour_shape)))
        self._shape = round(colour_shape[0] * zoom), round(colour_shape[1] * zoom)
        self._matrix = colour_matrix.copy()
        for axis, factor in enumerate(np.divide(self._shape, colour_shape)[::-1]):
            self._matrix[axis] *= factor
            self._matrix[axis, 2] += (factor - 1) / 2
        self._rays = _rays(matrix, distortion, shape)
        self._radius_px = min(self._matrix[0, 0] / matrix[0, 0], _MAX_SPREAD_PX) / 2
        self._distorting = None
        if colour_distortion is not None:
            rays = _rays(self._matrix, colour_distortion, self._shape)
            self._distorting = (rays * self._matrix.diagonal()[:2] + self._matrix[:2, 2]).astype(np.float32)

    def registered(self, depth: Floats, pose: Doubles) -> Floats:
        """`pose` leads from the depth's optical frame to the colour's. What the depth camera did not see is NaN."""
        nearest = np.full(self._shape, np.nan, np.float32)
        _project(np.ascontiguousarray(depth), self._rays, self._matrix @ pose[:3], self._radius_px, nearest)
        if self._distorting is None:
            return nearest
        return cv2.remap(nearest, self._distorting, None, cv2.INTER_NEAREST, borderValue=np.nan)


def _rays(matrix: Doubles, distortion: Distortion, shape: tuple[int, ...]) -> Floats:
    """(H, W, 2): x/z and y/z at each pixel."""
    return cv2.merge(list(grid_rays(Camera.checked(shape, matrix, distortion), *shape[:2])))


@kernel
def _project(depth: Any, rays: Any, projection: Any, radius_px: float, nearest: Any) -> None:
    """Each measurement covers the pixels within its own footprint, and the nearest wins."""
    height, width = nearest.shape
    reach = max(radius_px, 0.5) + 0.15  # a little more, or a slanted surface would show cracks
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            measured = depth[y, x]
            z = _TOO_NEAR_M if measured == -np.inf else min(measured, _FAR_M)
            if not (measured > 0 or measured == -np.inf):
                continue
            right, down = rays[y, x, 0] * z, rays[y, x, 1] * z
            ahead = projection[2, 0] * right + projection[2, 1] * down + projection[2, 2] * z + projection[2, 3]
            u = (projection[0, 0] * right + projection[0, 1] * down + projection[0, 2] * z + projection[0, 3]) / ahead
            v = (projection[1, 0] * right + projection[1, 1] * down + projection[1, 2] * z + projection[1, 3]) / ahead
            if not (ahead > 0 and -reach < u < width + reach and -reach < v < height + reach):
                continue
            value = measured if np.isinf(measured) else np.float32(ahead)
            for row in range(max(int(np.ceil(v - reach)), 0), min(int(np.floor(v + reach)) + 1, height)):
                for column in range(max(int(np.ceil(u - reach)), 0), min(int(np.floor(u + reach)) + 1, width)):
                    if not nearest[row, column] <= value:
                        nearest[row, column] = value
