"""What the segmenter returns."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from people_bg_seg.geometry.people import PeopleInDepth
from people_bg_seg.imaging.arrays import Box, Mask
from people_bg_seg.imaging.checks import checked_depth, checked_intrinsics
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL, first_level_reaching
from people_bg_seg.imaging.resizing import covering


@dataclass(frozen=True)
class Detection:
    box: Box  # x0, y0, x1, y1: half-open, in input pixels
    score: float  # from 0 to 1
    track_id: int | None = None  # the same person's in the next frames; only stamped frames have them


@dataclass(frozen=True)
class Detection3D:
    centre: tuple[float, ...]  # x right, y down and z forward, in metres
    size: tuple[float, ...]  # of the side that the camera sees
    score: float
    track_id: int | None = None


class Result:
    """One frame's masks, each of the frame's size. Everything but `background` is computed on first access.

    Attributes:
        background: 255 where the pixel was examined and holds no person, otherwise 0.
        levels: the confidence as a byte, with 16 steps for each doubling and 255 for 1.
        threshold: the confidence from which a pixel is not background.
        blind: None, or why the whole frame is unknown.
    """

    def __init__(
        self,
        levels: Mask,
        threshold: float,
        detect: Callable[[], list[Detection]] = list,
        detect_bow: Callable[[], list[Detection]] = list,
        *,
        ignored: Mask | None = None,
        blind: str | None = None,
    ) -> None:
        self.levels = levels if ignored is None else cv2.max(levels, ignored)
        self._detect, self._detect_bow, self._ignored = detect, detect_bow, ignored
        self._depth: NDArray[np.float32] | None = None
        self._intrinsics: NDArray[np.float64] | None = None
        self.threshold = float(np.float32(threshold))
        self.blind = blind
        self.background = self._mask(cv2.THRESH_BINARY_INV)

    @classmethod
    def unexamined(cls, shape: tuple[int, ...], threshold: float, reason: str) -> "Result":
        """A frame of this (height, width) in which every pixel is unknown."""
        return cls(np.full(shape[:2], 255, np.uint8), threshold, blind=reason)

    def with_depth(self, depth: NDArray[np.float32], intrinsics: ArrayLike | None = None) -> "Result":
        """This frame's result with depth that arrived later. The arguments are those of `Segmenter.process`."""
        result = copy.copy(self)
        for name in "background_depth", "depth_fault", "detections_3d", "_people":
            vars(result).pop(name, None)
        result._depth = checked_depth(depth, self.levels.shape)
        result._intrinsics = None if intrinsics is None else checked_intrinsics(intrinsics)
        return result

    @cached_property
    def person(self) -> Mask:
        """255 where a person may be, unknown pixels included: the inverse of `background`."""
        return self._mask(cv2.THRESH_BINARY)

    @cached_property
    def unknown(self) -> Mask:
        """255 where the pixel was not examined."""
        if self._ignored is not None:
            return self._ignored.copy()
        return np.full(self.levels.shape, 255 if self.blind else 0, np.uint8)

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        """From 0 to 1, and 1 where unknown. `person` is `confidence >= threshold`."""
        return cv2.LUT(self.levels, CONFIDENCE_OF_LEVEL)

    @cached_property
    def detections(self) -> list[Detection]:
        """Best first. It is empty for a blind frame too, so check `blind` before reading it as "nobody"."""
        return self._detect()

    @cached_property
    def bow_detections(self) -> list[Detection]:
        """The same from the bag-of-words detector, within the mask. Empty when `Settings.bow` is false."""
        return self._detect_bow()

    @cached_property
    def background_depth(self) -> NDArray[np.float32] | None:
        """The depth image, with NaN wherever the pixel is not background. None without depth."""
        if self._depth is None:
            return None
        return np.where(covering(self._mask(cv2.THRESH_BINARY), self._depth.shape), np.float32("nan"), self._depth)

    @cached_property
    def depth_fault(self) -> str | None:
        """None, or why we cannot tell where the people are."""
        if self.blind:
            return self.blind
        if self._people is None:
            return "no depth was given" if self._depth is None else "no intrinsics were given"
        return self._people.why_unseen([np.array(detection.box) for detection in self.detections])

    @property
    def people_points(self) -> NDArray[np.float32] | None:
        """(N, 3) in the optical frame, without the floor and walls around them. None when we could not tell."""
        return None if self.depth_fault or not self._people else self._people.points

    @cached_property
    def detections_3d(self) -> list[Detection3D] | None:
        """The `detections` that hold people's points. None when we could not tell."""
        if self.depth_fault or not self._people:
            return None
        extents = ((one, self._people.extent(np.array(one.box))) for one in self.detections)
        return [
            Detection3D(tuple(extent[0].tolist()), tuple(extent[1].tolist()), one.score, one.track_id)
            for one, extent in extents
            if extent
        ]

    @cached_property
    def _people(self) -> PeopleInDepth | None:
        if self._depth is None or self._intrinsics is None:
            return None
        return PeopleInDepth(self._depth, self._intrinsics, self.levels, self._mask(cv2.THRESH_BINARY), self._ignored)

    def _mask(self, kind: int) -> Mask:
        return cv2.threshold(self.levels, first_level_reaching(self.threshold) - 1, 255, kind)[1]
