"""JPEG decoding that refuses damaged data. Most decoders fill in what is missing with grey, which hides people."""

import math
import re
from io import BytesIO
from typing import Any

import cv2
import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from numpy.typing import NDArray
from PIL import Image

from people_bg_seg.errors import InputError

_END_MARKER, _RESTART_INTERVAL_MARKER = b"\xff\xd9", b"\xff\xdd\x00\x04"
_MARKER = re.compile(rb"(\xff[^\x00\xff])")
_RESTART_MARKER = re.compile(rb"\xff[\xd0-\xd7]")
_FILLER = bytes(range(37, 250, 7))  # any bytes that hold no marker
_MAX_CODED_ZEROS = 4  # a longer run of zeros before a marker is padding
_MAX_STRAY_BYTES = 8  # libjpeg itself overlooks this many
_MAX_MARKERS = 200_000


def decode_jpeg(data: bytes, *, grey: bool) -> NDArray[np.uint8]:
    """BGR or grey pixels, as they are stored. The caller has checked the size in the header."""
    try:
        pixels = simplejpeg.decode_jpeg(data, "GRAY" if grey else "BGR", strict=True)
    except ValueError as complaint:
        # libjpeg also complains of padding and odd header fields, which some cameras put in every frame.
        if (whole := _decoded_if_whole(data)) is None:
            raise InputError("the JPEG is truncated or corrupt") from complaint
        return whole if grey else cv2.cvtColor(whole, cv2.COLOR_RGB2BGR)
    return pixels[..., 0] if grey else pixels


def _decoded_if_whole(data: bytes) -> NDArray[np.uint8] | None:
    """RGB or grey, if the coded data ends where the picture does.

    It has not run out if bytes added before each marker change no pixel, and none is left over if removing its last
    bytes changes some.
    """
    stream = BytesIO(data)
    with Image.open(stream) as image:
        header, coded = data[: stream.tell()], data[stream.tell() :].partition(_END_MARKER)[0]
        restarts = _restart_count(image, header)
    if restarts and len(_RESTART_MARKER.findall(coded)) != restarts:
        return None
    pieces = _MARKER.split(coded, _MAX_MARKERS)
    runs = [run.rstrip(b"\xff") for run in pieces[::2]]
    filler = _FILLER * max(1, 64 // len(runs))  # enough for several blocks, since a change to one may be clipped away
    pieces[::2] = [run[: len(run.rstrip(b"\0")) + _MAX_CODED_ZEROS] + filler for run in runs]
    try:
        pixels = _decoded_leniently(header + coded)
        if not np.array_equal(pixels, _decoded_leniently(header + b"".join(pieces))):
            return None
        if restarts:  # each one puts the decoder back in step
            return pixels
        shortened = coded.rstrip(b"\0\xff")[:-_MAX_STRAY_BYTES]
        return None if np.array_equal(pixels, _decoded_leniently(header + shortened)) else pixels
    except OSError:
        return None


def _restart_count(image: Any, header: bytes) -> int:
    """How many restart markers a JPEG of one scan must have."""
    for _, segment in image.applist:  # a thumbnail has an interval of its own
        header = header.replace(segment, b"", 1) if _RESTART_INTERVAL_MARKER in segment else header
    interval = int.from_bytes(header.partition(_RESTART_INTERVAL_MARKER)[2][:2], "big")
    if not interval or image.info.get("progressive"):
        return 0
    sampling = np.max([layer[1:3] for layer in image.layer], axis=0) if image.layers > 1 else (1, 1)
    units = math.prod(math.ceil(side / (8 * max(factor, 1))) for side, factor in zip(image.size, sampling, strict=True))
    return math.ceil(units / interval) - 1


def _decoded_leniently(data: bytes) -> NDArray[np.uint8]:
    with Image.open(BytesIO(data + _END_MARKER)) as image:
        return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
