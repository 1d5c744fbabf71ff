"""Image motion between frames, on thumbnails."""

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import Doubles, Pixels

Flow = NDArray[np.float32]  # (h, w, 2): from each pixel of a thumbnail to where it was in the one before

_PIXELS = 160 * 120
_MIN_SIDE = 32


class Motion:
    """Dense optical flow follows both the robot's own turning and a walking person."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        zoom = (_PIXELS / (shape[0] * shape[1])) ** 0.5
        self.size = max(_MIN_SIDE, round(shape[1] * zoom)), max(_MIN_SIDE, round(shape[0] * zoom))
        self._grid = np.indices(self.size[::-1], np.float32)[::-1].transpose(1, 2, 0).copy()
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._estimator.setFinestScale(1)
        self._previous: Pixels | None = None

    def advance(self, thumbnail: Pixels) -> Flow:
        grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY) if thumbnail.ndim == 3 else thumbnail
        previous, self._previous = self._previous, grey
        return np.zeros_like(self._grid) if previous is None else self._estimator.calc(grey, previous, None)

    def carried(self, planes: Pixels, flow: Flow) -> Pixels:
        """Planes of the frame before, moved to where their pixels are now."""
        return cv2.remap(planes, self._grid + flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def camera_speed(flow: Flow) -> float:
    """In thumbnail pixels. People who walk past a still camera do not move the median."""
    return float(np.median(np.abs(flow[::6, ::6]).sum(axis=-1)))


def image_shifts(flow: Flow, shape: tuple[int, ...], places: Doubles) -> tuple[Doubles, Doubles]:
    """How far the whole image has moved, and what is now at each of these (x, y), in the frame's pixels."""
    size = np.array(flow.shape[1::-1])
    zoom = shape[1::-1] / size
    x, y = (places / zoom).astype(int).clip(0, size - 1).T
    samples = np.sort(flow[3::6, 3::6].reshape(-1, 2), axis=0)
    return -zoom * samples[len(samples) // 2], -zoom * flow[y, x]
