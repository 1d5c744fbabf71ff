"""Checks on the arrays that callers pass in."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault
from people_bg_seg.imaging.limits import check_image_size
from people_bg_seg.imaging.resizing import same_aspect

_RIGID_TOLERANCE, _FARTHEST_ORIGIN_M = 0.01, 1e8
_UNDER_THE_FLOOR_M = -0.02


def check_image(image: object) -> None:
    if not isinstance(image, np.ndarray):
        raise InputError(f"the image must be a NumPy array, not {type(image).__name__}")
    if image.dtype != np.uint8:
        raise InputError(f"the image must be uint8, not {image.dtype}")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (3,)) or image.size == 0:
        raise InputError(f"the image must have the shape (H, W, 3) for BGR or (H, W) for grey, not {image.shape}")
    check_image_size(image.shape[1], image.shape[0])


def check_stamp(stamp: object) -> None:
    if stamp is not None and not (isinstance(stamp, int | float | np.number) and math.isfinite(stamp)):
        raise InputError(f"stamp must be a finite number of seconds, not {stamp!r}")


def checked_depth(depth: object, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """A float32 copy. `shape` is the colour image's."""
    if not isinstance(depth, np.ndarray) or depth.ndim != 2 or depth.dtype.kind != "f" or not depth.size:
        raise InputError("depth must be a floating-point NumPy array of shape (H, W), in metres")
    check_image_size(depth.shape[1], depth.shape[0])
    if not same_aspect(depth.shape, shape):
        raise InputError(
            f"depth of {depth.shape[1]}x{depth.shape[0]} is not aligned to the colour image of {shape[1]}x{shape[0]}; "
            "use the camera's aligned or registered depth",
            Fault.DEPTH_NOT_ALIGNED,
        )
    with np.errstate(over="ignore"):
        return np.array(depth, np.float32, order="C")


def checked_pose(pose: ArrayLike | None, name: str, *, has_floor: bool) -> NDArray[np.float64] | None:
    """`has_floor` says that the floor is z = 0 of the frame that the pose leads to."""
    if pose is None:
        return None
    try:
        matrix = np.array(pose, np.float64)
    except (TypeError, ValueError):
        matrix = np.zeros(0)
    if matrix.shape != (4, 4) or not np.abs(matrix).max() < _FARTHEST_ORIGIN_M:
        raise InputError(f"{name} must be a 4x4 matrix of finite numbers", Fault.BAD_TRANSFORM)
    rotation = matrix[:3, :3]
    error = max(np.abs(rotation @ rotation.T - np.eye(3)).max(), np.abs(matrix[3] - (0, 0, 0, 1)).max())
    if error > _RIGID_TOLERANCE or np.linalg.det(rotation) < 0:
        raise InputError(f"{name} is not a rigid transform: it may only rotate and translate", Fault.BAD_TRANSFORM)
    if has_floor and matrix[2, 3] < _UNDER_THE_FLOOR_M:
        raise InputError(f"{name} puts the camera {-matrix[2, 3]:.2f} m under the floor", Fault.BAD_TRANSFORM)
    return matrix


def checked_intrinsics(intrinsics: ArrayLike) -> NDArray[np.float64]:
    try:
        matrix = np.array(intrinsics, np.float64).reshape(3, 3)
    except (TypeError, ValueError):
        raise InputError("intrinsics must be the camera's 3x3 matrix") from None
    if not (np.isfinite(matrix).all() and min(matrix[0, 0], matrix[1, 1]) >= 1):
        raise InputError("the camera is not calibrated: its intrinsics need focal lengths in pixels")
    return matrix
