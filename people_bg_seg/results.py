"""What the segmenter returns."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.imaging.arrays import Box, Floats, Levels, Mask, Points
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL, first_level_reaching


@dataclass(frozen=True)
class Detection:
    box: Box  # in input pixels
    score: float  # from 0 to 1
    track_id: int | None = None  # the same person's in the next frames; only stamped frames have them


@dataclass(frozen=True)
class Detection3D:
    centre: tuple[float, ...]  # x right, y down and z forward, in metres
    size: tuple[float, ...]  # of the side that the camera sees
    score: float
    track_id: int | None = None


@dataclass(frozen=True)
class Unseen:
    """What the camera cannot see of a frame. Its masks have the frame's size, and may be shared, so only read them."""

    blind: bool = False  # the whole frame
    ignored: Mask | None = None  # the robot's own body, where nobody can be
    obscured: Mask | None = None  # a part of the scene, where anybody could be
    problem: Problem | None = None  # why the frame is blind or obscured


class Placement(Protocol):
    """Where a frame's people are. The `geometry` package works it out, and `Result` describes each field."""

    @property
    def problem(self) -> Problem | None: ...

    @property
    def background_depth(self) -> Floats | None: ...

    @property
    def people_points(self) -> Points | None: ...

    @property
    def detections_3d(self) -> list[Detection3D] | None: ...


class Result:
    """One frame's masks, each of the frame's size. Everything but `background` is computed on first access.

    Attributes:
        background: 255 where the pixel was examined and holds no person, otherwise 0.
        levels: the confidence as a byte, with 16 steps for each doubling and 255 for 1.
        threshold: the confidence from which a pixel is not background.
        unseen: what the camera could not see, and why.
        blind: None, or why the whole frame is unknown.
    """

    def __init__(
        self,
        levels: Levels,
        threshold: float,
        detect: Callable[[], list[Detection]] = list,
        detect_bow: Callable[[], list[Detection]] = list,
        unseen: Unseen | None = None,
    ) -> None:
        self.unseen = unseen = unseen or Unseen()
        self._unknown_parts = [mask for mask in (unseen.ignored, unseen.obscured) if mask is not None]
        for mask in self._unknown_parts:
            levels = cv2.max(levels, mask)
        self.levels, self.threshold = levels, float(np.float32(threshold))
        self._detect, self._detect_bow = detect, detect_bow
        self._placement: Placement | None = None
        self.blind = unseen.problem.text if unseen.blind and unseen.problem else None
        self.background = self._mask(cv2.THRESH_BINARY_INV)

    @classmethod
    def unexamined(cls, shape: tuple[int, ...], threshold: float, problem: Problem) -> "Result":
        """A frame of this (height, width) in which every pixel is unknown."""
        return cls(np.full(shape[:2], 255, np.uint8), threshold, unseen=Unseen(blind=True, problem=problem))

    def placed(self, placement: Placement) -> "Result":
        result = copy.copy(self)
        result._placement = placement
        return result

    @cached_property
    def person(self) -> Mask:
        """255 where a person may be, unknown pixels included: the inverse of `background`."""
        return self._mask(cv2.THRESH_BINARY)

    @cached_property
    def unknown(self) -> Mask:
        """255 where the pixel was not examined."""
        unknown = np.full(self.levels.shape, 255 if self.blind else 0, np.uint8)
        for mask in self._unknown_parts:
            unknown |= mask
        return unknown

    @cached_property
    def confidence(self) -> Floats:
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

    @property
    def background_depth(self) -> Floats | None:
        """The depth image, with NaN wherever the pixel is not background. None without depth."""
        return self._placement.background_depth if self._placement else None

    @property
    def depth_problem(self) -> Problem | None:
        """None, or why we cannot tell where the people are."""
        if self.blind:
            return self.unseen.problem
        return self._placement.problem if self._placement else Problem(Fault.NO_DEPTH, "no depth was given")

    @property
    def depth_fault(self) -> str | None:
        """The text of `depth_problem`."""
        return problem.text if (problem := self.depth_problem) else None

    @property
    def people_points(self) -> Points | None:
        """(N, 3) in the optical frame, without the floor and walls around them. None when we could not tell."""
        return self._placement.people_points if self._placement and not self.depth_problem else None

    @property
    def detections_3d(self) -> list[Detection3D] | None:
        """The `detections` that hold people's points. None when we could not tell."""
        return self._placement.detections_3d if self._placement and not self.depth_problem else None

    def _mask(self, kind: int) -> Mask:
        return cv2.threshold(self.levels, first_level_reaching(self.threshold) - 1, 255, kind)[1]
