"""Finds the people of a frame one at a time, and gives each of them cells and a depth."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from people_bg_seg.geometry import evidence
from people_bg_seg.geometry.cells import SURE, Cells, without_specks
from people_bg_seg.geometry.claims import claim_cells, down_to_the_feet
from people_bg_seg.geometry.planes import on_planes
from people_bg_seg.geometry.ranging import NEAREST_M, Floor, Outlines
from people_bg_seg.geometry.recent import CLOSE_M, Recent
from people_bg_seg.geometry.surfaces import NOBODY, Surfaces
from people_bg_seg.imaging.arrays import BoolMask, Boxes, Doubles
from people_bg_seg.imaging.boxes import areas, intersections
from people_bg_seg.results import Detection

_PART_M2 = 0.15  # a smaller piece that continues a person's surface is a part of them
_HOLE_M2 = 0.4  # so is a smaller hole that touches them, such as black trousers
_LIMB_REACH_M, _HALF_HIDDEN_M = 1.25, 1.2
_LEG_SHARE = 0.03  # of the frame: a larger hole may be one leg of someone close
_NO_LOOMING_BEYOND_M = 2.2  # from here on, hardly a whole person covers enough of the frame to loom
_MOSTLY = 0.7
_MIN_FILL = 0.1  # less of a box is the background at the rim of someone who has another box
_SAME_PLACE, _REMEMBERED_SCORE = 0.4, 0.25
_TOO_CLOSE_SHARE = 0.3  # a person who covers this much of the frame, and has no depth, is inside the sensor's range
_UNMEASURED_M = 1.0  # a large part of a person that a sensor cannot measure is likely no farther than this
_TOO_NEAR_SHARE = 0.005


@dataclass(frozen=True)
class SeenPerson:
    """One person in one frame."""

    box: Doubles  # in pixels
    score: float  # 0 for something that stands where the camera cannot see
    detection: int | None = None  # an index of the frame's detections
    depth: float | None = None  # if it was measured
    foot: Doubles | None = None  # in the optical frame, if nothing measured them
    range_error_m: float = 0.0  # then the standard deviation of their range
    too_close: bool = False  # to measure
    shown_at: float | None = None  # for someone who is only remembered, when there last was evidence of them


class PeopleFinder:
    """Takes the evidence in order of strength. Each step sees only the cells that the earlier ones left.

    Attributes:
        figures: everyone found.
        owners: for each cell, an index of `figures`, or NOBODY.
        depth: for each cell that has an owner, it is measured, filled in or estimated.
        flat: the cells on the floor, walls and table tops.
    """

    def __init__(
        self, cells: Cells, detections: list[Detection], recent: Recent, floor: Floor | None, reach_m: float
    ) -> None:
        """Beyond `reach_m`, only a box makes a person."""
        self._cells, self._floor, self._reach_m, self._recent = cells, floor, reach_m, recent
        self._suspects: list[Boxes] = []
        self.figures: list[SeenPerson] = []
        self.owners, self.depth = np.full(cells.shape, NOBODY, np.int16), cells.depth.copy()
        self.flat = np.zeros(cells.shape, bool)
        if not (cells.masked.any() or cells.obscured.any()):
            return
        if cells.has_depth:
            self.flat = on_planes(cells, ~cells.sure, floor)
        if detections:
            self._take_boxed(detections)
        usable = cells.masked & ~np.isinf(cells.depth)
        self._take_pieces(usable & cells.sure, evidence.sure_people)
        usable &= ~self.flat
        if cells.has_depth:
            self._take_pieces(usable & cells.measured, evidence.doubtful_people)
            self._take_limbs(usable & cells.measured & (cells.confidence >= evidence.LIMB_CONFIDENCE))
            self._take_too_near()
            self._reopen_large_holes()
        if len(recent.people):
            self._take_recent(recent.people)
        if not cells.has_depth:
            usable &= evidence.beyond_the_haze(cells, self.owners != NOBODY)
        self._take_looming(usable & ~(cells.depth > evidence.NEAR_M))
        if cells.has_depth and cells.obscured.any():
            # Only depth can tell about the space behind an obscured region, and it cannot tell a person from a chair.
            pieces = self._pieces(cells.obscured & cells.measured & ~self.flat & (cells.depth <= reach_m))
            self._take(pieces, evidence.sure_people(cells, pieces), seen=False)

    def for_the_next_frame(self, stamp: float, sizes: Doubles, depth: Doubles) -> Recent:
        """`sizes` and `depth` are the figures'."""
        boxes, figures = self._boxes(), self.figures
        shown_at = [stamp if figure.shown_at is None else figure.shown_at for figure in figures]
        clear = [one.score >= SURE or one.detection is not None or one.shown_at is not None for one in figures]
        people = np.column_stack([boxes, sizes, depth, shown_at])[np.array(clear, bool) | (depth < CLOSE_M)]
        return Recent(stamp, self._cells.camera.shape, people, np.concatenate([boxes, *self._suspects]))

    def _pieces(self, chosen: BoolMask) -> Surfaces:
        return Surfaces(chosen, self.depth, self._cells.confidence, self.flat, self.owners)

    def _boxes(self) -> Boxes:
        return np.array([figure.box for figure in self.figures]).reshape(-1, 4)

    def _take_boxed(self, detections: list[Detection]) -> None:
        cells, boxes = self._cells, np.array([detection.box for detection in detections], float)
        whole = down_to_the_feet(cells, boxes)
        outlines = Outlines(whole, cells.camera, self._floor)
        # The surest box chooses first. Without depth nothing else parts two people, so the nearer one does.
        order = np.arange(len(boxes)) if cells.has_depth else np.argsort(outlines.depth, kind="stable")
        whole = whole[order]
        measured, sizes, flats = claim_cells(
            cells, self.flat, whole, outlines.deepest[order], 0, self.owners, self.depth
        ).T
        depth = np.where(np.isnan(measured), outlines.depth[order], measured)
        people = evidence.large_as_a_head(cells, sizes, flats / np.maximum(sizes, 1), depth)
        people &= sizes >= _MIN_FILL * areas(whole / cells.size_px)
        self._release(~people)
        for n, box, size, z in zip(order[people].tolist(), whole[people], sizes[people], measured[people], strict=True):
            figure = box, detections[n].score, n
            self.figures.append(self._estimated(*figure, outlines, n, size) if np.isnan(z) else SeenPerson(*figure, z))
        self._fill_estimated(0)

    def _take_recent(self, recent: Doubles) -> None:
        shared = intersections(recent[:, None, :4], self._boxes())
        smaller = np.minimum(areas(recent)[:, None], areas(self._boxes()))
        if not len(recent := recent[~(shared > _SAME_PLACE * smaller).any(axis=1)]):
            return
        first, (sizes, depth) = len(self.figures), recent[:, 4:6].T.copy()
        found = claim_cells(self._cells, self.flat, recent[:, :4], depth, first, self.owners, self.depth)
        people = evidence.still_there(found[:, 1], found[:, 0], sizes, depth)
        self._release(~people)
        for row, measured in zip(recent[people], found[people, 0], strict=True):
            if np.isnan(measured):
                self.depth[(self.owners == len(self.figures)) & np.isnan(self.depth)] = row[5]
            self.figures.append(SeenPerson(row[:4], _REMEMBERED_SCORE, shown_at=row[6]))

    def _release(self, claims: BoolMask) -> None:
        """Undo these of the claims that follow the figures, and renumber the others."""
        if claims.any():
            kept = np.concatenate([np.ones(len(self.figures), bool), ~claims, [False]])
            self.owners = np.where(kept, np.cumsum(kept) - 1, NOBODY).astype(np.int16).take(self.owners)
            np.copyto(self.depth, self._cells.depth, where=self.owners == NOBODY)

    def _take_pieces(self, chosen: BoolMask, rule: Callable[[Cells, Surfaces], BoolMask]) -> None:
        pieces = self._pieces(chosen)
        if len(pieces.sizes):
            people = rule(self._cells, pieces) & ~(pieces.depth > self._reach_m) & ~evidence.rims(pieces)
            if people.any():
                self._suspects.append(pieces.boxes[people] * self._cells.size_px)
                people &= ~evidence.flashes(self._cells, pieces, self._recent.suspects)
            self._take(pieces, people, self._parts_of_others(pieces) if self.figures else None)

    def _parts_of_others(self, pieces: Surfaces) -> BoolMask:
        boxes, theirs = pieces.boxes * self._cells.size_px, self._boxes()
        area, neighbours = pieces.sizes * self._cells.solid_angle * pieces.neighbour_depth**2, theirs[pieces.neighbour]
        # A piece of any size continues a person if it is above or below them, or within their box.
        shared_width = np.minimum(boxes[:, 2], neighbours[:, 2]) - np.maximum(boxes[:, 0], neighbours[:, 0])
        in_line = shared_width > _MOSTLY * (boxes[:, 2] - boxes[:, 0])
        parts = np.where(
            pieces.holes,
            (area < _HOLE_M2) & (pieces.sizes < _LEG_SHARE * self._cells.count),
            (area < _PART_M2) | in_line,
        )
        return parts & (pieces.neighbour != NOBODY) & (2 * pieces.flat < pieces.sizes)

    def _take_limbs(self, chosen: BoolMask) -> None:
        camera = self._cells.camera
        # Only someone of whom little shows, although the image does not cut them off, has limbs to look for.
        bodies = [
            (n, one.depth)
            for n, (one, cut) in enumerate(zip(self.figures, camera.cut_sides(self._boxes()).any(axis=1), strict=True))
            if one.depth and not cut and (one.box[3] - one.box[1]) * one.depth < _HALF_HIDDEN_M * camera.focal[1]
        ]
        if not bodies:
            return
        pieces, (owners, depth) = self._pieces(chosen), np.array(bodies).T
        if not (limbs := evidence.limbs(self._cells, pieces) & ~evidence.rims(pieces)).any():
            return
        middles = camera.middles(self._boxes()[owners.astype(int)], depth)
        places = camera.middles(pieces.boxes * self._cells.size_px, pieces.depth)
        distances = np.linalg.norm(places[:, None] - middles, axis=2)
        pieces.neighbour = owners[distances.argmin(axis=1)].astype(np.int16)
        small = pieces.sizes * self._cells.solid_angle * pieces.depth**2 < _PART_M2
        self._take(pieces, np.zeros_like(limbs), limbs & small & (distances.min(axis=1) < _LIMB_REACH_M))

    def _reopen_large_holes(self) -> None:
        """A hole that looms is not a part of distant people, but someone close in front of them."""
        cells = self._cells
        holes = cells.masked & np.isnan(cells.depth)
        if cells.share(holes) < evidence.LOOMING_SHARE:
            return
        measured = np.array([figure.depth is not None for figure in self.figures] + [False])
        filled_far = holes & measured[self.owners] & (self.depth > _NO_LOOMING_BEYOND_M)
        free = np.full(cells.shape, NOBODY, np.int16)
        pieces = Surfaces(
            filled_far | (holes & (self.owners == NOBODY)), cells.depth, cells.confidence, self.flat, free
        )
        reopened = filled_far & np.append(evidence.looming_people(cells, pieces), False)[pieces.labels]
        self.owners[reopened], self.depth[reopened] = NOBODY, np.nan

    def _take_looming(self, near: BoolMask) -> None:
        if self._cells.share(near & (self.owners == NOBODY)) >= evidence.LOOMING_SHARE:
            pieces = self._pieces(near & self._cells.within_the_sensors_view())
            self._take(pieces, evidence.looming_people(self._cells, pieces))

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
        # The floor under someone's feet is not theirs, but someone who is as flat as it must not vanish with it.
        indices = indices[~self.flat.take(indices) | (2 * pieces.flat >= pieces.sizes)[pieces.labels.take(indices)]]
        labels = pieces.labels.take(indices)
        self.owners.put(indices, owners[labels])
        in_holes = (pieces.holes & ~people)[labels]
        self.depth.put(indices[in_holes], pieces.neighbour_depth[labels[in_holes]])
        boxes: Boxes = pieces.boxes[new] * self._cells.size_px
        if pieces.holes[new].any():
            outlines = Outlines(boxes, self._cells.camera, self._floor, pieces.sizes[new] / areas(pieces.boxes[new]))
        for n, piece in enumerate(new):
            figure = boxes[n], float(pieces.confidence[piece]) if seen else 0.0, None
            z = pieces.depth[piece]
            self.figures.append(
                self._estimated(*figure, outlines, n, pieces.sizes[piece]) if np.isnan(z) else SeenPerson(*figure, z)
            )
        self._fill_estimated(first)

    def _take_too_near(self) -> None:
        cells = self._cells
        near = cells.masked & cells.too_near
        if near.any() and cells.share(near := without_specks(near)) >= _TOO_NEAR_SHARE:
            rows, columns = np.nonzero(near)
            box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) * cells.size_px
            self.owners[near], self.depth[near] = len(self.figures), NEAREST_M
            self.figures.append(SeenPerson(box, float(cells.confidence[near].mean()), too_close=True))

    def _estimated(
        self, box: Doubles, score: float, detection: int | None, outlines: Outlines, n: int, size: float
    ) -> SeenPerson:
        too_close = bool(self._cells.has_depth and size >= _TOO_CLOSE_SHARE * self._cells.count)
        foot = outlines.feet[n]
        large = _LEG_SHARE if detection is None else np.inf if outlines.whole[n] else evidence.LOOMING_SHARE
        if self._cells.has_depth and size >= large * self._cells.count:
            foot = foot * min(1, _UNMEASURED_M / foot[2])
        return SeenPerson(box, score, detection, None, foot, float(outlines.error_m[n]), too_close)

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
