"""`evaluate`: score a segmenter against labelled images, on every pixel, at each image's own size."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from people_bg_seg.errors import InputError
from people_bg_seg.evaluation.bootstrap import Counts, level_counts, resampled_sums, shares_below
from people_bg_seg.evaluation.box_ap import BoxScorer
from people_bg_seg.evaluation.metrics import PENALTIES, Curve
from people_bg_seg.evaluation.views import VIEWS
from people_bg_seg.imaging.levels import first_level_reaching
from people_bg_seg.io.datasets import Sample, Scene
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
    seconds: float


class Evaluation:
    """The running scores of one choice of settings."""

    def __init__(self, settings: Settings, view: str | None = None) -> None:
        """`view` names one of the robot views, through which every scene is seen."""
        self.segmenter = Segmenter(settings.model_copy(update={"min_detection_score": _WEAKEST_BOX, "bow": False}))
        self.view = view
        self.name = " ".join(filter(None, [settings.method, view]))
        self.frames: list[FrameScore] = []
        self._counts: list[tuple[Counts, Counts]] = []  # of each frame's person and background pixels, by level
        self._boxes = BoxScorer()

    @property
    def curve(self) -> Curve:
        person, background = np.reshape(self._counts, (-1, 2, 256)).sum(axis=0).astype(np.int64)
        return Curve(person, background)

    def seen(self, scene: Scene) -> Scene:
        return VIEWS[self.view](scene) if self.view else scene

    def add(self, sample: Sample, scene: Scene) -> None:
        scene = self.seen(scene)
        started = time.perf_counter()
        result = self.segmenter.process(scene.image)
        seconds = time.perf_counter() - started
        person, background = scene.classes()
        self._counts.append((level_counts(result.levels, person), level_counts(result.levels, background)))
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
        self.frames.append(FrameScore(sample, leaked, kept, people, missed, result.blind is not None, seconds))

    def operating_point(self) -> tuple[float, float]:
        """Leak and background kept at the threshold in use."""
        person_pixels, background_pixels = int(self.curve.person.sum()), int(self.curve.background.sum())
        if not person_pixels or not background_pixels:
            raise InputError(f"no {'background' if person_pixels else 'person'} pixels are labelled")
        return sum(f.leaked for f in self.frames) / person_pixels, sum(f.kept for f in self.frames) / background_pixels

    def intervals(self) -> dict[str, list[float]]:
        """The middle 90% of each pooled figure, bootstrapped over images."""
        leaks, kepts = shares_below(resampled_sums(np.array(self._counts))).swapaxes(0, 1)
        level = first_level_reaching(self.segmenter.threshold)
        draws = {
            "leak": leaks[:, level],
            "background_kept": kepts[:, level],
            "kept_at_1_percent": [np.interp(0.01, *curve) for curve in zip(leaks, kepts, strict=True)],
        }
        return {name: np.percentile(values, [5, 95]).tolist() for name, values in draws.items()}

    def summary(self) -> dict[str, Any]:
        leak, kept = self.operating_point()
        people, missed = sum(f.people for f in self.frames), sum(f.missed for f in self.frames)
        box_ap, box_ap50 = self._boxes.average_precisions()
        return {
            "method": str(self.segmenter.settings.method),
            "view": self.view,
            "threshold": self.segmenter.threshold,
            "images": len(self.frames),
            "blind_images": sum(f.blind for f in self.frames),
            "auc": {str(penalty): self.curve.auc(penalty) for penalty in PENALTIES},
            "leak": leak,
            "background_kept": kept,
            "kept_at_1_percent": self.curve.kept_at(0.01),
            "intervals": self.intervals(),
            "people": people,
            "missed_people": missed,
            "box_ap": box_ap,
            "box_ap50": box_ap50,
        }
