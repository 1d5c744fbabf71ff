"""The pixels of `sensor_msgs` images. It reads only the messages' fields, so it needs no ROS."""

from io import BytesIO
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.errors import InputError
from people_bg_seg.imaging.bit_depth import BitDepth
from people_bg_seg.imaging.image_files import decode_image
from people_bg_seg.imaging.limits import check_image_size

# Channels, and the conversion to BGR or grey. OpenCV names a Bayer pattern by its second row.
_LAYOUTS = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
# Bytes per channel first.
ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *layout) for name, layout in _LAYOUTS.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    "8UC1": (1, 1, None),
    "8UC3": (1, 3, None),
}
# A plane of brightness, then one of colour pairs. In halves of the first plane: the size of both.
_PLANAR = {"nv12": (3, cv2.COLOR_YUV2BGR_NV12), "nv21": (3, cv2.COLOR_YUV2BGR_NV21), "nv24": (6, None)}
# BT.601 with studio range, which OpenCV uses for the other YUV encodings.
_YUV_TO_BGR = np.array([[1.164, 2.018, 0, -276.9], [1.164, -0.391, -0.813, 135.5], [1.164, 0, 1.596, -222.9]])


def rows_of(message: Any, pixel_bytes: int) -> NDArray[np.uint8]:
    """An `Image`'s rows of bytes, without their padding."""
    height, width, step = message.height, message.width, message.step
    _check_declared_size(message)
    if step < (row_bytes := width * pixel_bytes):
        raise InputError(f"step is {step}, but a row of {width} {message.encoding} pixels takes {row_bytes} bytes")
    if len(message.data) != height * step:
        raise InputError(f"data holds {len(message.data)} bytes, but height x step is {height * step}")
    return np.frombuffer(message.data, np.uint8).reshape(height, step)[:, :row_bytes]


def _check_declared_size(message: Any) -> None:
    if not message.height or not message.width:
        raise InputError(f"the image is empty ({message.width}x{message.height})")
    check_image_size(message.width, message.height)


class ImageDecoder:
    """Decodes one camera's messages, raw or compressed, so that 16-bit ones keep one scale."""

    def __init__(self) -> None:
        self._bit_depth = BitDepth()

    def decode(self, message: Any) -> NDArray[np.uint8]:
        return (decode_compressed if hasattr(message, "format") else decode_raw)(message, self._bit_depth)


def decode_image_message(message: Any) -> NDArray[np.uint8]:
    """A message on its own."""
    return ImageDecoder().decode(message)


def decode_raw(message: Any, bit_depth: BitDepth | None = None) -> NDArray[np.uint8]:
    """An `Image` as BGR or grey. The result may share the message's memory."""
    encoding, height, width = message.encoding, message.height, message.width
    if encoding in _PLANAR:
        return _decode_planar(message)
    if encoding not in ENCODINGS:
        raise InputError(f"the encoding {encoding[:40]!r} is not one of a colour or grey camera that we can read")
    size, channels, conversion = ENCODINGS[encoding]
    rows = rows_of(message, channels * size)
    if channels == 2 and width % 2:
        raise InputError(f"{encoding} needs an even width, not {width}")
    shape = (height, width, channels) if channels > 1 else (height, width)
    if size == 1:
        pixels = rows.reshape(shape)
    else:
        wide = rows.view(">u2" if message.is_bigendian else "<u2").astype(np.uint16).reshape(shape)
        # Without alpha, which may fill all 16 bits when the colours do not.
        pixels = (bit_depth or BitDepth()).to_8_bits(wide[..., :3] if channels == 4 else wide)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _decode_planar(message: Any) -> NDArray[np.uint8]:
    encoding, height, width, data = message.encoding, message.height, message.width, message.data
    halves, conversion = _PLANAR[encoding]
    _check_declared_size(message)
    if conversion is not None and (height % 2 or width % 2):
        raise InputError(f"{encoding} needs even sides, not {width}x{height}")
    # Drivers disagree on whether `step` spans one plane or all, so the data's length decides.
    pitch, rest = divmod(2 * len(data), halves * height)
    if rest or pitch < width or message.step not in (pitch, pitch * halves // 2):
        raise InputError(f"{len(data)} bytes with a step of {message.step} are no {width}x{height} {encoding} image")
    rows = np.frombuffer(data, np.uint8).reshape(-1, pitch)
    if conversion is not None:
        return cv2.cvtColor(rows[:, :width], conversion)
    colour = rows[height:].reshape(height, pitch, 2)[:, :width]
    return cv2.transform(np.dstack([rows[:height, :width], colour]), _YUV_TO_BGR)


def decode_compressed(message: Any, bit_depth: BitDepth | None = None) -> NDArray[np.uint8]:
    """A `CompressedImage` as BGR or grey. Its format reads "original encoding; codec compressed stored encoding"."""
    original, _, stored = message.format.partition(";")
    if "compressedDepth" in message.format or original in ("16UC1", "32FC1"):
        raise InputError(f"the format {message.format[:60]!r} is depth, not a colour or grey camera")
    # Like image_transport, ignore EXIF: the mask must line up with the camera's own pixels.
    image = decode_image(BytesIO(message.data), upright=False, bit_depth=bit_depth)
    if image.ndim == 3 and stored.split()[-1:] in (["rgb8"], ["rgb16"], ["rgba8"], ["rgba16"]):
        return image[..., ::-1]
    if image.ndim == 2 and original.startswith("bayer_") and original in ENCODINGS:
        return cv2.cvtColor(image, ENCODINGS[original][2] or 0)
    return image
