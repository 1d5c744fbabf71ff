"""Finds the people of a frame one at a time, and gives each of them cells and a depth."""

from dataclasses import dataclass

import numpy as np

from people_bg_seg.geometry import evidence
from people_bg_seg.geometry.cells import Cells, without_specks
from people_bg_seg.geometry.claims import claim_cells
from people_bg_seg.geometry.planes import on_planes
from people_bg_seg.geometry.ranging import NEAREST_M, Floor, Outlines
from people_bg_seg.geometry.surfaces import NOBODY, Surfaces
from people_bg_seg.imaging.arrays import BoolMask, Boxes, Doubles
from people_bg_seg.imaging.boxes import areas, intersections
from people_bg_seg.results import Detection

_LIMB_M2 = 0.15  # a smaller piece that continues a person's surface is a part of them
_HOLE_M2 = 0.4  # so is a smaller hole that touches them, such as black trousers
_IN_THEIR_BOX = 0.7  # and so is a piece of any size that continues them within their box, as lying people do
_TOO_CLOSE_SHARE = 0.3  # a person who covers this much of the frame, and has no depth, is inside the sensor's range
_TOO_NEAR_SHARE = 0.005


@dataclass(frozen=True)
class Figure:
    """One person in one frame."""

    box: Doubles  # in pixels
    score: float  # 0 for something that stands where the camera cannot see
    detection: int | None = None  # an index of the frame's detections
    foot: Doubles | None = None  # in the optical frame, if nothing measured them
    range_error: float = 0.0  # then the standard deviation of their range, as a share of it
    too_close: bool = False  # to measure


