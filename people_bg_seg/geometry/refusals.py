"""When the camera cannot tell about the space near the robot. Nothing about one person's depth is a reason."""

import numpy as np

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.geometry.cells import HIDES_A_PERSON_SHARE, Cells, without_specks
from people_bg_seg.imaging.arrays import BoolMask

_MIN_MEASURED_SHARE = 0.005
_TOO_NEAR_SHARE = 0.03


def empty_depth(cells: Cells) -> Problem | None:
    if cells.has_depth and cells.valid_share < _MIN_MEASURED_SHARE:
        return Problem(Fault.EMPTY_DEPTH, "the depth image has no valid pixels, or almost none")
    return None


def blocked_view(cells: Cells) -> Problem | None:
    hidden = cells.obscured & np.isnan(cells.depth)
    if hidden.any() and _covers(cells, hidden & cells.within_the_sensors_view(), HIDES_A_PERSON_SHARE):
        return Problem(Fault.VIEW_BLOCKED, "a part of the view is hidden, and no depth shows that nobody is near there")
    return None


def too_near(cells: Cells, where: BoolMask | bool = True) -> Problem | None:
    if _covers(cells, cells.too_near & where, _TOO_NEAR_SHARE):
        return Problem(Fault.TOO_NEAR, "something is nearer than the depth sensor can measure")
    return None


def _covers(cells: Cells, chosen: BoolMask, share: float) -> bool:
    return cells.share(chosen) >= share and cells.share(without_specks(chosen)) >= share
