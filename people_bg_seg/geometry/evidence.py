"""What counts as a person. The mask is generous, but an obstacle needs evidence.

The less confident the detectors are, the larger or nearer a piece of the mask has to be. A share of the frame stands
in for an area, so that nobody is dismissed for being too close to show much of themselves.
"""

import numpy as np

from people_bg_seg.geometry.cells import Cells
from people_bg_seg.geometry.ranging import LONGEST_M
from people_bg_seg.geometry.surfaces import Surfaces
from people_bg_seg.imaging.arrays import BoolMask, Doubles
from people_bg_seg.imaging.boxes import areas

_HEAD_M2, _HEAD_SHARE = 0.025, 0.02
_ON_PLANE_WEIGHT = 0.2  # what lies flat on a table or a wall is most likely a picture
_UNMEASURED_SHARE = 0.01  # half of a person at 5 m
DOUBTFUL, _TORSO_M2 = 0.1, 0.2
_SOLID = 0.3  # the share of their box that a person fills at least; clutter is ragged
NEAR_M, _LOOMING_SHARE, _LOOMING_PIECE_SHARE = 1.5, 0.07, 0.01


def large_as_a_head(cells: Cells, sizes: Doubles, flat_share: Doubles, depth: Doubles) -> BoolMask:
    """This is enough for what has a box, or is sure."""
    weight = sizes * (1 - (1 - _ON_PLANE_WEIGHT) * flat_share)
    return (weight * cells.solid_angle * depth**2 >= _HEAD_M2) | (weight >= _HEAD_SHARE * cells.count)


def sure_people(cells: Cells, pieces: Surfaces) -> BoolMask:
    """Which of these pieces of sure cells are people, although they have no box."""
    measured = large_as_a_head(cells, pieces.inner, pieces.flat / pieces.sizes, pieces.depth)
    return np.where(pieces.holes, pieces.inner >= _UNMEASURED_SHARE * cells.count, measured)


def doubtful_people(cells: Cells, pieces: Surfaces, reach_m: float) -> BoolMask:
    """The same for pieces of doubtful cells off the planes."""
    area = pieces.inner * cells.solid_angle * pieces.depth**2
    spans = (pieces.boxes[:, 2:] - pieces.boxes[:, :2]) * (cells.solid_angle**0.5 * pieces.depth[:, None])
    solid = pieces.inner >= _SOLID * areas(pieces.boxes)
    return (area >= _TORSO_M2) & solid & (spans.max(axis=1) <= LONGEST_M) & (pieces.depth <= reach_m)


def looming_people(cells: Cells, pieces: Surfaces) -> BoolMask:
    """The same for pieces that are near or have no depth. They count together, as two legs do."""
    large = pieces.inner >= _LOOMING_PIECE_SHARE * cells.count
    return large & (pieces.sizes[large].sum() >= _LOOMING_SHARE * cells.count)
