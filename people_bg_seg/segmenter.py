"""One frame in, one result out."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce

import cv2
import numpy as np

from people_bg_seg.debp.confidence import ConfidenceMapper
from people_bg_seg.debp.model import MaskModel
from people_bg_seg.errors import InputError
from people_bg_seg.limits import MAX_SEARCH_PIXELS, MIN_IMAGE_SIDE_PX, check_image_size
from people_bg_seg.model_file import load_model
from people_bg_seg.parts.boxes import detect
from people_bg_seg.parts.detector import PART_CELL_PX, Chain, Detector, Level, Pixels
from people_bg_seg.parts.model import Floats, PartModel
from people_bg_seg.parts.search import Search
from people_bg_seg.results import Detection, Result
from people_bg_seg.safety.blind import why_blind
from people_bg_seg.settings import Settings

Totals = list[tuple[float, Floats]]


class Segmenter:
    """Tells which pixels of a frame are safe background. It may be called from several threads."""

    def __init__(self, settings: Settings | None = None, model: tuple[PartModel, MaskModel] | None = None) -> None:
        """`model` stands in for `settings.part_model`, for one that is not on disk."""
        self.settings = settings = settings or Settings()
        self._parts, self._mask = model or load_model(settings.part_model)
        self.threshold = settings.threshold or self._mask.threshold(settings.method, settings.extension)
        self._detector = Detector(self._parts)
        self._mapper = ConfidenceMapper(settings.method, settings.extension, self._parts, self._mask)
        # OpenCV's own pool would come on top of ours, and break the cap.
        cv2.setNumThreads(1)
        self._map = ThreadPoolExecutor(settings.threads, "segmenter").map if settings.threads > 1 else map

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first frame is not slow."""
        image = np.zeros((96, 96), np.uint8)
        self._examine(image, Search.plan(image.shape, 96))

    def process(self, image: Pixels) -> Result:
        """Segment a uint8 image: BGR of shape (H, W, 3), or grey of shape (H, W). Raises InputError for others."""
        _check(image)
        search = Search.plan(image.shape, self.settings.min_person_height_px, self.settings.max_person_height_px)
        if min(image.shape[:2]) < MIN_IMAGE_SIDE_PX or search.min_person > search.max_person:
            return self._too_small(search)
        if image.shape[0] * image.shape[1] * self._zoom(search) ** 2 > MAX_SEARCH_PIXELS:
            raise InputError(
                f"looking for people of {search.min_person:.0f} px in {search.width}x{search.height} is over the "
                f"limit of {MAX_SEARCH_PIXELS // 10**6} megapixels after scaling; raise min_person_height_px"
            )
        if reason := why_blind(image):
            return Result.unexamined(image.shape, self.threshold, reason)
        return self._examine(image, search)

    def _examine(self, image: Pixels, search: Search) -> Result:
        chains = self._detector.chains(image, search.min_person, search.max_person)
        grids, totals_by_chain = zip(*self._map(partial(self._scan, search=search), chains), strict=True)
        totals = [level for chain in totals_by_chain for level in chain]
        if not totals:
            return self._too_small(search)
        levels = self._mapper.finish(reduce(np.maximum, grids), search)
        return Result(levels, self.threshold, partial(self._detections, totals, search))

    def _scan(self, chain: Chain, search: Search) -> tuple[Pixels, Totals]:
        """The mask and the boxes share one set of part responses, and each level is dropped once used."""
        totals: Totals = []

        def levels() -> Iterator[Level]:
            for level in self._detector.scan(chain):
                totals.append((level.cell_px, self._detector.totals(level)))
                yield level

        return self._mapper.gather(levels(), search), totals

    def _detections(self, totals: Totals, search: Search) -> list[Detection]:
        slope, intercept = self._mask.whole_logistic.tolist()
        floor = self.settings.min_detection_score
        boxes, margins = detect(self._parts, totals, (math.log(floor / (1 - floor)) - intercept) / slope)
        boxes = boxes.clip(0, [search.width, search.height] * 2)
        return [
            Detection((x0, y0, x1, y1), 1 / (1 + math.exp(-slope * margin - intercept)))
            for (x0, y0, x1, y1), margin in zip(boxes.tolist(), margins.tolist(), strict=True)
            if x1 > x0 and y1 > y0
        ]

    def _zoom(self, search: Search) -> float:
        return 2 * PART_CELL_PX * self._parts.person_rows / search.min_person

    def _too_small(self, search: Search) -> Result:
        reason = f"the image ({search.width}x{search.height}) is too small to examine"
        if self.settings.min_person_height_px:
            reason += f" for people of {self.settings.min_person_height_px} px"
        return Result.unexamined((search.height, search.width), self.threshold, reason)


def _check(image: object) -> None:
    if not isinstance(image, np.ndarray):
        raise InputError(f"the image must be a NumPy array, not {type(image).__name__}")
    if image.dtype != np.uint8:
        raise InputError(f"the image must be uint8, not {image.dtype}")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (3,)) or image.size == 0:
        raise InputError(f"the image must have the shape (H, W, 3) for BGR or (H, W) for grey, not {image.shape}")
    check_image_size(image.shape[1], image.shape[0])
