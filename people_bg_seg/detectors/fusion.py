"""`debp-p+net`: the network's output, overruled wherever DEBP-P is confident."""

from functools import partial

import cv2
import numpy as np

from people_bg_seg.detectors.debp.detector import DebpOutput
from people_bg_seg.detectors.net.constants import NetworkConstants
from people_bg_seg.detectors.output import DetectorOutput
from people_bg_seg.imaging.arrays import Boxes, Levels, Scores
from people_bg_seg.imaging.boxes import MAX_BOXES, areas, intersections
from people_bg_seg.imaging.levels import first_level_reaching

# A vetoed pixel lies this many levels above the threshold, so that it outlasts the fading of the mask's memory.
_VETO_MARGIN = 40
# DEBP-P's silhouettes spill over their person by about this share of the image's height.
_SPILL_SHARE = 0.08
_SURE_LEVEL = first_level_reaching(0.5)
# With a network of format 1, DEBP-P's levels go through this fixed table, on which users' calibrations were made.
_FORMAT_1_LUT = np.rint(np.interp(np.arange(256), (220, 240, 253, 255), (0, 178, 200, 255))).astype(np.uint8)


def fuse(net: DetectorOutput, parts: DebpOutput, constants: NetworkConstants, threshold: float) -> DetectorOutput:
    """Vetoed pixels are masked at any threshold, and the others keep the network's confidence.

    So the leak at each threshold can be read from a single run at a threshold of 1, as `calibrate` does.
    """
    levels = net.levels
    if parts.grid.max() >= constants.veto_level:
        vetoed_level = min(first_level_reaching(threshold) + _VETO_MARGIN, 255)
        opinion = second_opinion(net.levels, parts)
        levels = cv2.max(levels, cv2.threshold(opinion, constants.veto_level - 1, vetoed_level, cv2.THRESH_BINARY)[1])
    return DetectorOutput(levels, partial(_merged_boxes, net, parts, constants.part_box_weight))


def fuse_format_1(net: DetectorOutput, parts: DebpOutput, constants: NetworkConstants) -> DetectorOutput:
    levels = cv2.max(net.levels, cv2.LUT(parts.enlarged(parts.grid), _FORMAT_1_LUT))
    return DetectorOutput(levels, partial(_merged_boxes, net, parts, constants.part_box_weight))


def second_opinion(net_levels: Levels, parts: DebpOutput) -> Levels:
    """DEBP-P's levels, but for the rim of each person whom the network has found and outlines far better."""
    sure = cv2.resize(net_levels, parts.grid.shape[::-1], interpolation=cv2.INTER_NEAREST) >= _SURE_LEVEL
    side = 2 * int(_SPILL_SHARE * len(sure)) + 1
    return parts.enlarged(parts.grid * (1 - cv2.dilate(sure.view(np.uint8), np.ones((side, side), np.uint8))))


def _merged_boxes(net: DetectorOutput, parts: DebpOutput, weight: float, min_score: float) -> tuple[Boxes, Scores]:
    """The network's boxes, and at a discount those of the part model that no better one covers by over half."""
    boxes, scores = net.boxes(min_score)
    if min_score >= weight:
        return boxes, scores
    extra, extra_scores = parts.boxes(min_score / weight)
    extra_scores = weight * extra_scores
    covered = intersections(boxes[:, None], extra) > 0.5 * areas(extra)
    new = ~(covered & (scores[:, None] >= extra_scores)).any(axis=0)
    boxes, scores = np.concatenate([boxes, extra[new]]), np.concatenate([scores, extra_scores[new]])
    best = np.argsort(-scores, kind="stable")[:MAX_BOXES]
    return boxes[best], scores[best]
