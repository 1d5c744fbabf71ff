"""A frame's result in three dimensions."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.geometry.people import PeopleInDepth
from people_bg_seg.imaging.arrays import Floats, Mask, Points
from people_bg_seg.imaging.checks import checked_depth, checked_intrinsics
from people_bg_seg.imaging.levels import first_level_reaching
from people_bg_seg.imaging.resizing import covering
from people_bg_seg.results import Detection3D, Result


class DepthPlacement:
    def __init__(self, result: Result, depth: Floats, intrinsics: ArrayLike | None) -> None:
        self._result, self._depth = result, checked_depth(depth, result.levels.shape)
        self._intrinsics = None if intrinsics is None else checked_intrinsics(intrinsics)

    @cached_property
    def problem(self) -> Problem | None:
        if self._intrinsics is None:
            return Problem(Fault.NO_CAMERA_INFO, "no intrinsics were given")
        cause = self._people.why_unseen([np.array(detection.box) for detection in self._result.detections])
        return Problem(Fault.PERSON_WITHOUT_DEPTH, cause) if cause else None

    @cached_property
    def background_depth(self) -> Floats:
        return np.where(covering(self._person, self._depth.shape), np.float32("nan"), self._depth)

    @property
    def people_points(self) -> Points:
        return self._people.points

    @cached_property
    def detections_3d(self) -> list[Detection3D]:
        extents = ((one, self._people.extent(np.array(one.box))) for one in self._result.detections)
        return [
            Detection3D(tuple(extent[0].tolist()), tuple(extent[1].tolist()), one.score, one.track_id)
            for one, extent in extents
            if extent
        ]

    @cached_property
    def _person(self) -> Mask:
        """Not the result's own mask, which its user may have drawn on."""
        level = first_level_reaching(self._result.threshold)
        return cv2.threshold(self._result.levels, level - 1, 255, cv2.THRESH_BINARY)[1]

    @cached_property
    def _people(self) -> PeopleInDepth:
        assert self._intrinsics is not None
        result = self._result
        return PeopleInDepth(self._depth, self._intrinsics, result.levels, self._person, result.unseen.ignored)
