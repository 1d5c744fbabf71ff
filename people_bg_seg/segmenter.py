"""One frame in, one result out."""

from functools import partial

import cv2
import numpy as np
from numpy.typing import ArrayLike

from people_bg_seg.detectors.debp.model import MaskModel
from people_bg_seg.detectors.detector_set import DetectorSet
from people_bg_seg.detectors.output import DetectorOutput
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.faults import BlindFrame, Fault, Problem
from people_bg_seg.geometry.camera import Camera, Distortion
from people_bg_seg.geometry.depth_scale import DepthScaleCheck
from people_bg_seg.geometry.placement import DEFAULT_REACH_M, PlacedPeople, background_depth
from people_bg_seg.geometry.ranging import Floor
from people_bg_seg.geometry.recent import Recent
from people_bg_seg.imaging.arrays import Doubles, Floats, Pixels
from people_bg_seg.imaging.checks import check_image, check_stamp, checked_depth, checked_pose
from people_bg_seg.results import NO_DEPTH, NO_INTRINSICS, Detection, Placement, Result, Track, Unseen
from people_bg_seg.settings import Settings
from people_bg_seg.tracking.boxes import WEAK_SCORE
from people_bg_seg.tracking.history import History
from people_bg_seg.visibility.check import VisibilityCheck
from people_bg_seg.visibility.frozen import FrozenDepthCheck
from people_bg_seg.visibility.ignore_mask import outside_of

_FROZEN_DEPTH = Problem(Fault.FROZEN_DEPTH, "the depth is frozen: its pixels have not changed for a second")


