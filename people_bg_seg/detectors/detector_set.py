"""The detectors that a method uses, and the threads that they run on."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from people_bg_seg.detectors.bow.detector import BowDetector
from people_bg_seg.detectors.bow.picture import kept_for_later, working_size
from people_bg_seg.detectors.calibration import calibrated_threshold
from people_bg_seg.detectors.debp.detector import DebpDetector
from people_bg_seg.detectors.debp.model import MaskModel
from people_bg_seg.detectors.debp.model_file import load_model
from people_bg_seg.detectors.fusion import fuse, fuse_format_1
from people_bg_seg.detectors.output import DetectorOutput
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.detectors.parts.search import SearchRange
from people_bg_seg.detectors.pool import started_pool
from people_bg_seg.faults import BlindFrame, Fault
from people_bg_seg.imaging.arrays import Levels, Pixels
from people_bg_seg.imaging.checks import checked_intrinsics
from people_bg_seg.imaging.limits import MIN_IMAGE_SIDE_PX, MIN_PERSON_HEIGHT_PX
from people_bg_seg.results import Detection
from people_bg_seg.settings import SHORT_ADULT_M, Extension, Method, Settings


class DetectorSet:
    def __init__(self, settings: Settings, model: tuple[PartModel, MaskModel] | None = None) -> None:
        self._settings, method = settings, settings.method
        self._parts = self._net = self._pool = self._constants = None
        self._follows_threshold = False
        pedestrian_threshold = None  # the part model's own, where it works alone
        if method.uses_parts:
            parts, mask = model or load_model(settings.part_model)
            variant = (Method.DEBP_P, Extension.SILHOUETTE) if method.uses_net else (method, settings.extension)
            self._parts = DebpDetector(*variant, parts, mask, sparse=method.uses_net)
            self._pool = started_pool(settings.threads) if settings.threads > 1 else None
            pedestrian_threshold = None if method.uses_net else mask.threshold(*variant)
        if method.uses_net:
            # The paper's variants need not wait for ONNX Runtime to load.
            from people_bg_seg.detectors.net.model_file import load_network
            from people_bg_seg.detectors.net.network import Network

            network = load_network(settings.net_model)
            self._constants, self._follows_threshold = network.constants, network.version > 1
            # Beside the part model, the network is one task of the pool.
            threads, input_px = 1 if self._parts else settings.threads, network.constants.input_px
            self._net = Network(network, settings.net_input_px or input_px, settings.provider_list, threads)
        self._bow = BowDetector(settings.bow_method, settings.bow_model) if settings.bow else None
        self.threshold = settings.threshold or calibrated_threshold(settings, self._constants, pedestrian_threshold)

    def warm_up(self) -> None:
        image = np.zeros((96, 96), np.uint8)
        search = SearchRange.plan(image.shape, 96)
        with suppress(BlindFrame):  # a user's part model may not fit
            self.run(image, search)
        if self._parts:  # fused, it skips some kernels until it sees someone
            self._parts.run(image, search)
        if self._bow:
            self._bow.best(image)

    def plan(self, shape: tuple[int, ...], intrinsics: ArrayLike | None) -> SearchRange:
        """Raises BlindFrame if nobody of the sizes sought would fit, and InputError if the search is too large."""
        settings, smallest = self._settings, None
        matrix = None if intrinsics is None else checked_intrinsics(intrinsics)
        if settings.max_range_m and matrix is not None:
            at_range = matrix[1, 1] * SHORT_ADULT_M / settings.max_range_m
            smallest = min(max(at_range, MIN_PERSON_HEIGHT_PX), shape[0] / 2, settings.max_person_height_px or math.inf)
        search = SearchRange.plan(shape, settings.min_person_height_px or smallest, settings.max_person_height_px)
        if min(shape[:2]) < MIN_IMAGE_SIDE_PX or (self._parts and search.min_person > search.max_person):
            raise self._too_small(search)
        if self._parts:
            self._parts.check(search)
        return search

    def run(self, image: Pixels, search: SearchRange) -> DetectorOutput:
        """Raises BlindFrame if the part model fits nowhere in the image."""
        if not self._parts:
            assert self._net
            return self._net.run(image)
        net = None
        if self._net:
            net = self._pool.submit(self._net.run, image).result if self._pool else partial(self._net.run, image)
        weakest = self._constants.veto_level if self._constants and self._follows_threshold else 0
        if not (parts := self._parts.run(image, search, self._pool.map if self._pool else map, weakest)):
            raise self._too_small(search)
        if not (net and self._constants):
            return DetectorOutput(parts.enlarged(parts.grid), parts.boxes)
        if self._follows_threshold:
            return fuse(net(), parts, self._constants, self.threshold)
        return fuse_format_1(net(), parts, self._constants)

    def bow_boxes(self, image: Pixels, levels: Levels) -> Callable[[], list[Detection]]:
        """A function that runs the bag-of-words detector within the mask, should anyone want its boxes."""
        if not self._bow or not working_size(*image.shape[:2]):
            return list
        min_score = self._settings.min_detection_score
        return partial(self._bow.detect, kept_for_later(image), levels, self.threshold, min_score)

    def _too_small(self, search: SearchRange) -> BlindFrame:
        reason = f"the image ({search.width}x{search.height}) is too small to examine"
        if self._parts and self._settings.min_person_height_px:
            reason += f" for people of {self._settings.min_person_height_px} px"
        return BlindFrame(Fault.IMAGE_TOO_SMALL, reason)
