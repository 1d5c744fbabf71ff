"""A frame on the coarse grid that people are placed on."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.geometry.camera import Camera, grid_rays
from people_bg_seg.imaging.arrays import BoolMask, Boxes, Floats, Mask, Points
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL, first_level_reaching
from people_bg_seg.results import Result

_CELLS = 160 * 120  # about the network's own resolution. With a common lens, a cell is 3 cm wide at 4 m.
_FARTHEST_M = 1e6
_MARGIN = 0.1
SURE = 0.4
HIDES_A_PERSON_SHARE = 0.02  # of the frame: a person at 5 m, through a common lens


class Cells:
    """Each array has the grid's shape, and holds the value at the middle of each cell.

    Attributes:
        depth: in metres. NaN is no measurement, +inf is far away, and -inf is too near to measure.
        confidence: this frame's own, without the memory's trails. It is 0 outside the mask, and where nothing was seen.
        solid_angle: a cell's area in square metres at a depth of 1 m.
    """

    def __init__(self, result: Result, camera: Camera, depth: Floats | None) -> None:
        height, width = camera.shape
        step = max(1.0, (height * width / _CELLS) ** 0.5)
        self.shape = rows, columns = max(1, round(height / step)), max(1, round(width / step))
        self.camera, self.count, self.has_depth = camera, rows * columns, depth is not None
        self.size_px = np.array([width / columns, height / rows] * 2)  # of a cell, in the order of a box's sides
        self.rays = grid_rays(camera, rows, columns)
        self.solid_angle = float(self.size_px[0] * self.size_px[1]) / (camera.focal[0] * camera.focal[1])
        self.ignored = self._set_in(result.unseen.ignored)
        self.obscured = self._set_in(result.unseen.obscured) & ~self.ignored
        least = first_level_reaching(result.threshold)
        self.confidence = cv2.LUT(self._sampled(result.own_levels), np.maximum(CONFIDENCE_OF_LEVEL, result.threshold))
        unmasked = self._sampled(result.levels) < least
        unseen = self.ignored | (self.obscured & (self.confidence <= result.threshold))
        self.confidence[unmasked | unseen] = 0
        if self.share(self.obscured) < HIDES_A_PERSON_SHARE:
            self.obscured[:] = False
        self.masked, self.sure = self.confidence > 0, self.confidence >= SURE
        self.depth, self.valid_share = np.full(self.shape, np.nan, np.float32), 0.0
        if depth is not None:
            self._read(self._sampled(depth))
        self.measured, self.too_near = np.isfinite(self.depth), self.depth == -np.inf

    def share(self, chosen: BoolMask) -> float:
        return np.count_nonzero(chosen) / self.count

    def within_the_sensors_view(self) -> BoolMask:
        """Aligned depth often has an empty frame around it, which is no sign of someone too close to measure."""
        inside, known = np.ones(self.shape, bool), ~np.isnan(self.depth)
        rows, columns = np.flatnonzero(known.any(axis=1)), np.flatnonzero(known.any(axis=0))
        if len(rows):
            margins = np.array([rows[0], self.shape[0] - 1 - rows[-1], columns[0], self.shape[1] - 1 - columns[-1]])
            if margins[:2].any() and margins[2:].any() and (margins <= _MARGIN * np.repeat(self.shape, 2)).all():
                inside[:] = False
                inside[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] = True
        return inside

    def windows(self, boxes: Boxes) -> NDArray[np.int64]:
        """Boxes in pixels, as boxes of whole cells."""
        return np.minimum(np.maximum(boxes / self.size_px + 0.5, 0), self.shape[::-1] * 2).astype(np.int64)

    def points(self, indices: NDArray[np.intp], depths: Floats) -> Points:
        """In the optical frame, for the cells with these flat indices."""
        points = np.empty((len(indices), 3), np.float32)
        points[:, 0], points[:, 1] = self.rays[0].take(indices) * depths, self.rays[1].take(indices) * depths
        points[:, 2] = depths
        return points

    def _read(self, depth: Floats) -> None:
        """A gap beside a measurement takes the nearest one, so that scattered dropouts do not break a surface up."""
        positive = depth > 0
        valid = positive | (depth == -np.inf)
        self.valid_share = self.share(valid & ~self.ignored)
        nearest = cv2.erode(np.where(positive & ~self.ignored, depth, np.float32("inf")), None)
        np.copyto(self.depth, nearest, where=nearest < _FARTHEST_M)
        np.copyto(self.depth, depth, where=valid)
        self.depth[self.depth > _FARTHEST_M] = np.inf
        self.depth[self.ignored] = np.nan

    def _sampled(self, plane: NDArray[Any]) -> NDArray[Any]:
        return cv2.resize(plane, self.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def _set_in(self, mask: Mask | None) -> BoolMask:
        return np.zeros(self.shape, bool) if mask is None else self._sampled(mask) > 0


def without_specks(chosen: BoolMask) -> BoolMask:
    """Without whatever is under three cells wide, such as a sensor's dropouts and the shadows at edges."""
    return cv2.morphologyEx(chosen.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)).view(bool)
