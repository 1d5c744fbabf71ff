"""The paper's six variants, each as a set of part groups.

A group of one or more parts sums their scores at a window, maps the sum through a logistic, and stamps that
probability onto the image. The variants differ only in their groups and stamps, and in the clean-up.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.debp.model import SILHOUETTE_PERSON_ROWS, SILHOUETTE_SHAPE, MaskModel, single_parts
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.settings import Extension, Method

STAMP_MARGIN = 6  # part cells around the window; even


@dataclass(frozen=True)
class PartGroups:
    """V groups for each of C components."""

    members: NDArray[np.bool_]  # (C, V, P + 1)
    logistics: Floats  # (C, V, 2)
    stamps: Floats  # (C, V, rows, columns) from 0 to 1, in part cells, from -STAMP_MARGIN
    dependent: bool  # equation 4: a group rises to the mean of the others
    extended: bool


def part_groups_for(method: Method, extension: Extension, parts: PartModel, mask: MaskModel) -> PartGroups:
    components, count = parts.anchors.shape[:2]
    dependent = method in (Method.DBP, Method.DEBP, Method.DEBP_P)
    extended = method in (Method.IEBP, Method.DEBP, Method.DEBP_P)
    if dependent:
        members, logistics = mask.groups, mask.group_logistics
    elif method is Method.ORIGINAL:
        members = np.ones((components, 1, count + 1), bool)
        slope, intercept = mask.whole_logistic
        logistics = np.array([[(slope, intercept + slope * bias)] for bias in parts.biases], np.float32)
    else:
        members, logistics = single_parts(parts), mask.part_logistics

    stamps = []
    for boxes, memberships in zip(parts.member_boxes(), members, strict=True):
        footprints = [(*boxes[m, :2].min(axis=0), *boxes[m, 2:].max(axis=0)) for m in memberships]
        if not extended:
            centres = [((x0 + x1) / 2, (y0 + y1) / 2) for x0, y0, x1, y1 in footprints]
            stamps.append([_rectangle(parts, (x - 1, y - 1, x + 1, y + 1)) for x, y in centres])
        elif extension is Extension.RECTANGLE:
            stamps.append([_rectangle(parts, footprint) for footprint in footprints])
        elif dependent:
            stamps.append([_fit_to_person(parts, shape, boxes[-1]) for shape in mask.group_silhouettes])
        else:
            person = _fit_to_person(parts, mask.silhouette, boxes[-1])
            stamps.append([person * _rectangle(parts, footprint) for footprint in footprints])
    return PartGroups(members, logistics, np.array(stamps, np.float32), dependent, extended)


def _stamp_shape(parts: PartModel) -> tuple[int, int]:
    return 2 * (parts.window[0] + STAMP_MARGIN), 2 * (parts.window[1] + STAMP_MARGIN)


def _rectangle(parts: PartModel, box: tuple[float, ...]) -> Floats:
    x0, y0, x1, y1 = (int(edge + 0.5) + STAMP_MARGIN for edge in box)
    stamp = np.zeros(_stamp_shape(parts), np.float32)
    stamp[y0:y1, x0:x1] = 1
    return stamp


def _fit_to_person(parts: PartModel, silhouette: Floats, box: Floats) -> Floats:
    zoom = (box[3] - box[1]) / SILHOUETTE_PERSON_ROWS
    shift = (box[:2] + box[2:]) / 2 + STAMP_MARGIN - 0.5 - zoom * (np.array(SILHOUETTE_SHAPE[::-1]) - 1) / 2
    warp = np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]]])
    return cv2.warpAffine(silhouette, warp, _stamp_shape(parts)[::-1])
