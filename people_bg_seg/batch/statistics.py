"""What the report needs to know of one input."""

import heapq
from collections import Counter
from typing import Any

import cv2

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.io.page import masked_picture
from people_bg_seg.results import Result

PICTURES = 6
_SPAN = 30  # frames that give one picture between them, since neighbours look alike


class InputStatistics:
    def __init__(self, *, keep_pictures: bool) -> None:
        self.keep_pictures, self.frames = keep_pictures, 0
        self.problems: list[str] = []  # what was lost
        self.notes: list[str] = []
        self._series: dict[str, list[float]] = {"people": [], "background": [], "blind": [], "ms": []}
        self._blind: Counter[str] = Counter()
        self._clouds: dict[str, list[int]] = {"points": [], "boxes": [], "withheld": []}
        self._withheld: Counter[str] = Counter()  # by cause
        self._busiest: dict[int, tuple[tuple[int, float], int, Pixels, Pixels]] = {}  # by span

    def add(self, image: Pixels, result: Result, seconds: float, record: dict[str, Any] | None = None) -> None:
        """`record` is the frame's line in `detections.jsonl`."""
        if record and "points" in record:
            withheld = record["points"] is None
            self._clouds["points"].append(record["points"] or 0)
            self._clouds["boxes"].append(len(record["detections_3d"] or []))
            self._clouds["withheld"].append(withheld)
            self._withheld.update([record["withheld"]] * withheld)
        people, background = len(result.detections), cv2.countNonZero(result.background) / result.background.size
        for name, value in zip(self._series, (people, background, bool(result.blind), 1000 * seconds), strict=True):
            self._series[name].append(round(value, 3))
        if result.blind:
            self._blind[result.blind] += 1
        elif self.keep_pictures:
            span, rank = self.frames // _SPAN, (people, -background)
            if span not in self._busiest or rank > self._busiest[span][0]:
                self._busiest[span] = rank, self.frames, image, result.background
                self._busiest = dict(heapq.nlargest(PICTURES, self._busiest.items(), key=lambda item: item[1][:2]))
        self.frames += 1

    def summary(self) -> dict[str, Any]:
        pictures = [
            (frame, masked_picture(image, background)) for _, frame, image, background in self._busiest.values()
        ]
        found = {"problems": self.problems, "notes": self.notes, "blind": self._blind, "pictures": pictures}
        return found | {"series": self._series, "clouds": self._clouds, "withheld": self._withheld}