class Segmenter:
    """Tells which pixels of a frame are safe background. It may be called from several threads."""

    def __init__(self, settings: Settings | None = None, model: tuple[PartModel, MaskModel] | None = None) -> None:
        """`model` stands in for `settings.part_model`, for one that is not on disk. It needs a `threshold`."""
        self.settings = settings = settings or Settings()
        self._detectors = DetectorSet(settings, model)
        self._visibility = VisibilityCheck(settings)
        self.threshold = self._detectors.threshold
        self.forget()

    def forget(self) -> None:
        """Start afresh, as for another camera or recording."""
        self._history = History(self.settings.memory_frames, self.threshold)
        self._frozen_depth, self._depth_scale, self._recent = FrozenDepthCheck(), DepthScaleCheck(), Recent()
        self._visibility.forget()

    def continue_from(self, other: "Segmenter") -> None:
        """Take over the memory, tracks and ids of a segmenter with other settings, on the same camera."""
        new, old = self.settings, other.settings
        self._history.continue_from(other._history, same_fixed_frame=new.fixed_frame == old.fixed_frame)
        self._frozen_depth, self._recent = other._frozen_depth, other._recent
        if new.depth_scale == old.depth_scale:
            self._depth_scale = other._depth_scale
        self._visibility.continue_from(other._visibility)

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first frame is not slow."""
        self._detectors.warm_up()
        levels, history = np.zeros((96, 96), np.uint8), History(1, 1)
        levels[:48, :48] = 255
        _, detections, tracklets = history.follow(levels, 0, levels, [Detection((0, 0, 48, 48), 1)], 0.5)
        result = Result(levels, 1, detections.copy)
        result.stamp, result.tracklets = 0, tracklets
        camera, depth = Camera.checked(levels.shape, np.diag([96, 96, 1])), np.ones(levels.shape, np.float32)
        people = PlacedPeople(result, camera, depth, None, DEFAULT_REACH_M, DepthScaleCheck(), Recent())
        history.place(result, people.sightings(None), fixed=False)
        people.points(), people.scan(np.eye(4))

    def process(
        self,
        image: Pixels,
        stamp: float | None = None,
        depth: Floats | None = None,
        intrinsics: ArrayLike | None = None,
        pose: ArrayLike | None = None,
        *,
        received: float | None = None,
        distortion: Distortion = None,
        base_pose: ArrayLike | None = None,
    ) -> Result:
        """Segment one frame. Raises InputError for arguments of another kind than these.

        Args:
            image: uint8, BGR of shape (H, W, 3) or grey of shape (H, W).
            stamp: in seconds. Only stamped frames use, and advance, the memory of earlier ones.
            depth: in metres, aligned to the image, at any resolution. NaN or 0 is no measurement, +inf is far away,
                and -inf is too near to measure.
            intrinsics: the image's 3x3 camera matrix.
            pose: 4x4, from the optical frame to a fixed frame whose z is up. It gives `tracks`.
            received: the time by which a frozen camera is told, if its stamps may freeze too. By default `stamp`.
            distortion: OpenCV's coefficients, or a `Fisheye`, for an image that is not rectified.
            base_pose: 4x4, from the optical frame to the robot's base, with x forward and z up. It gives `scan`.
                The floor is z = 0 of this frame, or without it, of the fixed one.
        """
        check_image(image)
        check_stamp(stamp)
        image = np.ascontiguousarray(image)  # or OpenCV would copy it at each call
        stamp = None if stamp is None else float(stamp)
        received = stamp if received is None else received
        try:
            search = self._detectors.plan(image.shape, intrinsics)
            unseen = self._visibility.unseen(image, received)
            output = self._detectors.run(image, search)
            result = self._follow(image, stamp, output, unseen)
        except BlindFrame as blind:
            result = Result.unexamined(image.shape, self.threshold, blind.problem)
        result.stamp, result.received = stamp, received
        return self.locate(result, depth, intrinsics, pose, distortion=distortion, base_pose=base_pose)

    def locate(
        self,
        result: Result,
        depth: Floats | None,
        intrinsics: ArrayLike | None = None,
        pose: ArrayLike | None = None,
        *,
        distortion: Distortion = None,
        base_pose: ArrayLike | None = None,
    ) -> Result:
        """The last stage of `process` alone, for depth and poses that come after their frame. Call it in order."""
        if depth is None and pose is None and base_pose is None:
            return result
        metres = None if depth is None else checked_depth(depth, result.levels.shape)
        to_base = checked_pose(base_pose, "base_pose", has_floor=True)
        to_fixed = checked_pose(pose, "pose", has_floor=to_base is None)
        camera = None if intrinsics is None else Camera.checked(result.levels.shape, intrinsics, distortion)
        without_people = partial(background_depth, result, metres)
        frozen = self._frozen(metres, result)
        if camera is None or frozen or result.blind:
            problem = frozen or NO_INTRINSICS  # a blind result gives its own reason
            return result.placed(Placement(NO_DEPTH if metres is None else problem, problem, without_people))
        floor = Floor.below(to_fixed if to_base is None else to_base)
        reach_m = self.settings.max_range_m or DEFAULT_REACH_M
        people = PlacedPeople(result, camera, metres, floor, reach_m, self._depth_scale, self._recent)
        if result.stamp is not None:
            self._recent = people.recent
        detections, ids, tracks = self._track(result, people, to_fixed, measured=metres is not None)
        placement = Placement(
            NO_DEPTH if metres is None else people.problem,
            people.scan_problem,
            without_people,
            people.points,
            partial(people.boxes, ids),
            None if to_base is None else partial(people.scan, to_base),
            tracks,
        )
        return result.placed(placement, detections)

    def _follow(self, image: Pixels, stamp: float | None, output: DetectorOutput, unseen: Unseen) -> Result:
        """The masks and boxes, with what earlier frames add to them."""
        levels = output.levels if unseen.ignored is None else cv2.subtract(output.levels, unseen.ignored)
        min_score = self.settings.min_detection_score

        def detect(score: float = min_score) -> list[Detection]:
            return outside_of(unseen.ignored, output.detections(score))

        if stamp is None:
            return Result(levels, self.threshold, detect, self._detectors.bow_boxes(image, levels), unseen)
        # Asked for together, the weak boxes would shift the strong ones, which are means of their neighbours.
        weak = [one for one in detect(WEAK_SCORE) if one.score < min_score] if min_score > WEAK_SCORE else []
        remembered, detections, tracklets = self._history.follow(image, stamp, levels, detect() + weak, min_score)
        result = Result(
            remembered, self.threshold, detections.copy, self._detectors.bow_boxes(image, remembered), unseen
        )
        result.own_levels, result.tracklets = levels, tracklets
        return result

    def _frozen(self, metres: Floats | None, result: Result) -> Problem | None:
        if metres is None or result.received is None or not self.settings.detect_frozen:
            return None
        return _FROZEN_DEPTH if self._frozen_depth.is_frozen(metres, result.received) else None

    def _track(
        self, result: Result, people: PlacedPeople, to_fixed: Doubles | None, *, measured: bool
    ) -> tuple[list[Detection], list[int | None], list[Track] | None]:
        """The detections, each placed person's id, and the tracks."""
        if result.stamp is None or people.scan_problem or (to_fixed is None and not measured):
            return result.detections, people.ids_in(result.detections), None
        detections, ids, tracks = self._history.place(result, people.sightings(to_fixed), fixed=to_fixed is not None)
        return detections, ids, None if to_fixed is None else tracks
