"""Tani and Hotta's measure: the mean overlap of one box for each image with a labelled person's."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from people_bg_seg.detectors.bow.detector import BowDetector
from people_bg_seg.detectors.bow.model import load_bow_model
from people_bg_seg.detectors.bow.trimming import STRIP_CUES
from people_bg_seg.errors import InputError
from people_bg_seg.evaluation.bootstrap import resampled_sums
from people_bg_seg.imaging.arrays import Box, Pixels
from people_bg_seg.imaging.boxes import overlaps
from people_bg_seg.results import Detection
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import BowMethod, Method, Settings

_FIXED_BOXES = {"whole image": (0, 0, 1, 1), "central box": (0.2, 0.1, 0.8, 1)}
ZEROED = ", weights zeroed"


class OverlapTable:
    def __init__(self, settings: Settings) -> None:
        trained = load_bow_model(settings.bow_model)
        zeroed = dataclasses.replace(trained, weights=0 * trained.weights, trim_weights=0 * trained.trim_weights)
        top_box = {"method": Method.DEBP_P, "threshold": 1.0, "min_detection_score": 0.001, "bow": False}
        parts = Segmenter(settings.model_copy(update=top_box))
        self._finders: dict[str, Callable[[Pixels], list[Detection]]] = {
            name: partial(_fixed, box) for name, box in _FIXED_BOXES.items()
        }
        self._finders["part model"] = lambda image: parts.process(image).detections
        self._segmenter, self._min_score = Segmenter(settings), settings.min_detection_score
        self._in_mask = {}
        for suffix, model in ("", trained), (ZEROED, zeroed):
            for method in BowMethod:
                self._finders[f"{method}{suffix}"] = partial(_best, BowDetector(method, model))
            self._in_mask[f"bow_detections{suffix}"] = BowDetector(settings.bow_method, model)
        cues = np.arange(trained.trim_weights.size)[::-1] < STRIP_CUES
        wordless = dataclasses.replace(zeroed, trim_weights=cues * trained.trim_weights)
        self._in_mask["bow_detections, words zeroed"] = BowDetector(settings.bow_method, wordless)
        self._overlaps: dict[str, list[float]] = defaultdict(list)

    def add(self, image: Pixels, people: list[Box]) -> None:
        """An image without people has no overlap to measure, and is left out."""
        if not people:
            return
        found = {name: find(image) for name, find in self._finders.items()}
        result = self._segmenter.process(image)
        for name, detector in self._in_mask.items():
            found[name] = (
                [] if result.blind else detector.detect(image, result.levels, result.threshold, self._min_score)
            )
        for name, detections in found.items():
            self._overlaps[name].append(
                overlaps(np.array(people), np.array(detections[0].box)).max() if detections else 0
            )

    def summary(self) -> dict[str, Any]:
        if not self._overlaps:
            raise InputError("no people are labelled")
        rows = np.array(list(self._overlaps.values())).T
        intervals = np.percentile(resampled_sums(rows) / len(rows), [5, 95], axis=0).T
        return {
            "images": len(rows),
            "mean_overlap": dict(zip(self._overlaps, rows.mean(axis=0).tolist(), strict=True)),
            "intervals": dict(zip(self._overlaps, intervals.tolist(), strict=True)),
        }


def _fixed(shares: Box, image: Pixels) -> list[Detection]:
    x0, y0, x1, y1 = np.multiply(shares, image.shape[1::-1] * 2)
    return [Detection((x0, y0, x1, y1), 1)]


def _best(detector: BowDetector, image: Pixels) -> list[Detection]:
    return [detector.best(image)]
