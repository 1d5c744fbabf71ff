"""From the box head's maps to boxes."""

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.parts.boxes import Boxes, Scores, suppress

_MAX_CANDIDATES = 2000
_SAME_PERSON_OVERLAP = 0.45
# The head predicts a box's quality. This logistic, from the calibration images, gives the chance that it is right.
_SLOPE, _INTERCEPT = 2.7, 1.0


def decode_boxes(maps: NDArray[np.float32], cell_px: float, min_score: float) -> tuple[Boxes, Scores]:
    """`maps` holds a logit and four log distances for each cell. Returns boxes in pixels and scores, best first."""
    scores = 0.5 + 0.5 * np.tanh((_SLOPE * maps[0].astype(np.float64) + _INTERCEPT) / 2)
    ys, xs = np.nonzero(scores >= min_score)
    best = np.argsort(-scores[ys, xs], kind="stable")[:_MAX_CANDIDATES]
    ys, xs = ys[best], xs[best]
    centres = np.stack([xs, ys, xs, ys], axis=1) + 0.5
    boxes = (centres + np.exp(maps[1:, ys, xs].T.clip(-8, 8)) * [-1, -1, 1, 1]) * cell_px
    return suppress(boxes, scores[ys, xs], max_overlap=_SAME_PERSON_OVERLAP)
