"""Which pixels of a depth image are people, and whether depth shows everyone."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.geometry.planes import TOLERANCE_M, TOLERANCE_PER_M2, dominant_planes
from people_bg_seg.geometry.surfaces import off_planes, surfaces_of_cores
from people_bg_seg.imaging.arrays import BoolMask, Doubles, Mask, Points, Window
from people_bg_seg.imaging.levels import LEVELS_PER_DOUBLING, first_level_reaching
from people_bg_seg.imaging.resizing import covering

_SURE = first_level_reaching(0.5)
# As shares of the frame: the smallest sure person, and the smallest doubtful region, that must have depth.
_MIN_SURE_AREA, _MIN_DOUBTFUL_AREA = 0.001, 0.05
_MIN_VALID, _MAX_IN_HOLES = 0.3, 0.25
_MIN_OFF_PLANES = 0.4
_PLANE_SAMPLES = 700
_BODY_DEPTH_M = 0.6


class PeopleInDepth:
    """All arrays are at the depth image's size. Boxes come in the colour image's pixels."""

    def __init__(
        self, depth: NDArray[np.float32], intrinsics: Doubles, levels: Mask, person: Mask, ignored: Mask | None
    ):
        """`depth` is NaN where invalid. `person` is the generous mask, and holds the `ignored` pixels."""
        self._depth, self._valid = depth, depth > 0
        self._zoom = np.divide(depth.shape[::-1], levels.shape[::-1])
        (fx, _, cx), (_, fy, cy), _ = intrinsics
        columns, rows = (
            (np.arange(n) + 0.5) / zoom - 0.5 for n, zoom in zip(depth.shape[::-1], self._zoom, strict=True)
        )
        self._across, self._down = ((columns - cx) / fx).astype(np.float32), ((rows - cy) / fy).astype(np.float32)
        self._levels = cv2.resize(levels, depth.shape[::-1])
        self._masked = covering(person, depth.shape) > 0
        self._suspect = self._masked if ignored is None else self._masked & (covering(ignored, depth.shape) == 0)
        self._sure = self._suspect & (self._levels >= _SURE)

    def why_unseen(self, boxes: list[Doubles]) -> str | None:
        """None if every person has enough depth for their points to stand for them."""
        # Scattered dropouts lose nobody, but a hole may be a pair of black trousers.
        holes = cv2.morphologyEx((~self._valid).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)).view(bool)
        bodies = [*self._sure_bodies, *((window, self._sure[window]) for window in map(self._window, boxes))]
        for window, body in bodies:
            if (area := np.count_nonzero(body)) >= _MIN_SURE_AREA * self._depth.size and (
                np.count_nonzero(body & self._valid[window]) < _MIN_VALID * area
                or np.count_nonzero(body & holes[window]) > _MAX_IN_HOLES * area
            ):
                return "a person has too little valid depth; they may be too close, too far, or in dark clothes"
        for window, region in self._regions:
            area = np.count_nonzero(region)
            if area >= _MIN_DOUBTFUL_AREA * self._depth.size and self._valid[window][region].mean() < _MIN_VALID:
                return "a large area that may be a person has too little valid depth; they may be too close"
        return None

    @cached_property
    def points(self) -> Points:
        return self._points_at(self._kept, np.s_[0:, 0:])

    def extent(self, box: Doubles) -> tuple[Doubles, Doubles] | None:
        """The centre and size of the person in a box, or None if it holds no points."""
        window = self._window(box)
        points = self._points_at(self._kept[window], window)
        if not len(points):
            return None
        points = points[:: len(points) // 1000 + 1]
        middle = np.sort(points[:, 2])[len(points) // 2]
        low, high = np.percentile(points[np.abs(points[:, 2] - middle) < _BODY_DEPTH_M], [0.5, 99.5], axis=0)
        return np.append((low[:2] + high[:2]) / 2, middle), high - low

    @cached_property
    def _regions(self) -> list[tuple[Window, BoolMask]]:
        return _components(self._suspect)

    @cached_property
    def _sure_bodies(self) -> list[tuple[Window, BoolMask]]:
        return _components(self._sure)

    @cached_property
    def _kept(self) -> BoolMask:
        if not self._regions:
            return self._suspect
        stride = max(1, round((self._depth.size / _PLANE_SAMPLES) ** 0.5))
        sparse = np.s_[stride // 2 :: stride, stride // 2 :: stride]
        planes = dominant_planes(self._points_at(self._valid[sparse] & ~self._masked[sparse], sparse))
        free = off_planes(self._depth, self._across, self._down, self._suspect, planes, TOLERANCE_M, TOLERANCE_PER_M2)
        core = self._sure.copy()
        for window, region in self._regions:
            levels = self._levels[window]
            # A doubtful region may be a person too, so its own best part stands in as its core.
            if (peak := int(levels[region].max())) < _SURE:
                core[window] |= region & (levels >= max(peak - LEVELS_PER_DOUBLING, 0))
        kept = surfaces_of_cores(self._depth, free, core)
        for window, body in self._sure_bodies:
            # Someone flat against a wall or the floor must not vanish with it.
            measured = body & self._valid[window]
            if np.count_nonzero(measured & kept[window]) < _MIN_OFF_PLANES * np.count_nonzero(measured):
                kept[window] |= measured
        return kept

    def _points_at(self, chosen: BoolMask, window: Window) -> Points:
        z = self._depth[window][chosen]
        across, down = np.broadcast_arrays(self._across[window[1]], self._down[window[0], None])
        return np.stack([across[chosen] * z, down[chosen] * z, z], axis=1)

    def _window(self, box: Doubles) -> Window:
        x0, y0, x1, y1 = np.rint(box * np.tile(self._zoom, 2)).astype(int)
        return np.s_[y0:y1, x0:x1]


def _components(mask: BoolMask) -> list[tuple[Window, BoolMask]]:
    # Outlines give the boxes sooner than the components' own statistics do.
    labels, found = cv2.connectedComponents(mask.view(np.uint8))[1], []
    outlines, links = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for number, outline in enumerate(outlines):
        if links[0, number, 3] < 0:  # it is no hole's
            x, y, width, height = cv2.boundingRect(outline)
            window = np.s_[y : y + height, x : x + width]
            found.append((window, labels[window] == labels[outline[0, 0, 1], outline[0, 0, 0]]))
    return found
