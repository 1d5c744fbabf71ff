"""`evaluate`: score a segmenter against labelled images, on every pixel, at each image's own size."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from people_bg_seg.errors import InputError
from people_bg_seg.io.datasets import Sample, Scene
from people_bg_seg.offline.box_ap import BoxScorer
from people_bg_seg.offline.metrics import PENALTIES, Curve
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import Settings

MIN_COUNTED_PERSON_PX = 60
_WEAKEST_BOX = 0.005  # AP needs the whole ranking


@dataclass(frozen=True)
class FrameScore:
    sample: Sample
    leaked: int
    kept: int
    people: int
    missed: int
    blind: bool


class Evaluation:
    """The running scores of one choice of settings."""

    def __init__(self, settings: Settings) -> None:
        self.segmenter = Segmenter(settings.model_copy(update={"min_detection_score": _WEAKEST_BOX}))
        self.curve = Curve()
        self.frames: list[FrameScore] = []
        self._boxes = BoxScorer()

    def add(self, sample: Sample, scene: Scene) -> None:
        result = self.segmenter.process(scene.image)
        person, background = scene.classes()
        self.curve.add(result.confidence[person], result.confidence[background])
        self._boxes.add(scene.people, result.detections)

        cleared = result.background > 0
        people = missed = 0
        for labelled in scene.people:
            x0, y0, x1, y1 = labelled.box
            if not labelled.crowd and max(x1 - x0, y1 - y0) >= MIN_COUNTED_PERSON_PX:
                leaks = cleared[labelled.region][labelled.patch & person[labelled.region]]
                people += leaks.size > 0
                missed += bool(2 * leaks.sum() > leaks.size)
        leaked, kept = int(np.count_nonzero(cleared & person)), int(np.count_nonzero(cleared & background))
        self.frames.append(FrameScore(sample, leaked, kept, people, missed, result.blind is not None))

    def operating_point(self) -> tuple[float, float]:
        """Leak and background kept at the threshold in use."""
        person_pixels, background_pixels = int(self.curve.person.sum()), int(self.curve.background.sum())
        if not person_pixels or not background_pixels:
            raise InputError(f"no {'background' if person_pixels else 'person'} pixels are labelled")
        return sum(f.leaked for f in self.frames) / person_pixels, sum(f.kept for f in self.frames) / background_pixels

    def summary(self) -> dict[str, Any]:
        leak, kept = self.operating_point()
        people, missed = sum(f.people for f in self.frames), sum(f.missed for f in self.frames)
        box_ap, box_ap50 = self._boxes.average_precisions()
        return {
            "method": str(self.segmenter.settings.method),
            "threshold": self.segmenter.threshold,
            "images": len(self.frames),
            "blind_images": sum(f.blind for f in self.frames),
            "auc": {str(penalty): self.curve.auc(penalty) for penalty in PENALTIES},
            "leak": leak,
            "background_kept": kept,
            "kept_at_1_percent": self.curve.kept_at(0.01),
            "people": people,
            "missed_people": missed,
            "box_ap": box_ap,
            "box_ap50": box_ap50,
        }
