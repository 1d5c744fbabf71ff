"""Image files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from people_bg_seg.errors import InputError, naming
from people_bg_seg.imaging.bit_depth import BitDepth
from people_bg_seg.imaging.jpeg import decode_jpeg
from people_bg_seg.imaging.limits import MAX_IMAGE_PIXELS, check_image_size

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".webp", ".avif", ".bmp", ".tif", ".tiff"}
    | {".ppm", ".pgm", ".pnm"}
    | {".heic", ".heif"}  # not decodable, but plainly photographs: name them in an error, never skip them
)
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM", "GIF", "AVIF")
_PAGED_SUFFIXES = ".tif", ".tiff", ".png", ".apng", ".webp", ".avif"
_JPEG_FORMATS = "JPEG", "MPO"  # Pillow's name for a phone's JPEG with a preview or a gain map attached
_REDUCED_RESOLUTION = 1  # the bit of a TIFF page's NewSubfileType that marks a thumbnail
# For each EXIF orientation: whether to mirror left and right, and then the quarter turns anticlockwise.
_ORIENTATIONS = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}


@contextmanager
def _opened(source: Path | BinaryIO) -> Iterator[Image.Image]:
    """Pillow, unlike OpenCV, gives the size before it decodes, and refuses a truncated file."""
    Image.init()
    try:
        with Image.open(source, formats=[name for name in _FORMATS if name in Image.OPEN]) as image:
            check_image_size(*image.size)
            yield image
    except UnidentifiedImageError:
        raise InputError(f"not a readable image ({', '.join(_FORMATS)})") from None
    except Image.DecompressionBombError:
        raise InputError(f"the image is over the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels") from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, LookupError) as error:  # the last two from TIFF
        raise InputError(getattr(error, "strerror", None) or str(error)) from None


def decode_image(
    source: Path | BinaryIO, *, upright: bool = True, bit_depth: BitDepth | None = None
) -> NDArray[np.uint8]:
    """8-bit BGR or grey pixels, without alpha. `upright` applies the EXIF rotation. `bit_depth` is the camera's."""
    with _opened(source) as image:
        pixels = _pixels(image, source, bit_depth or BitDepth())
        return _upright(pixels, image) if upright else pixels


def _pixels(image: Image.Image, source: Path | BinaryIO, bit_depth: BitDepth) -> NDArray[np.uint8]:
    if image.format in _JPEG_FORMATS:
        return decode_jpeg(_content(source), grey=image.mode == "L")
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        raise InputError("32-bit pixels have no fixed range; save the image with 8 or 16 bits")
    if image.mode.startswith("I"):
        return bit_depth.to_8_bits(np.asarray(image).astype(np.uint16, copy=False))
    if image.mode in ("1", "L", "LA"):
        return np.asarray(image.convert("L"))
    if _is_16_bit_colour(image):
        return bit_depth.to_8_bits(_16_bit_colour(image, source))
    colour = image.convert("RGBA") if image.mode == "P" else image
    return cv2.cvtColor(np.asarray(colour.convert("RGB")), cv2.COLOR_RGB2BGR)


def _is_16_bit_colour(image: Image.Image) -> bool:
    """Pillow tells only by the layout that it is about to decode: a raw mode, or a PPM's largest value."""
    layouts = " ".join(str(tile[3]) for tile in getattr(image, "tile", ())[:1])
    return image.format in ("PNG", "TIFF", "PPM") and bool(re.search(r";16|'RGB', 65535", layouts))


def _16_bit_colour(image: Image.Image, source: Path | BinaryIO) -> NDArray[np.uint16]:
    """Pillow keeps only the high bytes of colour, so OpenCV decodes what Pillow has found whole."""
    image.load()
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    if image.tell():  # only a file has later pages
        pixels = next(iter(cv2.imreadmulti(str(source), image.tell(), 1, flags=flags)[1]), None)
    else:
        pixels = cv2.imdecode(np.frombuffer(_content(source), np.uint8), flags)
    if pixels is None or pixels.dtype != np.uint16:
        raise InputError("this layout of 16-bit colour cannot be read; save the image as a plain PNG")
    return pixels


def _content(source: Path | BinaryIO) -> bytes:
    if isinstance(source, Path):
        return source.read_bytes()
    source.seek(0)
    return source.read()


def _upright(pixels: NDArray[np.uint8], image: Image.Image) -> NDArray[np.uint8]:
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    if orientation not in _ORIENTATIONS or image.format == "TIFF":  # which its decoders turn themselves
        return pixels
    mirrored, turns = _ORIENTATIONS[orientation]
    return np.ascontiguousarray(np.rot90(pixels[:, ::-1] if mirrored else pixels, turns))


def count_pages(path: Path) -> int:
    """The pages of a TIFF, or the frames of an animation. Damage counts as one more, so that reading reports it."""
    if path.suffix.lower() not in _PAGED_SUFFIXES:
        return 1
    count = 0
    try:
        with _opened(path) as image:
            for _ in _page_numbers(image):
                count += 1
    except InputError:
        count += 1
    return count


def _page_numbers(image: Image.Image) -> Iterator[int]:
    if not isinstance(image, TiffImageFile):
        yield from range(1 if image.format in _JPEG_FORMATS else getattr(image, "n_frames", 1))
        return
    for number, page in enumerate(ImageSequence.Iterator(image)):
        if not number or not page.getexif().get(ExifTags.Base.NewSubfileType, 0) & _REDUCED_RESOLUTION:
            yield number


def read_pages(path: Path) -> Iterator[NDArray[np.uint8]]:
    """Each page or frame, as `read_image` gives the first."""
    bit_depth = BitDepth()
    with naming(path), _opened(path) as image:
        for number in _page_numbers(image):
            image.seek(number)
            check_image_size(*image.size)
            yield _upright(_pixels(image, path, bit_depth), image)


def decode_16_bits(source: BinaryIO) -> NDArray[np.uint16]:
    with _opened(source) as image:
        if not image.mode.startswith("I") or image.format != "PNG":
            raise InputError("not a 16-bit grey PNG")
        return np.asarray(image).astype(np.uint16)


def read_image(path: Path) -> NDArray[np.uint8]:
    with naming(path):
        return decode_image(path)


def read_mask(path: Path) -> NDArray[np.bool_]:
    """True where the grey level, palette index or any colour is not zero."""
    with naming(path), _opened(path) as image:
        if image.format in _JPEG_FORMATS:
            raise InputError("JPEG's noise turns background into people; save masks as PNG")
        ImageOps.exif_transpose(image, in_place=True)
        if len(image.getbands()) == 1:
            return np.asarray(image) != 0
        return np.asarray(image.convert("RGB")).any(axis=2)
