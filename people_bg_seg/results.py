"""What the segmenter returns."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import cv2
import numpy as np

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.imaging.arrays import BoolMask, Box, Doubles, Floats, Levels, Mask, Points
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL, first_level_reaching

Value = TypeVar("Value")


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
class Track:
    """A person in the fixed frame."""

    id: int  # their detections' `track_id`
    position: tuple[float, ...]  # x, y and z of the middle of the body, in metres
    velocity: tuple[float, ...]  # in metres a second; people move along the floor, so its z is 0
    size: tuple[float, ...]  # width, width again, and height
    score: float  # it fades while they are hidden


@dataclass(frozen=True, eq=False)
class Scan:
    """People at any height, from the base frame's origin. The fields are those of sensor_msgs/LaserScan."""

    angle_min: float
    angle_increment: float
    ranges: Floats  # to the nearest person in each beam, or +inf for nobody; never NaN, nor below `range_min`
    range_min: float
    range_max: float


@dataclass(frozen=True, eq=False)
class Sightings:
    """Where one frame shows people. `geometry` works it out for `tracking`."""

    origin: Doubles  # the camera's x and y
    positions: Doubles  # (N, 3)
    covariances: Doubles  # (N, 2, 2), of x and y
    sizes: Doubles  # (N, 3)
    partial: BoolMask  # the edge of the image cuts them off, so their looks tell little
    scores: list[float]  # 0 for what may be nobody, and is not tracked
    detections: list[int | None]  # indices of the frame's detections


@dataclass(frozen=True, eq=False)
class Tracklet:
    """What the image alone knows of a detection's identity."""

    key: int  # it stays the same while boxes follow each other, even if their `track_id` is corrected
    appearance: Floats


@dataclass(frozen=True)
class Unseen:
    """What the camera cannot see of a frame. Its masks have the frame's size, and may be shared, so only read them."""

    blind: bool = False  # the whole frame
    ignored: Mask | None = None  # the robot's own body, where nobody can be
    obscured: Mask | None = None  # a part of the scene, where anybody could be
    problem: Problem | None = None  # why the frame is blind or obscured


NO_DEPTH = Problem(Fault.NO_DEPTH, "no depth was given")
NO_INTRINSICS = Problem(Fault.NO_CAMERA_INFO, "no intrinsics were given")


@dataclass(frozen=True)
class Placement:
    """Where a frame's people are. `Result` describes each field, and calls each function at most once."""

    depth_problem: Problem | None = NO_DEPTH
    scan_problem: Problem | None = NO_INTRINSICS
    background_depth: Callable[[], Floats | None] | None = None
    people_points: Callable[[], Points] | None = None
    detections_3d: Callable[[], list[Detection3D]] | None = None
    scan: Callable[[], Scan] | None = None
    tracks: list[Track] | None = None


def _unless(problem: Problem | None, compute: Callable[[], Value] | None) -> Value | None:
    return compute() if compute and not problem else None


class Result:
    """One frame's masks, each of the frame's size. Everything but `background` is computed on first access.

    Attributes:
        background: 255 where the pixel was examined and holds no person, otherwise 0.
        levels: the confidence as a byte, with 16 steps for each doubling and 255 for 1.
        threshold: the confidence from which a pixel is not background.
        unseen: what the camera could not see, and why.
        blind: None, or why the whole frame is unknown.
        own_levels: `levels` as the detectors gave them, before the memory and unknown pixels raised them.
        stamp, received: as given to `Segmenter.process`.
        tracklets: for a stamped frame, one for each of `detections`.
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
        self.own_levels = levels
        self.stamp: float | None = None
        self.received: float | None = None
        self.tracklets: list[Tracklet] = []
        for mask in self._unknown_parts:
            levels = cv2.max(levels, mask)
        self.levels, self.threshold = levels, float(np.float32(threshold))
        self._detect, self._detect_bow = detect, detect_bow
        self._placement = Placement()
        self.blind = unseen.problem.text if unseen.blind and unseen.problem else None
        self.background = self._mask(cv2.THRESH_BINARY_INV)

    @classmethod
    def unexamined(cls, shape: tuple[int, ...], threshold: float, problem: Problem) -> "Result":
        """A frame of this (height, width) in which every pixel is unknown."""
        return cls(np.full(shape[:2], 255, np.uint8), threshold, unseen=Unseen(blind=True, problem=problem))

    def placed(self, placement: Placement, detections: list[Detection] | None = None) -> "Result":
        """A copy that knows where its people are. `detections` are its own, with corrected ids."""
        result = copy.copy(self)
        for name in "background_depth", "people_points", "detections_3d", "scan":
            vars(result).pop(name, None)
        result._placement = placement
        if detections is not None:
            result.detections = detections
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

    @cached_property
    def background_depth(self) -> Floats | None:
        """The depth image, with NaN wherever the pixel is not background. None without depth."""
        return _unless(None, self._placement.background_depth)

    @property
    def depth_problem(self) -> Problem | None:
        """None, or why there are no `people_points` and no `detections_3d`."""
        return self.unseen.problem if self.blind else self._placement.depth_problem

    @property
    def depth_fault(self) -> str | None:
        """The text of `depth_problem`."""
        return problem.text if (problem := self.depth_problem) else None

    @cached_property
    def people_points(self) -> Points | None:
        """(N, 3) in the optical frame, without the floor and walls around them. None when we could not tell."""
        return _unless(self.depth_problem, self._placement.people_points)

    @cached_property
    def detections_3d(self) -> list[Detection3D] | None:
        """A box around each person's points, whether or not they are among `detections`. None likewise."""
        return _unless(self.depth_problem, self._placement.detections_3d)

    @property
    def scan_problem(self) -> Problem | None:
        """None, or why there is no `scan` and there are no `tracks`, even given the poses. They need no depth."""
        return self.unseen.problem if self.blind else self._placement.scan_problem

    @cached_property
    def scan(self) -> Scan | None:
        """None without `base_pose`, or when we could not tell."""
        return _unless(self.scan_problem, self._placement.scan)

    @property
    def tracks(self) -> list[Track] | None:
        """None without `pose` and a stamp, or when we could not tell."""
        return None if self.scan_problem else self._placement.tracks

    def _mask(self, kind: int) -> Mask:
        return cv2.threshold(self.levels, first_level_reaching(self.threshold) - 1, 255, kind)[1]
