"""Notices depth in the wrong unit, which would put a near person far away."""

import cv2
import numpy as np

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.geometry.cells import Cells
from people_bg_seg.geometry.people import PeopleFinder
from people_bg_seg.geometry.surfaces import NOBODY

_MEDIAN_RANGE_M = 0.02, 150.0  # no depth camera measures mostly outside this
_NOTHING_NEARER_M = 2.0  # ten times too far, nothing in view is nearer than this, since sensors start at about 0.2 m
_NEAR_SHARE = 0.01
_GIANT_M, _GIANT_THICKNESS_M = 3.2, 1.2  # the height of a giant, and the diameter of a disc that fits inside one
_LARGEST_SHARE = 0.5
_REMEMBER_S = 3.0


class DepthScaleCheck:
    """A verdict stands for a few seconds, so that a frame in which the person is doubtful does not pass as clear."""

    def __init__(self) -> None:
        self._giant_at = -np.inf

    def problem(self, cells: Cells, found: PeopleFinder, seconds: float | None) -> Problem | None:
        measured = cells.depth[::3, ::3][cells.measured[::3, ::3]]
        if not len(measured):
            return None
        nearest, farthest = _MEDIAN_RANGE_M
        if 2 * np.count_nonzero((measured < nearest) | (measured > farthest)) > len(measured):
            return Problem(Fault.WRONG_DEPTH_SCALE, "most of the depth is at an impossible distance; check its unit")
        if np.count_nonzero(measured < _NOTHING_NEARER_M) > _NEAR_SHARE * len(measured):
            return None
        giants = _mostly_giants(cells, found)
        if giants and seconds is not None:
            self._giant_at = seconds
        if giants or (seconds is not None and 0 <= seconds - self._giant_at < _REMEMBER_S):
            return Problem(Fault.WRONG_DEPTH_SCALE, "people come out an impossible size; check the depth's unit")
        return None


def _mostly_giants(cells: Cells, found: PeopleFinder) -> bool:
    """A crowd is wide, but no taller than a person. A poster may be tall, but it lies on its wall."""
    bodies = cells.measured & ~found.flat & ~cells.obscured & (found.owners != NOBODY)
    giant_cells = 0
    for index, figure in enumerate(found.figures):
        x0, y0, x1, y1 = np.rint(figure.box / cells.size_px).astype(int).clip(0)
        window = np.s_[y0:y1, x0:x1]
        body = (found.owners[window] == index) & bodies[window]
        if not (size := np.count_nonzero(body)):
            continue
        cell_m = cells.solid_angle**0.5 * cells.depth[window][body].mean()
        if (y1 - y0) * cell_m > _GIANT_M:
            outline = np.pad((cells.masked[window] & ~found.flat[window]).view(np.uint8), 1)
            thickness = 2 * cell_m * cv2.distanceTransform(outline, cv2.DIST_L2, 3).max()
            giant_cells += size * (thickness > _GIANT_THICKNESS_M)
    return bool(giant_cells > _LARGEST_SHARE * np.count_nonzero(bodies))
