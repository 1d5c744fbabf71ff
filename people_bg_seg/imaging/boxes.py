"""Overlaps of boxes, and non-maximum suppression."""

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import Boxes, Scores

MAX_BOXES = 200
_VOTE_OVERLAP = 0.6
_VOTE_SHARPNESS = 3.0


def areas(boxes: Boxes) -> NDArray[np.float64]:
    return np.multiply(boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1])


def intersections(boxes: Boxes, box: Boxes) -> NDArray[np.float64]:
    width = np.minimum(boxes[..., 2], box[..., 2]) - np.maximum(boxes[..., 0], box[..., 0])
    height = np.minimum(boxes[..., 3], box[..., 3]) - np.maximum(boxes[..., 1], box[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def overlaps(boxes: Boxes, box: Boxes) -> NDArray[np.float64]:
    """Intersection over union."""
    shared = intersections(boxes, box)
    return shared / (areas(boxes) + areas(box) - shared)


def suppress(boxes: Boxes, scores: Scores, max_overlap: float | None = None) -> tuple[Boxes, Scores]:
    """Drop each box that a better one covers by over half, or if `max_overlap` is given, by more IoU than that.

    A kept box is the weighted mean of its close neighbours, which places it between the pyramid's steps.
    """
    kept_boxes: list[Boxes] = []
    kept_scores: list[float] = []
    while len(scores) and len(kept_scores) < MAX_BOXES:
        best = scores.argmax()
        shared, sizes = intersections(boxes, boxes[best]), areas(boxes)
        unions = sizes + sizes[best] - shared
        close = shared > _VOTE_OVERLAP * unions
        votes = np.exp(_VOTE_SHARPNESS * (scores[close] - scores[best]))
        kept_boxes.append((boxes[close] * votes[:, None]).sum(axis=0) / votes.sum())
        kept_scores.append(scores[best])
        remaining = shared <= (max_overlap * unions if max_overlap else 0.5 * sizes)
        boxes, scores = boxes[remaining], scores[remaining]
    return np.array(kept_boxes).reshape(-1, 4), np.array(kept_scores)
