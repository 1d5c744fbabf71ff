"""Depth images and camera matrices from `sensor_msgs`. It reads only the messages' fields, so it needs no ROS."""

import struct
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.errors import InputError
from people_bg_seg.imaging.checks import checked_intrinsics
from people_bg_seg.imaging.image_files import decode_16_bits
from people_bg_seg.imaging.resizing import same_aspect
from people_bg_seg.messages.encodings import rows_of

Depth = NDArray[np.uint16] | NDArray[np.float32]  # millimetres with 0 invalid, or metres with NaN invalid

_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_COMPRESSION = struct.Struct("<iff")


def decode_depth(message: Any) -> Depth:
    """An `Image`, or a `CompressedImage` of compressedDepth."""
    if hasattr(message, "format"):
        return _decode_compressed(message)
    if message.encoding not in _TYPES:
        raise InputError(f"depth must be 16UC1 or 32FC1, not {message.encoding[:40]!r}")
    stored = np.dtype((">" if message.is_bigendian else "<") + _TYPES[message.encoding])
    return np.ascontiguousarray(rows_of(message, stored.itemsize)).view(stored).astype(_TYPES[message.encoding])


def in_metres(depth: Depth) -> NDArray[np.float32]:
    return depth.astype(np.float32) * np.float32(0.001) if depth.dtype == np.uint16 else depth.astype(np.float32)


def _decode_compressed(message: Any) -> Depth:
    original, _, codec = message.format.partition(";")
    if original not in _TYPES or "compressedDepth" not in codec:
        raise InputError(f"the format {message.format[:60]!r} is not compressedDepth of 16UC1 or 32FC1")
    if "rvl" in codec:
        raise InputError("RVL depth cannot be read; set the publisher's compressedDepth format to png")
    data = bytes(message.data)
    values = decode_16_bits(BytesIO(data[_COMPRESSION.size :]))
    if original != "32FC1":
        return values
    _, scale, offset = _COMPRESSION.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(values, np.float32(scale) / (values - np.float32(offset)), np.nan).astype(np.float32)


def intrinsics_of(info: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """A `CameraInfo`'s matrix for an image of this (height, width), after its region of interest and any binning."""
    matrix = checked_intrinsics(info.k)
    full = info.roi.height or info.height or shape[0], info.roi.width or info.width or shape[1]
    if not same_aspect((full[0] / (info.binning_y or 1), full[1] / (info.binning_x or 1)), shape):
        raise InputError(f"camera_info describes {full[1]}x{full[0]}, which is not the image's {shape[1]}x{shape[0]}")
    for axis, offset, zoom in (0, info.roi.x_offset, shape[1] / full[1]), (1, info.roi.y_offset, shape[0] / full[0]):
        matrix[axis, axis] *= zoom
        matrix[axis, 2] = (matrix[axis, 2] - offset + 0.5) * zoom - 0.5
    return checked_intrinsics(matrix)
