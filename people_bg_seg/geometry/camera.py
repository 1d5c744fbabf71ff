"""The camera model: which way each pixel looks."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault
from people_bg_seg.imaging.arrays import BoolMask, Boxes, Doubles, Floats
from people_bg_seg.imaging.checks import checked_intrinsics

_STEEPEST_RAY = 12.0  # 85 degrees from the axis; x/z has no meaning at 90
_EDGE = 0.012  # a box that ends within this share of the image from its edge is cut off there


@dataclass(frozen=True)
class Fisheye:
    """The four coefficients of OpenCV's fisheye model, which ROS calls `equidistant`."""

    coefficients: ArrayLike


Distortion = ArrayLike | Fisheye | None


@dataclass(frozen=True)
class Camera:
    """A ray is (x/z, y/z) in the optical frame. Pixel positions count from the image's corner, as boxes do."""

    shape: tuple[int, ...]  # height and width
    focal: tuple[float, float]
    centre: tuple[float, float]
    coefficients: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def checked(cls, shape: tuple[int, ...], intrinsics: ArrayLike, distortion: Distortion = None) -> "Camera":
        (fx, _, cx), (_, fy, cy), _ = checked_intrinsics(intrinsics).tolist()
        fisheye = isinstance(distortion, Fisheye)
        given = distortion.coefficients if isinstance(distortion, Fisheye) else distortion
        try:
            values = np.array(() if given is None else given, np.float64).ravel()
        except (TypeError, ValueError):
            values = np.array([np.nan])
        if not np.isfinite(values).all() or len(values) not in ((4,) if fisheye else (0, 4, 5, 8, 12, 14)):
            wanted = "4" if fisheye else "4, 5, 8, 12 or 14"
            raise InputError(f"distortion must be {wanted} finite coefficients, as in OpenCV", Fault.BAD_CAMERA_INFO)
        return cls(shape[:2], (fx, fy), (cx, cy), tuple(values.tolist()) if fisheye or values.any() else (), fisheye)

    def cut_sides(self, boxes: Boxes) -> BoolMask:
        """Which sides of each box the image's edge cuts off."""
        return np.abs(boxes / (self.shape[::-1] * 2) - (0, 0, 1, 1)) < _EDGE

    def middles(self, boxes: Boxes, depth: Doubles) -> Doubles:
        """The middle of each box at its depth, in the optical frame."""
        return np.column_stack([self.rays((boxes[:, :2] + boxes[:, 2:]) / 2) * depth[:, None], depth])

    def rays(self, pixels: Doubles) -> Doubles:
        """For positions of shape (..., 2)."""
        rays = (pixels - 0.5 - self.centre) / self.focal
        if not self.coefficients or not rays.size:
            return rays
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        straight = undistort(rays.reshape(-1, 1, 2), np.eye(3), np.array(self.coefficients)).reshape(rays.shape)
        # Past the model's reach, OpenCV gives a huge value or flips the sign.
        lost = ~(np.abs(straight) < _STEEPEST_RAY).all(axis=-1) | ((straight * rays).sum(axis=-1) < 0)
        straight[lost] = _STEEPEST_RAY * rays[lost] / np.linalg.norm(rays[lost], axis=-1, keepdims=True)
        return straight


@lru_cache(maxsize=4)
def grid_rays(camera: Camera, rows: int, columns: int) -> Floats:
    """(2, rows, columns): the ray through the middle of each cell of a grid over the image. Do not write to it."""
    middles = (np.indices((rows, columns))[::-1].transpose(1, 2, 0) + 0.5) / (columns, rows) * camera.shape[::-1]
    return np.ascontiguousarray(camera.rays(middles).transpose(2, 0, 1), np.float32)
