"""One frame in, one result out."""

import math
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from people_bg_seg.detectors.bow.detector import BowDetector
from people_bg_seg.detectors.bow.picture import kept_for_later, working_size
from people_bg_seg.detectors.calibration import calibrated_threshold
from people_bg_seg.detectors.debp.model import MaskModel
from people_bg_seg.detectors.detector_set import DetectorSet
from people_bg_seg.detectors.output import DetectorOutput
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.detectors.parts.search import SearchRange
from people_bg_seg.errors import InputError
from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.checks import check_image, checked_intrinsics
from people_bg_seg.imaging.limits import MIN_IMAGE_SIDE_PX, MIN_PERSON_HEIGHT_PX
from people_bg_seg.results import Detection, Result
from people_bg_seg.settings import SHORT_ADULT_M, Settings
from people_bg_seg.tracking.memory import MaskMemory
from people_bg_seg.visibility.blind import why_blind
from people_bg_seg.visibility.frozen import FrozenCheck
from people_bg_seg.visibility.ignore_mask import IgnoreMask, outside_of


class Segmenter:
    """Tells which pixels of a frame are safe background. It may be called from several threads."""

    def __init__(self, settings: Settings | None = None, model: tuple[PartModel, MaskModel] | None = None) -> None:
        """`model` stands in for `settings.part_model`, for one that is not on disk. It needs a `threshold`."""
        self.settings = settings = settings or Settings()
        self._detectors = DetectorSet(settings, model)
        self.threshold = settings.threshold or calibrated_threshold(settings, self._detectors.pedestrian_threshold)
        self._bow = BowDetector(settings.bow_method, settings.bow_model) if settings.bow else None
        self._ignore_mask = IgnoreMask(settings.ignore_mask) if settings.ignore_mask else None
        self.forget()
        # OpenCV's own pool would come on top of ours, and break the cap.
        cv2.setNumThreads(1)

    def forget(self) -> None:
        """Start afresh, as for another camera or recording."""
        self._memory, self._frozen = MaskMemory(self.settings.memory_frames), FrozenCheck()

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first frame is not slow."""
        image = np.zeros((96, 96), np.uint8)
        self._detectors.run(image, SearchRange.plan(image.shape, 96))
        if self._bow:
            self._bow.best(image)
        _ = Result(np.full_like(image, 255), 1).with_depth(np.ones(image.shape, np.float32), np.eye(3)).people_points

    def process(
        self,
        image: Pixels,
        stamp: float | None = None,
        depth: NDArray[np.float32] | None = None,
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
        image = np.ascontiguousarray(image)  # or OpenCV would copy it at each call
        if stamp is not None and not (isinstance(stamp, int | float | np.number) and math.isfinite(stamp)):
            raise InputError(f"stamp must be a finite number of seconds, not {stamp!r}")
        search = self._plan(image.shape, None if intrinsics is None else checked_intrinsics(intrinsics))
        ignored = self._ignore_mask.fitted(image.shape) if self._ignore_mask else None
        fits = min(image.shape[:2]) >= MIN_IMAGE_SIDE_PX and self._detectors.fits(search)
        blind = self._why_blind(image, stamp if received is None else received) if fits else None
        if fits and not blind and (output := self._detectors.run(image, search)):
            result = self._conclude(image, output, stamp, ignored)
        else:
            result = Result.unexamined(image.shape, self.threshold, blind or self._too_small(search))
        return result if depth is None else result.with_depth(depth, intrinsics)

    def _plan(self, shape: tuple[int, ...], intrinsics: NDArray[np.float64] | None) -> SearchRange:
        settings, smallest = self.settings, None
        if settings.max_range_m and intrinsics is not None:
            at_range = intrinsics[1, 1] * SHORT_ADULT_M / settings.max_range_m
            smallest = min(max(at_range, MIN_PERSON_HEIGHT_PX), shape[0] / 2, settings.max_person_height_px or math.inf)
        return SearchRange.plan(shape, settings.min_person_height_px or smallest, settings.max_person_height_px)

    def _why_blind(self, image: Pixels, seconds: float | None) -> str | None:
        frozen = self.settings.detect_frozen and seconds is not None and self._frozen.is_frozen(image, seconds)
        return why_blind(image) or (
            "the camera is frozen: its pixels have not changed for a second" if frozen else None
        )

    def _conclude(self, image: Pixels, output: DetectorOutput, stamp: float | None, ignored: Pixels | None) -> Result:
        min_score = self.settings.min_detection_score
        levels = output.levels if ignored is None else cv2.subtract(output.levels, ignored)

        def detect() -> list[Detection]:
            return outside_of(ignored, output.detections(min_score))

        by_words: Callable[[], list[Detection]] = list
        if self._bow and working_size(*image.shape[:2]):
            by_words = partial(self._bow.detect, kept_for_later(image), levels, self.threshold, min_score)
        if stamp is None:
            return Result(levels, self.threshold, detect, by_words, ignored=ignored)
        levels, tracked = self._memory.advance(image, float(stamp), levels, detect())
        return Result(levels, self.threshold, tracked.copy, by_words, ignored=ignored)

    def _too_small(self, search: SearchRange) -> str:
        reason = f"the image ({search.width}x{search.height}) is too small to examine"
        if self.settings.method.uses_parts and self.settings.min_person_height_px:
            reason += f" for people of {self.settings.min_person_height_px} px"
        return reason
