"""A `CameraInfo` as the intrinsics of the image that it comes with."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault
from people_bg_seg.geometry.camera import Fisheye
from people_bg_seg.imaging.arrays import Doubles
from people_bg_seg.imaging.checks import checked_intrinsics
from people_bg_seg.imaging.resizing import same_aspect
from people_bg_seg.messages.fields import frame_name
from people_bg_seg.settings import Rectification

_PINHOLE_MODELS = "plumb_bob", "rational_polynomial", ""
_FISHEYE_MODELS = "equidistant", "fisheye", "kannala_brandt4"
_COEFFICIENT_COUNTS = 4, 5, 8, 12, 14


class Lens(NamedTuple):
    matrix: Doubles
    distortion: Doubles | Fisheye | None = None


@dataclass
class CameraInfos:
    """The latest CameraInfo of the colour camera and of the depth camera. The lenses raise InputError."""

    image_topic: str
    depth_topic: str
    colour: Any = None
    depth: Any = None

    def colour_lens(self, frame: str, shape: tuple[int, ...], setting: Rectification) -> Lens:
        if (info := self.colour) is None:
            raise InputError("no camera_info has come", Fault.NO_CAMERA_INFO)
        _check_frame("camera_info", info, frame)
        return lens_of(info, shape, rectification_of(self.image_topic, setting))

    def depth_lens(self, frame: str, shape: tuple[int, ...]) -> Lens:
        if (info := self.depth) is None:
            raise InputError("no camera_info has come beside the depth, or on depth_camera_info")
        _check_frame("the depth's camera_info", info, frame)
        return lens_of(info, shape, rectification_of(self.depth_topic))


def _check_frame(name: str, info: Any, frame: str) -> None:
    if (own := frame_name(info.header.frame_id)) and frame and own != frame:
        raise InputError(f"{name} is for the frame {own!r}, but the image is in {frame!r}", Fault.BAD_CAMERA_INFO)


def base_topic(topic: str) -> str:
    return topic.removesuffix("/compressed").removesuffix("/compressedDepth")


def info_topic_beside(image_topic: str) -> str:
    return base_topic(image_topic).rpartition("/")[0] + "/camera_info"


def rectification_of(topic: str, setting: Rectification = Rectification.AUTO) -> Rectification:
    """By image_pipeline's names: `image_rect` and `image_rect_color`, against `image_raw`, `_color` and `_mono`."""
    if setting is not Rectification.AUTO:
        return setting
    words = set(base_topic(topic).lower().replace("/", "_").split("_"))
    if words & {"rect", "rectified", "undistorted"}:
        return Rectification.RECTIFIED
    raw = base_topic(topic).endswith(("image_raw", "image_color", "image_mono"))
    return Rectification.RAW if raw else Rectification.AUTO


def is_rectified(info: Any, rectification: Rectification) -> bool:
    """Whether P applies. Drivers leave the matrix that they do not use at zero or the identity."""
    has_k, has_p = (min(matrix[0], matrix[row + 1]) > 1 for matrix, row in ((info.k, 3), (info.p, 4)))
    if has_k != has_p:
        return bool(has_p)
    # A camera that reports no distortion has nothing left to rectify.
    return rectification is Rectification.RECTIFIED or (rectification is Rectification.AUTO and not np.any(info.d))


def lens_of(info: Any, shape: tuple[int, ...], rectification: Rectification) -> Lens:
    """For an image of this (height, width), after the info's region of interest and any binning."""
    rectified = is_rectified(info, rectification)
    matrix = checked_intrinsics(np.reshape(info.p, (3, 4))[:, :3] if rectified else info.k)
    if min(matrix[0, 0], matrix[1, 1]) <= 1:
        raise InputError("the camera is not calibrated: K and P hold no focal length", Fault.BAD_CAMERA_INFO)
    full = info.roi.height or info.height or shape[0], info.roi.width or info.width or shape[1]
    if not same_aspect((full[0] / (info.binning_y or 1), full[1] / (info.binning_x or 1)), shape):
        raise InputError(f"camera_info describes {full[1]}x{full[0]}, which is not the image's {shape[1]}x{shape[0]}")
    for axis, offset, zoom in (0, info.roi.x_offset, shape[1] / full[1]), (1, info.roi.y_offset, shape[0] / full[0]):
        matrix[axis, axis] *= zoom
        matrix[axis, 2] = (matrix[axis, 2] - offset + 0.5) * zoom - 0.5
    return Lens(matrix, None if rectified else _distortion_of(info))


def _distortion_of(info: Any) -> Doubles | Fisheye | None:
    model, coefficients = info.distortion_model, np.array(info.d, np.float64)
    if not np.isfinite(coefficients).all():
        raise InputError("camera_info's D is not finite")
    if model in _FISHEYE_MODELS and len(coefficients) >= 4 and coefficients.any():
        return Fisheye(coefficients[:4])
    if not coefficients.any():
        return None
    if model not in _PINHOLE_MODELS or len(coefficients) not in _COEFFICIENT_COUNTS:
        raise InputError(
            f"the distortion model {model[:40]!r} with {len(coefficients)} coefficients is unknown; rectify the image"
        )
    return coefficients