class PeopleFinder:
    """Takes the evidence in order of strength. Each step sees only the cells that the earlier ones left.

    Attributes:
        figures: everyone found.
        owners: for each cell, an index of `figures`, or NOBODY.
        depth: for each cell that has an owner, it is measured, filled in or estimated.
        flat: the cells on the floor, walls and table tops.
    """

    def __init__(self, cells: Cells, detections: list[Detection], floor: Floor | None, reach_m: float) -> None:
        self._cells, self._floor = cells, floor
        self.figures: list[Figure] = []
        self.flat = on_planes(cells) if cells.has_depth else np.zeros(cells.shape, bool)
        self._take_boxed(detections)
        usable = cells.masked & ~np.isinf(cells.depth)
        pieces = self._pieces(usable & cells.sure)
        self._take(pieces, evidence.sure_people(cells, pieces), self._parts_of_others(pieces))
        usable &= ~self.flat
        if cells.has_depth:
            pieces = self._pieces(usable & cells.measured & (cells.confidence >= evidence.DOUBTFUL))
            self._take(pieces, evidence.doubtful_people(cells, pieces, reach_m), self._parts_of_others(pieces))
            self._take_too_near()
        pieces = self._pieces(usable & ~(cells.depth > evidence.NEAR_M))
        self._take(pieces, evidence.looming_people(cells, pieces))
        if cells.has_depth and cells.obscured.any():
            # Only depth can tell about the space behind an obscured region, and it cannot tell a person from a chair.
            pieces = self._pieces(cells.obscured & cells.measured & ~self.flat & (cells.depth <= reach_m))
            self._take(pieces, evidence.sure_people(cells, pieces), seen=False)

    def _pieces(self, chosen: BoolMask) -> Surfaces:
        return Surfaces(chosen, self.depth, self._cells.confidence, self.flat, self.owners)

    def _take_boxed(self, detections: list[Detection]) -> None:
        cells, boxes = self._cells, np.array([detection.box for detection in detections], float).reshape(-1, 4)
        outlines = Outlines(boxes, cells.camera, self._floor)
        # The surest box chooses first. Without depth nothing else parts two people, so the nearer one does.
        order = np.arange(len(boxes)) if cells.has_depth else np.argsort(outlines.depth, kind="stable")
        self.owners, self.depth, table = claim_cells(cells, self.flat, boxes[order], outlines.deepest[order])
        measured, sizes, flats = table.T
        depth = np.where(np.isnan(measured), outlines.depth[order], measured)
        people = evidence.large_as_a_head(cells, sizes, flats / np.maximum(sizes, 1), depth)
        if not people.all():
            self.owners = np.append(np.where(people, np.cumsum(people) - 1, NOBODY), NOBODY).astype(np.int16)[
                self.owners
            ]
            np.copyto(self.depth, cells.depth, where=self.owners == NOBODY)
        for n, size, unmeasured in zip(order[people].tolist(), sizes[people], np.isnan(measured[people]), strict=True):
            figure = boxes[n], detections[n].score, n
            self.figures.append(self._estimated(*figure, outlines, n, size) if unmeasured else Figure(*figure))
        self._fill_estimated(0)

    def _parts_of_others(self, pieces: Surfaces) -> BoolMask:
        if not self.figures:
            return np.zeros(len(pieces.sizes), bool)
        area = pieces.sizes * self._cells.solid_angle * pieces.neighbour_depth**2
        boxes, theirs = pieces.boxes * self._cells.size_px, np.array([figure.box for figure in self.figures])
        inside = intersections(boxes, theirs[pieces.neighbour]) > _IN_THEIR_BOX * areas(boxes)
        part = np.where(pieces.holes, area < _HOLE_M2, (area < _LIMB_M2) | inside)
        return part & (pieces.neighbour != NOBODY) & (2 * pieces.flat < pieces.sizes)

    def _take(self, pieces: Surfaces, people: BoolMask, parts: BoolMask | None = None, *, seen: bool = True) -> None:
        """Give the `parts` to their neighbours, and make a figure of each of the other `people`."""
        owners = np.full(len(people), NOBODY, np.int16)
        if parts is not None:
            owners[parts], people = pieces.neighbour[parts], people & ~parts
        first, new = len(self.figures), np.flatnonzero(people)
        owners[new] = first + np.arange(len(new))
        if (owners == NOBODY).all():
            return
        indices = np.flatnonzero(np.append(owners != NOBODY, False)[pieces.labels])
        labels = pieces.labels.take(indices)
        self.owners.put(indices, owners[labels])
        in_holes = (pieces.holes & ~people)[labels]
        self.depth.put(indices[in_holes], pieces.neighbour_depth[labels[in_holes]])
        boxes: Boxes = pieces.boxes[new] * self._cells.size_px
        if pieces.holes[new].any():
            outlines = Outlines(boxes, self._cells.camera, self._floor, pieces.sizes[new] / areas(pieces.boxes[new]))
        for n, piece in enumerate(new):
            figure = boxes[n], float(pieces.confidence[piece]) if seen else 0.0, None
            hole = pieces.holes[piece]
            self.figures.append(self._estimated(*figure, outlines, n, pieces.sizes[piece]) if hole else Figure(*figure))
        self._fill_estimated(first)

    def _take_too_near(self) -> None:
        cells = self._cells
        near = cells.masked & cells.too_near
        if near.any() and cells.share(near := without_specks(near)) >= _TOO_NEAR_SHARE:
            rows, columns = np.nonzero(near)
            box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) * cells.size_px
            self.owners[near], self.depth[near] = len(self.figures), NEAREST_M
            self.figures.append(Figure(box, float(cells.confidence[near].mean()), too_close=True))

    def _estimated(
        self, box: Doubles, score: float, detection: int | None, outlines: Outlines, n: int, size: float
    ) -> Figure:
        too_close = bool(self._cells.has_depth and size >= _TOO_CLOSE_SHARE * self._cells.count)
        return Figure(box, score, detection, outlines.feet[n], float(outlines.error[n]), too_close)

    def _fill_estimated(self, first: int) -> None:
        """The figures from this one on that have no depth stand upright above their feet."""
        if all(figure.foot is None for figure in self.figures[first:]):
            return
        feet = np.array([(0, 0, 1) if figure.foot is None else figure.foot for figure in self.figures], float)
        indices = np.flatnonzero((self.owners >= first) & np.isnan(self.depth))
        owners = self.owners.take(indices)
        depth = feet[:, 2].take(owners)
        if self._floor:
            ahead = feet - np.outer(feet @ self._floor.up, self._floor.up)
            ahead *= feet[:, 2:] / np.maximum((ahead**2).sum(axis=1, keepdims=True), 1e-9)
            (across, down), (x, y, z) = self._cells.rays.reshape(2, -1).take(indices, axis=1), ahead.T
            depth /= (x.take(owners) * across + y.take(owners) * down + z.take(owners)).clip(0.7, 2.5)
        self.depth.put(indices, depth)
