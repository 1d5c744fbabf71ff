"""Image files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from people_bg_seg.errors import InputError, naming
from people_bg_seg.imaging.limits import MAX_IMAGE_PIXELS, check_image_size

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".pnm"}
    | {".heic", ".heif"}  # not decodable, but plainly photographs: name them in an error, never skip them
)
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM", "GIF", "AVIF")


@contextmanager
def _decoded(source: Path | BinaryIO) -> Iterator[Image.Image]:
    """Pillow, unlike OpenCV, gives the size before it decodes, and refuses a truncated file."""
    Image.init()
    try:
        with Image.open(source, formats=[name for name in _FORMATS if name in Image.OPEN]) as image:
            check_image_size(*image.size)
            image.load()
            yield image
    except UnidentifiedImageError:
        raise InputError(f"not a readable image ({', '.join(_FORMATS)})") from None
    except Image.DecompressionBombError:
        raise InputError(f"the image is over the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from None


def decode_image(source: Path | BinaryIO, *, upright: bool = True) -> NDArray[np.uint8]:
    """8-bit BGR or grey pixels, without alpha. `upright` applies the EXIF rotation."""
    with _decoded(source) as image:
        if upright:
            ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
            raise InputError("32-bit pixels have no fixed range; save the image with 8 or 16 bits")
        if image.mode.startswith("I"):
            return (np.asarray(image) >> 8).astype(np.uint8)
        if image.mode in ("1", "L", "LA"):
            return np.asarray(image.convert("L"))
        colour = image.convert("RGBA") if image.mode == "P" else image
        return cv2.cvtColor(np.asarray(colour.convert("RGB")), cv2.COLOR_RGB2BGR)


def decode_16_bits(source: BinaryIO) -> NDArray[np.uint16]:
    with _decoded(source) as image:
        if not image.mode.startswith("I") or image.format != "PNG":
            raise InputError("not a 16-bit grey PNG")
        return np.asarray(image).astype(np.uint16)


def read_image(path: Path) -> NDArray[np.uint8]:
    with naming(path):
        return decode_image(path)


def read_mask(path: Path) -> NDArray[np.bool_]:
    """True where the grey level, palette index or any colour is not zero."""
    with naming(path), _decoded(path) as image:
        if image.format == "JPEG":
            raise InputError("JPEG's noise turns background into people; save masks as PNG")
        ImageOps.exif_transpose(image, in_place=True)
        if len(image.getbands()) == 1:
            return np.asarray(image) != 0
        return np.asarray(image.convert("RGB")).any(axis=2)
