"""The robot's own body, which hides what is behind it."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.errors import InputError
from people_bg_seg.imaging.image_files import read_mask
from people_bg_seg.imaging.resizing import covering, same_aspect
from people_bg_seg.results import Detection

_MAX_COVER = 0.8


class IgnoreMask:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._drawn = self._fitted = read_mask(path.expanduser()) * np.uint8(255)
        if self._drawn.all():
            raise InputError(f"{path}: the ignore mask covers everything; draw the robot in white on black")

    def fitted(self, shape: tuple[int, ...]) -> NDArray[np.uint8]:
        """255 on the robot, for a frame of this (height, width). Do not write to it."""
        if (mask := self._fitted).shape != shape[:2]:
            if not same_aspect(self._drawn.shape, shape):
                height, width = self._drawn.shape
                raise InputError(
                    f"{self._path}: a {width}x{height} ignore mask does not fit {shape[1]}x{shape[0]} frames"
                )
            mask = self._fitted = covering(self._drawn, shape)
        return mask


def outside_of(ignored: NDArray[np.uint8] | None, detections: list[Detection]) -> list[Detection]:
    """Without the boxes that lie almost wholly on the robot."""
    if ignored is None:
        return detections

    def cover(x0: float, y0: float, x1: float, y1: float) -> float:
        return float(ignored[int(y0) : math.ceil(y1), int(x0) : math.ceil(x1)].mean()) / 255

    return [detection for detection in detections if cover(*detection.box) < _MAX_COVER]
