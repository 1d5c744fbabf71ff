"""`debp-p+net`: the network's output, overruled wherever DEBP-P is confident."""

from functools import partial

import cv2
import numpy as np

from people_bg_seg.detectors.output import DetectorOutput
from people_bg_seg.imaging.arrays import Boxes, Scores
from people_bg_seg.imaging.boxes import MAX_BOXES, areas, intersections

_VETO_LEVEL = 240  # from `scripts/fit_fusion.py`
# From a level of DEBP-P's confidence to the fused level that it is worth. The veto lies just above the default
# budget's threshold, and falls off steeply: weaker votes are mostly clutter.
_KNOTS = {220: 0, _VETO_LEVEL: 178, 253: 200, 255: 255}
_FUSION_LUT = np.rint(np.interp(np.arange(256), list(_KNOTS), list(_KNOTS.values()))).astype(np.uint8)
_PART_BOX_WEIGHT = 0.55


def fuse(net: DetectorOutput, parts: DetectorOutput) -> DetectorOutput:
    return DetectorOutput(cv2.max(net.levels, cv2.LUT(parts.levels, _FUSION_LUT)), partial(_merged_boxes, net, parts))


def _merged_boxes(net: DetectorOutput, parts: DetectorOutput, min_score: float) -> tuple[Boxes, Scores]:
    """The network's boxes, and at a discount those of the part model that no better one covers by over half."""
    boxes, scores = net.boxes(min_score)
    if min_score >= _PART_BOX_WEIGHT:
        return boxes, scores
    extra, extra_scores = parts.boxes(min_score / _PART_BOX_WEIGHT)
    extra_scores = _PART_BOX_WEIGHT * extra_scores
    covered = intersections(boxes[:, None], extra) > 0.5 * areas(extra)
    new = ~(covered & (scores[:, None] >= extra_scores)).any(axis=0)
    boxes, scores = np.concatenate([boxes, extra[new]]), np.concatenate([scores, extra_scores[new]])
    best = np.argsort(-scores, kind="stable")[:MAX_BOXES]
    return boxes[best], scores[best]
