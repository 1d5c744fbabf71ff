"""What turns a part model's scores into a mask, as plain data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.models.files import check_arrays
from people_bg_seg.settings import Extension, Method

GROUPS = ("head and shoulders", "trunk", "legs", "full body")
# A silhouette is centred on its person, who is SILHOUETTE_PERSON_ROWS tall. So it suits any part model.
SILHOUETTE_SHAPE = 36, 24
SILHOUETTE_PERSON_ROWS = 24
# The axes of `MaskModel.thresholds`. They are part of the file format, so new settings must not change them.
THRESHOLD_METHODS = Method.ORIGINAL, Method.IBP, Method.IEBP, Method.DBP, Method.DEBP, Method.DEBP_P
THRESHOLD_EXTENSIONS = Extension.SILHOUETTE, Extension.RECTANGLE
THRESHOLD_SHAPE = len(THRESHOLD_METHODS), len(THRESHOLD_EXTENSIONS)
_GROUP_SPANS = (-1, 0.34), (0.2, 0.6), (0.6, 2)  # where a member's centre lies, as a share of the height


@dataclass(frozen=True)
class MaskModel:
    """A logistic is (slope, intercept) on a sum of filter scores. Only the whole model's sum includes the bias."""

    groups: NDArray[np.bool_]  # (C, 4, P + 1): each group's parts, and last the root
    whole_logistic: Floats  # (2,)
    part_logistics: Floats  # (C, P, 2)
    group_logistics: Floats  # (C, 4, 2)
    silhouette: Floats  # SILHOUETTE_SHAPE: the mean person
    group_silhouettes: Floats  # (4, *SILHOUETTE_SHAPE)
    thresholds: Floats  # THRESHOLD_SHAPE

    def threshold(self, method: Method, extension: Extension) -> float:
        return float(self.thresholds[THRESHOLD_METHODS.index(method), THRESHOLD_EXTENSIONS.index(extension)])

    def check(self, parts: PartModel) -> None:
        """Raise ValueError unless this fits `parts`."""
        components, count = parts.anchors.shape[:2]
        check_arrays(
            self,
            groups=(components, len(GROUPS), count + 1),
            whole_logistic=(2,),
            part_logistics=(components, count, 2),
            group_logistics=(components, len(GROUPS), 2),
            silhouette=SILHOUETTE_SHAPE,
            group_silhouettes=(len(GROUPS), *SILHOUETTE_SHAPE),
            thresholds=THRESHOLD_SHAPE,
        )
        if not self.groups.any(axis=2).all() or self.whole_logistic[0] <= 0:
            raise ValueError("every group needs a member, and the score must rise with the evidence")
        if min(self.silhouette.max(), *self.group_silhouettes.max(axis=(1, 2))) < 0.5:
            raise ValueError("a silhouette is empty")
        if not ((self.thresholds >= 0) & (self.thresholds <= 1)).all():
            raise ValueError("thresholds must lie from 0 to 1")


def single_parts(parts: PartModel) -> NDArray[np.bool_]:
    """(C, P, P + 1): each part as a group of its own."""
    components, count = parts.anchors.shape[:2]
    return np.tile(np.eye(count, count + 1, dtype=bool), (components, 1, 1))


def groups_by_height(parts: PartModel) -> NDArray[np.bool_]:
    """Sort parts into the paper's groups by where they sit on the body. A group without any takes the nearest."""
    boxes = parts.member_boxes()
    top, bottom = boxes[:, -1:, 1], boxes[:, -1:, 3]
    depth = ((boxes[:, :-1, 1] + boxes[:, :-1, 3]) / 2 - top) / (bottom - top)
    groups = np.zeros((len(boxes), len(GROUPS), boxes.shape[1]), bool)
    for group, (low, high) in enumerate(_GROUP_SPANS):
        outside = np.maximum(np.maximum(low - depth, depth - high), 0)
        groups[:, group, :-1] = outside == outside.min(axis=1, keepdims=True)
    groups[:, -1] = True
    return groups
