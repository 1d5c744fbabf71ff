"""One frame in, one result out."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from people_bg_seg.detectors.debp.model import MaskModel
from people_bg_seg.detectors.detector_set import DetectorSet
from people_bg_seg.detectors.output import DetectorOutput
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.faults import BlindFrame
from people_bg_seg.geometry.placement import DepthPlacement
from people_bg_seg.imaging.arrays import Floats, Levels, Pixels
from people_bg_seg.imaging.checks import check_image, check_stamp
from people_bg_seg.results import Detection, Result, Unseen
from people_bg_seg.settings import Settings
from people_bg_seg.tracking.memory import MaskMemory
from people_bg_seg.visibility.check import VisibilityCheck
from people_bg_seg.visibility.ignore_mask import outside_of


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
        self._memory = MaskMemory(self.settings.memory_frames)
        self._visibility.forget()

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first frame is not slow."""
        self._detectors.warm_up()
        everyone = Result(np.full((96, 96), 255, np.uint8), 1)
        _ = self.locate(everyone, np.ones((96, 96), np.float32), np.eye(3)).people_points

    def process(
        self,
        image: Pixels,
        stamp: float | None = None,
        depth: Floats | None = None,
        intrinsics: ArrayLike | None = None,
        *,
        received: float | None = None,
    ) -> Result:
        """Segment one frame. Raises InputError for arguments of another kind than these.

        Args:
            image: uint8, BGR of shape (H, W, 3) or grey of shape (H, W).
            stamp: in seconds. Only stamped frames use, and advance, the memory of earlier ones.
            depth: in metres, aligned to the image, at any resolution. NaN or 0 is invalid.
            intrinsics: the image's 3x3 camera matrix.
            received: the time by which a frozen camera is told, if its stamps may freeze too. By default `stamp`.
        """
        check_image(image)
        check_stamp(stamp)
        image = np.ascontiguousarray(image)  # or OpenCV would copy it at each call
        try:
            search = self._detectors.plan(image.shape, intrinsics)
            unseen = self._visibility.unseen(image, stamp if received is None else received)
            output = self._detectors.run(image, search)
            levels, detect = self._track(image, stamp, output, unseen)
            result = Result(levels, self.threshold, detect, self._detectors.bow_boxes(image, levels), unseen)
        except BlindFrame as blind:
            result = Result.unexamined(image.shape, self.threshold, blind.problem)
        return self.locate(result, depth, intrinsics)

    def locate(self, result: Result, depth: Floats | None, intrinsics: ArrayLike | None = None) -> Result:
        """The last stage of `process` alone, for depth that arrives after its frame."""
        return result if depth is None else result.placed(DepthPlacement(result, depth, intrinsics))

    def _track(
        self, image: Pixels, stamp: float | None, output: DetectorOutput, unseen: Unseen
    ) -> tuple[Levels, Callable[[], list[Detection]]]:
        levels = output.levels if unseen.ignored is None else cv2.subtract(output.levels, unseen.ignored)

        def detect() -> list[Detection]:
            return outside_of(unseen.ignored, output.detections(self.settings.min_detection_score))

        if stamp is None:
            return levels, detect
        levels, tracked = self._memory.advance(image, float(stamp), levels, detect())
        return levels, tracked.copy
