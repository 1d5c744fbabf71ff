"""The array types, each named once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # an image: BGR of shape (H, W, 3), or grey of shape (H, W)
Mask = NDArray[np.uint8]  # 0 or 255
BoolMask = NDArray[np.bool_]
Levels = NDArray[np.uint8]  # confidence, on the scale of `levels`
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Points = NDArray[np.float32]  # (N, 3), in metres
Box = tuple[float, float, float, float]  # x0, y0, x1, y1: half-open
Boxes = NDArray[np.float64]  # (N, 4), as `Box`
Scores = NDArray[np.float64]
Records = NDArray[Any]  # a structured array: a table with a row for each item
Window = tuple[slice, slice]
