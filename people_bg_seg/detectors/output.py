"""What every mask detector returns."""

from collections.abc import Callable
from dataclasses import dataclass

from people_bg_seg.imaging.arrays import Boxes, Levels, Scores
from people_bg_seg.results import Detection


@dataclass(frozen=True)
class DetectorOutput:
    """One detector's confidence and boxes for a frame."""

    levels: Levels
    # From the lowest score wanted to boxes (N, 4) and their scores, best first. Boxes may leave the image.
    boxes: Callable[[float], tuple[Boxes, Scores]]

    def detections(self, min_score: float) -> list[Detection]:
        boxes, scores = self.boxes(min_score)
        inside = boxes.clip(0, self.levels.shape[::-1] * 2).tolist()
        return [
            Detection((x0, y0, x1, y1), score)
            for (x0, y0, x1, y1), score in zip(inside, scores.tolist(), strict=True)
            if x1 > x0 and y1 > y0
        ]
