"""What the segmenter returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.debp.levels import CONFIDENCE_OF_LEVEL, first_level_reaching

Mask = NDArray[np.uint8]


@dataclass(frozen=True)
class Detection:
    box: tuple[float, float, float, float]  # x0, y0, x1, y1: half-open, in input pixels
    score: float  # from 0 to 1


class Result:
    """One frame's masks, each of the frame's size. Everything but `background` is computed on first access.

    Attributes:
        background: 255 where the pixel was examined and holds no person, otherwise 0.
        threshold: the confidence from which a pixel is not background.
        blind: None, or why the whole frame is unknown.
    """

    def __init__(
        self, levels: Mask, threshold: float, detect: Callable[[], list[Detection]], blind: str | None = None
    ) -> None:
        self._levels, self._detect = levels, detect
        self.threshold = float(np.float32(threshold))
        self.blind = blind
        self.background = self._mask(cv2.THRESH_BINARY_INV)

    @classmethod
    def unexamined(cls, shape: tuple[int, ...], threshold: float, reason: str) -> "Result":
        """A frame of this (height, width) in which every pixel is unknown."""
        return cls(np.full(shape[:2], 255, np.uint8), threshold, list, reason)

    @cached_property
    def person(self) -> Mask:
        """255 where a person may be, unknown pixels included: the inverse of `background`."""
        return self._mask(cv2.THRESH_BINARY)

    @cached_property
    def unknown(self) -> Mask:
        """255 where the pixel was not examined."""
        return np.full(self._levels.shape, 255 if self.blind else 0, np.uint8)

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        """From 0 to 1, and 1 where unknown. `person` is `confidence >= threshold`."""
        return cv2.LUT(self._levels, CONFIDENCE_OF_LEVEL)

    @cached_property
    def detections(self) -> list[Detection]:
        """Best first. It is empty for a blind frame too, so check `blind` before reading it as "nobody"."""
        return self._detect()

    def _mask(self, kind: int) -> Mask:
        return cv2.threshold(self._levels, first_level_reaching(self.threshold) - 1, 255, kind)[1]
