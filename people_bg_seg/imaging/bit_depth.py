"""16-bit pixels as 8-bit ones. Cameras put 10, 12 or 14 bits of data in 16, and do not say how many."""

from collections import deque

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.limits import MIN_IMAGE_SIDE_PX

_BIT_DEPTHS = 10, 12, 14, 16
_REMEMBERED_FRAMES = 900  # not for ever, or one garbled frame would darken all that follow
_OUTLIER_SHARE = 0.001  # hot pixels, and the counters that some cameras write into their first pixels
_SAMPLE_STEP = 5  # odd, so that it meets every colour of a Bayer pattern
_MIN_SCENE_CORRELATION = 0.3  # of pixels two apart: about 0 for noise, and above 0.8 for most photographs


class BitDepth:
    """One camera's bit depth: the least that holds all its recent frames, so that a dim frame stays dim."""

    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=_REMEMBERED_FRAMES)

    def to_8_bits(self, pixels: NDArray[np.uint16]) -> NDArray[np.uint8]:
        sample = pixels[::_SAMPLE_STEP, ::_SAMPLE_STEP].ravel()
        rank = len(sample) - 1 - int(_OUTLIER_SHARE * len(sample))
        needed = _bits_for(int(np.partition(sample, rank)[rank]))
        if not _is_noise(pixels):
            self._recent.append(needed)
        bits = max(needed, *(self._recent or _BIT_DEPTHS[-1:]))
        if bits < 16 and not ((sample % 256).any() and (sample % 257).any()):  # widened from 8 bits, however dark
            bits = 16
        return cv2.convertScaleAbs(pixels >> (bits - 8))


def _bits_for(value: int) -> int:
    return next((bits for bits in _BIT_DEPTHS if value < 2**bits), _BIT_DEPTHS[-1])


def _is_noise(pixels: NDArray[np.uint16]) -> bool:
    """A black frame holds only the sensor's noise, which says nothing of the bit depth and must not be stretched."""
    plane = pixels[..., 1] if pixels.ndim == 3 else pixels
    if min(plane.shape) < MIN_IMAGE_SIDE_PX:
        return False
    # Even steps stay on one colour of a Bayer pattern.
    here, near = plane[:-2:6, :-2:6].astype(np.float32), plane[2::6, 2::6]
    return bool(np.var(here - near) >= 2 * (1 - _MIN_SCENE_CORRELATION) * np.var(here))
