"""What the cover network sees of a frame: its colour, and how much detail it has at three scales."""

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import Floats, Pixels
from people_bg_seg.imaging.resizing import halved, resized

PICTURE_SIZE = 256, 192  # every frame is stretched to this width and height
FEATURE_SHAPE = 48, 64, 8
CLIPPED_LEVEL = 245
_LOG_GAIN = 45  # fits the logarithm of an 8-bit response into a byte
_LOGARITHMS = np.rint(_LOG_GAIN * np.log1p(np.arange(256))).astype(np.uint8)
_ROOTS = np.rint(np.sqrt(255 * np.arange(256))).astype(np.uint8)  # spreads out a dim frame's levels
_CELL = np.ones((4, 4), np.uint8)


def working_picture(image: Pixels) -> Pixels:
    """In BGR, at `PICTURE_SIZE`."""
    # Up to this size, plain interpolation reads most pixels, in a quarter of the time.
    is_small = image.shape[1] <= 3 * PICTURE_SIZE[0]
    picture = cv2.resize(image, PICTURE_SIZE) if is_small else resized(image, *PICTURE_SIZE)
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)


def cover_features(picture: Pixels) -> NDArray[np.uint8]:
    """For each 4x4 cell: colour, the mean and peak of the finest detail, two coarser details, and the clipped share."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    fine = cv2.LUT(cv2.convertScaleAbs(cv2.Laplacian(grey, cv2.CV_16S)), _LOGARITHMS)
    half = halved(grey.astype(np.float32))  # in floats, since fog leaves less than a grey level of detail
    return cv2.merge(
        [
            cv2.LUT(halved(halved(picture)), _ROOTS),
            halved(halved(fine)),
            cv2.dilate(fine, _CELL, anchor=(0, 0))[::4, ::4].copy(),
            halved(_detail(half)),
            _detail(halved(half)),
            halved(halved(cv2.threshold(grey, CLIPPED_LEVEL - 1, 255, cv2.THRESH_BINARY)[1])),
        ]
    )


def _detail(grey: Floats) -> NDArray[np.uint8]:
    return cv2.convertScaleAbs(cv2.log(np.abs(cv2.Laplacian(grey, -1)) + 1), alpha=_LOG_GAIN)
