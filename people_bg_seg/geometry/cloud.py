"""People's points, person by person."""

from typing import Any

import numpy as np

from people_bg_seg.geometry.cells import Cells
from people_bg_seg.geometry.people import PeopleFinder
from people_bg_seg.imaging.arrays import Doubles, Points
from people_bg_seg.imaging.simd.kernel import kernel

_VOXEL_M = 0.04
_MIN_VOXELS = 200  # a person who shows less than this many gets smaller ones, or a monitor's min_points may miss them


class PeopleCloud:
    """One point for each cell that is someone's, in the optical frame.

    Attributes:
        points: (N, 3).
        owners: each point's index of the figures.
        sizes, mean: of each figure's points.
    """

    def __init__(self, cells: Cells, found: PeopleFinder) -> None:
        self._solid_angle = cells.solid_angle
        self.points, self.owners, sums = _gather(found.owners, found.depth, cells.rays, len(found.figures))
        self.sizes, self.mean = sums[:, 3], sums[:, :3] / sums[:, 3:]

    def bounds(self, rotation: Doubles) -> tuple[Doubles, Doubles]:
        """The low and high corners of each figure's box, once the points are rotated."""
        return _bounds(self.points, self.owners, np.ascontiguousarray(rotation), len(self.sizes))

    def thinned(self) -> Points:
        """The first point in each voxel of each person."""
        areas = self.sizes * self._solid_angle * self.mean[:, 2] ** 2
        sides = np.sqrt(areas / _MIN_VOXELS).clip(1e-4, _VOXEL_M)
        return self.points[_first_in_voxels(self.points, self.owners, 1 / sides)]


@kernel
def _gather(owners: Any, depth: Any, rays: Any, people: int) -> Any:
    points, whose = np.empty((owners.size, 3), np.float32), np.empty(owners.size, np.int16)
    sums, count = np.zeros((people, 4)), 0
    for y in range(owners.shape[0]):
        for x in range(owners.shape[1]):
            n, z = owners[y, x], depth[y, x]
            if n >= 0:
                points[count, 0], points[count, 1], points[count, 2] = rays[0, y, x] * z, rays[1, y, x] * z, z
                for axis in range(3):
                    sums[n, axis] += points[count, axis]
                sums[n, 3] += 1
                whose[count] = n
                count += 1
    return points[:count], whose[:count], sums


@kernel
def _bounds(points: Any, owners: Any, rotation: Any, people: int) -> Any:
    low, high = np.full((people, 3), np.inf), np.full((people, 3), -np.inf)
    for n in range(len(points)):
        x, y, z, owner = points[n, 0], points[n, 1], points[n, 2], owners[n]
        for axis in range(3):
            value = rotation[axis, 0] * x + rotation[axis, 1] * y + rotation[axis, 2] * z
            low[owner, axis], high[owner, axis] = min(low[owner, axis], value), max(high[owner, axis], value)
    return low, high


@kernel
def _first_in_voxels(points: Any, owners: Any, voxels_per_m: Any) -> Any:
    """A hash table with linear probing. A key holds the owner and 16 bits of each coordinate."""
    slots = 2
    while slots < 2 * len(points):
        slots *= 2
    table, first = np.full(slots, -1, np.int64), np.zeros(len(points), np.bool_)
    for n in range(len(points)):
        key = np.int64(owners[n])
        for axis in range(3):
            key = key << 16 | np.int64(np.floor(points[n, axis] * voxels_per_m[owners[n]])) & 0xFFFF
        slot = (key * 0x2545F4914F6CDD1D >> 40) & (slots - 1)
        while table[slot] != key and table[slot] != -1:
            slot = (slot + 1) & (slots - 1)
        first[n], table[slot] = table[slot] == -1, key
    return first
