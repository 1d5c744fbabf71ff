"""Depth images from `sensor_msgs`. It reads only the messages' fields, so it needs no ROS."""

import struct
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.errors import InputError
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.imaging.image_files import decode_16_bits
from people_bg_seg.messages.encodings import rows_of

Depth = NDArray[np.uint16] | Floats  # in the camera's own units

_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_COMPRESSION = struct.Struct("<iff")
_SATURATED = 65535  # what several drivers send where they measured nothing
_MILLIMETRE = 0.001


def is_depth(message: Any, topic: str) -> bool:
    """`mono16` is grey too, so there the topic's name decides."""
    text = message.format if hasattr(message, "format") else message.encoding
    by_name = text.startswith("mono16") and "depth" in topic.lower()
    return by_name or any(word in text for word in ("16UC1", "32FC1", "compressedDepth"))


def decode_depth(message: Any) -> Depth:
    """An `Image`, or a `CompressedImage` of PNG or compressedDepth."""
    if hasattr(message, "format"):
        return _decode_compressed(message)
    if message.encoding not in _TYPES:
        raise InputError(f"depth must be 16UC1 or 32FC1, not {message.encoding[:40]!r}")
    stored = np.dtype((">" if message.is_bigendian else "<") + _TYPES[message.encoding])
    return np.ascontiguousarray(rows_of(message, stored.itemsize)).view(stored).astype(_TYPES[message.encoding])


def in_metres(depth: Depth, scale: float | None = None) -> Floats:
    """0 and NaN are no measurement, +inf is far away, and -inf is too near to measure, as in REP 117."""
    if depth.dtype != np.uint16:
        with np.errstate(all="ignore"):
            return np.multiply(depth, np.float32(scale or 1))
    metres = np.multiply(depth, np.float32(scale or _MILLIMETRE), dtype=np.float32)
    if depth.max() == _SATURATED:
        metres[depth == _SATURATED] = 0
    return metres


def in_units_of(sent: Depth, metres: Floats, scale: float | None = None) -> Depth:
    """The inverse of `in_metres`."""
    if sent.dtype != np.uint16:
        return metres / np.float32(scale or 1)
    units = np.nan_to_num(metres, posinf=0, neginf=0) / np.float32(scale or _MILLIMETRE)
    return np.rint(units).clip(0, _SATURATED - 1).astype(np.uint16)


def _decode_compressed(message: Any) -> Depth:
    original, _, codec = message.format.partition(";")
    data = bytes(message.data)
    if data.startswith(b"\xff\xd8") or any(name in message.format.lower() for name in ("jpeg", "jpg")):
        raise InputError("JPEG depth has lost its distances; publish it raw, as PNG or as compressedDepth")
    if "compressedDepth" not in codec and "png" in message.format.lower() and original != "32FC1":
        return decode_16_bits(BytesIO(data))
    if original not in _TYPES or "compressedDepth" not in codec:
        raise InputError(f"the format {message.format[:60]!r} is neither a 16-bit PNG nor compressedDepth")
    if "rvl" in codec:
        raise InputError("RVL depth cannot be read; set the publisher's compressedDepth format to png")
    values = decode_16_bits(BytesIO(data[_COMPRESSION.size :]))
    if original != "32FC1":
        return values
    _, scale, offset = _COMPRESSION.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(values, np.float32(scale) / (values - np.float32(offset)), np.nan).astype(np.float32)
