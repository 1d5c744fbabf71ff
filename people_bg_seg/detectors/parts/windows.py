"""From window scores to boxes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.imaging.arrays import Boxes, Floats, Scores
from people_bg_seg.imaging.boxes import suppress


def window_boxes(model: PartModel, cell_px: float, windows: tuple[NDArray[np.intp], ...]) -> Boxes:
    """The person boxes, in input pixels, of windows given as (components, ys, xs)."""
    components, ys, xs = windows
    corners = np.stack([xs, ys], axis=-1) - np.array(model.padding)
    return (np.tile(corners, 2) + model.boxes[components].astype(np.float64)) * cell_px


def detect(model: PartModel, totals: Iterable[tuple[float, Floats]], min_score: float) -> tuple[Boxes, Scores]:
    """The boxes that score at least `min_score`, and their scores, best first.

    `totals` holds each level's `cell_px` and `Detector.totals`.
    """
    boxes, scores = [np.zeros((0, 4))], [np.zeros(0)]
    for cell_px, level_totals in totals:
        windows = np.nonzero(level_totals >= min_score)
        boxes.append(window_boxes(model, cell_px, windows))
        scores.append(level_totals[windows].astype(np.float64))
    return suppress(np.concatenate(boxes), np.concatenate(scores))
