"""COCO's average precision of boxes."""

import contextlib
import io
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from people_bg_seg.io.datasets import Person
from people_bg_seg.results import Detection


class BoxScorer:
    def __init__(self) -> None:
        self._images = 0
        self._truths: list[dict[str, Any]] = []
        self._detections: list[dict[str, Any]] = []

    def add(self, people: list[Person], detections: list[Detection]) -> None:
        self._images += 1
        self._truths += [self._entry(person.box, iscrowd=int(person.crowd)) for person in people]
        self._detections += [self._entry(detection.box, score=detection.score) for detection in detections]

    def average_precisions(self) -> tuple[float, float]:
        """AP over overlaps from .5 to .95, and AP at .5."""
        with contextlib.redirect_stdout(io.StringIO()):
            scorer = COCOeval(self._index(self._truths), self._index(self._detections), "bbox")
            scorer.evaluate()
            scorer.accumulate()
            scorer.summarize()
        return float(scorer.stats[0]), float(scorer.stats[1])

    def _entry(self, box: tuple[float, float, float, float], **fields: float) -> dict[str, Any]:
        x0, y0, x1, y1 = box
        shape = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}
        return {"image_id": self._images, "category_id": 1, **shape, **fields}

    def _index(self, entries: list[dict[str, Any]]) -> COCO:
        index = COCO()
        index.dataset = {
            "images": [{"id": number} for number in range(1, self._images + 1)],
            "categories": [{"id": 1}],
            "annotations": [entry | {"id": number} for number, entry in enumerate(entries, 1)],
        }
        index.createIndex()
        return index
