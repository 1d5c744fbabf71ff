"""People at any height, as a laser scan from the robot's base."""

import math
from typing import Any

import numpy as np

from people_bg_seg.geometry.cells import Cells
from people_bg_seg.geometry.cloud import PeopleCloud
from people_bg_seg.imaging.arrays import BoolMask, Doubles
from people_bg_seg.imaging.simd.kernel import kernel
from people_bg_seg.results import Scan

_BEAMS = 1800  # in a full turn. Nav2's costmap leaves no cell behind between beams this close.
_INCREMENT = 2 * math.pi / _BEAMS
_RANGE_MIN_M, _RANGE_MAX_M = 0.1, 10.0
_AT_RANGE_MIN = np.nextafter(np.float32(_RANGE_MIN_M), np.float32(1))  # so that no rounding puts it below


def people_scan(cells: Cells, cloud: PeopleCloud, too_close: BoolMask, base_pose: Doubles) -> Scan:
    """The beams span the camera's view and no more, since +inf says that we looked. `too_close` is for each figure."""
    heading = math.atan2(base_pose[1, 2], base_pose[0, 2]) if abs(base_pose[2, 2]) < 0.999 else 0.0
    centre = round(heading / _INCREMENT)
    cos, sin = math.cos(centre * _INCREMENT), math.sin(centre * _INCREMENT)
    ahead = np.array([[cos, sin], [-sin, cos]]) @ base_pose[:2]
    ranges = _nearest_in_beams(cloud.points, too_close[cloud.owners], ahead, cells.solid_angle**0.5)
    rays = cells.rays
    edge = np.hstack([rays[:, 0], rays[:, -1], rays[:, :, 0], rays[:, :, -1]])
    x, y = ahead[:, :2] @ edge + ahead[:, 2:3]
    spanned = np.append(np.rint(np.arctan2(y, x) / _INCREMENT) + _BEAMS // 2, np.flatnonzero(ranges < np.inf))
    first, last = int(spanned.min()), min(int(spanned.max()), _BEAMS - 1)
    angle_min = (centre + first - _BEAMS // 2) * _INCREMENT
    return Scan(angle_min, _INCREMENT, ranges[first : last + 1], _RANGE_MIN_M, _RANGE_MAX_M)


@kernel
def _nearest_in_beams(points: Any, too_close: Any, to_ground: Any, cell_angle: float) -> Any:
    """Beam 0 looks backwards. A point fills the beams that its cell spans, so that a person has no gaps."""
    ranges = np.full(_BEAMS, np.inf, np.float32)
    for n in range(len(points)):
        a, b, z = points[n, 0], points[n, 1], points[n, 2]
        x = to_ground[0, 0] * a + to_ground[0, 1] * b + to_ground[0, 2] * z + to_ground[0, 3]
        y = to_ground[1, 0] * a + to_ground[1, 1] * b + to_ground[1, 2] * z + to_ground[1, 3]
        distance = max(np.sqrt(x * x + y * y), _AT_RANGE_MIN)
        if distance < _RANGE_MAX_M:
            beam = np.arctan2(np.float32(y), np.float32(x)) / _INCREMENT + _BEAMS // 2 + 0.5
            half = min(0.5 * cell_angle * z / distance / _INCREMENT, 10.0)
            for slot in range(max(int(beam - half), 0), min(int(beam + half) + 1, _BEAMS)):
                ranges[slot] = min(ranges[slot], _AT_RANGE_MIN if too_close[n] else distance)
    return ranges
