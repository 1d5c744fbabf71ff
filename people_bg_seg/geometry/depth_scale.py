"""Notices depth in the wrong unit, which would put a near person far away."""

import cv2
import numpy as np

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.geometry.cells import Cells
from people_bg_seg.geometry.evidence import ABOVE_HAZE, MOST_OF_THE_FRAME
from people_bg_seg.geometry.planes import on_planes
from people_bg_seg.geometry.surfaces import NOBODY, Surfaces
from people_bg_seg.imaging.arrays import Doubles

_MOSTLY_WITHIN_M = 0.02, 150.0  # no depth camera measures mostly outside this
_NOTHING_NEARER_M, _STRAY_SHARE = 2.0, 0.01  # at ten times the true depth, since sensors start at about 0.2 m
_ADULT_M = 1.0, 2.2  # boxes of this height show that the unit is right
_GIANT_M, _GIANT_THICKNESS_M = 2.6, 0.8  # the height of a giant, and the diameter of a disc that fits inside one
_REMEMBER_S = 3.0


class DepthScaleCheck:
    """A verdict stands for a few seconds, so that a frame in which the person is doubtful does not pass as clear."""

    def __init__(self) -> None:
        self._giant_at = -np.inf

    def problem(self, cells: Cells, heights: Doubles, seconds: float | None) -> Problem | None:
        """`heights` are those of the people who have a box, in metres."""
        measured = cells.depth[::3, ::3][cells.measured[::3, ::3]]
        if 2 * np.count_nonzero((measured < _MOSTLY_WITHIN_M[0]) | (measured > _MOSTLY_WITHIN_M[1])) > len(measured):
            return Problem(Fault.WRONG_DEPTH_SCALE, "most of the depth is at an impossible distance; check its unit")
        if np.count_nonzero(measured < _NOTHING_NEARER_M) >= _STRAY_SHARE * len(measured):
            return None
        if len(heights) and _ADULT_M[0] < np.median(heights) < _ADULT_M[1]:
            return None
        giant = _has_giant(cells)
        if giant and seconds is not None:
            self._giant_at = seconds
        if giant or (seconds is not None and 0 <= seconds - self._giant_at < _REMEMBER_S):
            return Problem(Fault.WRONG_DEPTH_SCALE, "people come out an impossible size; check the depth's unit")
        return None


def _has_giant(cells: Cells) -> bool:
    """A crowd is wide, but no taller than a person. A poster may be tall, but it lies on its wall."""
    likely = cells.masked if cells.share(cells.masked) >= MOST_OF_THE_FRAME else cells.confidence >= ABOVE_HAZE
    if not likely.any():
        return False
    flat = on_planes(cells, ~cells.masked)
    chosen = likely & cells.measured & ~flat
    pieces = Surfaces(chosen, cells.depth, cells.confidence, flat, np.full(cells.shape, NOBODY, np.int16))
    cell_m = cells.solid_angle**0.5 * pieces.depth
    tall = (pieces.boxes[:, 3] - pieces.boxes[:, 1]) * cell_m > _GIANT_M
    for piece in np.flatnonzero(tall & (pieces.inner > pieces.sizes / 2)):
        x0, y0, x1, y1 = pieces.boxes[piece].astype(int)
        body = np.pad((pieces.labels[y0:y1, x0:x1] == piece).view(np.uint8), 1)
        if 2 * cell_m[piece] * cv2.distanceTransform(body, cv2.DIST_L2, 3).max() > _GIANT_THICKNESS_M:
            return True
    return False
