"""How a frame becomes the network's input. Training shares these steps."""

import cv2
import numpy as np

from people_bg_seg.imaging.arrays import Pixels

SIDE_MULTIPLE = 32
MASK_STRIDE, BOX_STRIDE = 4, 8
GREY, SPREAD = 115, 58  # the network reads (pixel - GREY) / SPREAD, so GREY is also the padding
_BRIGHT, _MAX_GAIN = 220, 8


def brightened(image: Pixels) -> Pixels:
    """Stretch a dark frame, which would otherwise use few of the network's 8-bit steps."""
    sample = image[::7, ::7].ravel()
    rank = int(0.99 * sample.size)
    gain = min(_BRIGHT / max(int(np.partition(sample, rank)[rank]), 1), _MAX_GAIN)
    return cv2.convertScaleAbs(image, alpha=gain) if gain > 1 else image


def as_input(image: Pixels) -> Pixels:
    """BGRA, padded right and below. ONNX Runtime's fast int8 convolution needs four channels; alpha has no weight."""
    below, right = (-side % SIDE_MULTIPLE for side in image.shape[:2])
    if below or right:
        image = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(GREY,) * 3)
    return cv2.cvtColor(image, cv2.COLOR_BGR2BGRA if image.ndim == 3 else cv2.COLOR_GRAY2BGRA)
