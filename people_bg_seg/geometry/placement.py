"""A frame's people in three dimensions."""

import cv2
import numpy as np

from people_bg_seg.geometry import refusals
from people_bg_seg.geometry.camera import Camera
from people_bg_seg.geometry.cells import Cells
from people_bg_seg.geometry.cloud import PeopleCloud
from people_bg_seg.geometry.depth_scale import DepthScaleCheck
from people_bg_seg.geometry.people import PeopleFinder
from people_bg_seg.geometry.ranging import Floor
from people_bg_seg.geometry.recent import Recent
from people_bg_seg.geometry.scan import people_scan
from people_bg_seg.imaging.arrays import Doubles, Floats, Points
from people_bg_seg.imaging.levels import first_level_reaching
from people_bg_seg.imaging.resizing import covering
from people_bg_seg.results import Detection, Detection3D, Result, Scan, Sightings

DEFAULT_REACH_M = 5.0
_HALF_A_BODY_M = 0.35
_TO_THE_MIDDLE_M = 0.1  # from the side of a person that the camera sees
_SWAY_M, _DEPTH_ERROR_PER_M2 = 0.06, 0.004  # standard deviations of a position
_CUT_OFF_M, _NO_BOX_M = 0.25, 0.2  # and what is added when a part of the person is missing
_LEVEL_CAMERA = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def background_depth(result: Result, depth: Floats | None) -> Floats | None:
    """It does not use the result's own mask, which its user may have drawn on."""
    if depth is None:
        return None
    person = cv2.threshold(result.levels, first_level_reaching(result.threshold) - 1, 255, cv2.THRESH_BINARY)[1]
    return np.where((covering(person, depth.shape) > 0) | ((depth <= 0) & (depth > -np.inf)), np.float32("nan"), depth)


class PlacedPeople:
    """Everyone in a frame, by depth where there is some, and otherwise by the floor or by their size.

    Attributes:
        problem: why there is no cloud, given depth.
        scan_problem: why there is no scan and there are no tracks.
        recent: what the next frame should be given.
        detections: each figure's index of the frame's detections, or None.
    """

    def __init__(
        self,
        result: Result,
        camera: Camera,
        depth: Floats | None,
        floor: Floor | None,
        reach_m: float,
        scale_check: DepthScaleCheck,
        recent: Recent,
    ) -> None:
        self._cells = cells = Cells(result, camera, depth)
        found = PeopleFinder(cells, result.detections, recent.before(result.stamp, camera.shape), floor, reach_m)
        self._figures, self._cloud = found.figures, PeopleCloud(cells, found)
        self.detections = [figure.detection for figure in found.figures]
        self.recent = recent
        if result.stamp is not None:
            self.recent = found.for_the_next_frame(result.stamp, self._cloud.sizes, self._cloud.mean[:, 2])
        problem = refusals.empty_depth(cells) or refusals.blocked_view(cells)
        if cells.has_depth:
            heights = [
                (figure.box[3] - figure.box[1]) / camera.focal[1] * z
                for figure, z in zip(found.figures, self._cloud.mean[:, 2], strict=True)
                if figure.detection is not None and figure.foot is None
            ]
            problem = problem or scale_check.problem(cells, np.array(heights), result.stamp)
        # A scan can say that a person is too close to measure, and a cloud cannot.
        self.scan_problem = problem or refusals.too_near(cells, ~cells.masked)
        self.problem = problem or refusals.too_near(cells)

    def points(self) -> Points:
        return self._cloud.thinned()

    def ids_in(self, detections: list[Detection]) -> list[int | None]:
        return [None if index is None else detections[index].track_id for index in self.detections]

    def boxes(self, ids: list[int | None]) -> list[Detection3D]:
        """`ids` are the figures'."""
        low, high = self._cloud.bounds(np.eye(3))
        mean = self._cloud.mean[:, 2]  # a few points far behind must not move the box away
        high[:, 2] = np.minimum(high[:, 2], mean + np.maximum(mean - low[:, 2], _HALF_A_BODY_M))
        boxes = zip(((low + high) / 2).tolist(), (high - low).tolist(), self._figures, ids, strict=True)
        return [Detection3D(tuple(centre), tuple(size), figure.score, id_) for centre, size, figure, id_ in boxes]

    def scan(self, base_pose: Doubles) -> Scan:
        too_close = np.array([figure.too_close for figure in self._figures], bool)
        return people_scan(self._cells, self._cloud, too_close, base_pose)

    def sightings(self, pose: Doubles | None) -> Sightings:
        """One for each figure, in the frame that `pose` leads to, or else in one that moves with the camera."""
        pose = _LEVEL_CAMERA if pose is None else pose
        figures, cloud, rotation = self._figures, self._cloud, pose[:3, :3]
        by_feet = np.array([figure.foot is not None for figure in figures], bool)
        offsets = cloud.mean @ rotation.T
        if by_feet.any():
            feet = np.array([figure.foot for figure in figures if figure.foot is not None])
            offsets[by_feet, :2] = feet @ rotation[:2].T
        ranges = np.maximum(np.hypot(offsets[:, 0], offsets[:, 1]), 1e-6)
        away = offsets[:, :2] / ranges[:, None]
        offsets[:, :2] += _TO_THE_MIDDLE_M * away
        boxes = np.array([figure.box for figure in figures]).reshape(-1, 4)
        cut = self._cells.camera.cut_sides(boxes)[:, ::2].any(axis=1)
        across = _SWAY_M + _CUT_OFF_M * cut + _NO_BOX_M * np.array([index is None for index in self.detections])
        estimated = np.array([figure.range_error_m for figure in figures])
        along = np.hypot(across, np.where(by_feet, estimated, _DEPTH_ERROR_PER_M2 * ranges**2))
        covariances = (along**2 - across**2)[:, None, None] * away[:, :, None] * away[:, None]
        covariances += (across**2)[:, None, None] * np.eye(2)
        low, high = cloud.bounds(rotation)
        offsets[:, 2], sizes = (low[:, 2] + high[:, 2]) / 2, high - low
        sizes[:, :2] = np.hypot(sizes[:, :1], sizes[:, 1:2])  # the far side is hidden, so they are as deep as wide
        scores = [figure.score for figure in figures]
        return Sightings(pose[:2, 3], offsets + pose[:3, 3], covariances, sizes, cut, scores, self.detections)
