"""What counts as a person. The mask is generous, but an obstacle needs evidence.

The less confident the detectors are, the larger or nearer a piece of the mask has to be. A share of the frame stands
in for an area, so that nobody is dismissed for being too close to show much of themselves.
"""

import cv2
import numpy as np

from people_bg_seg.geometry.cells import Cells
from people_bg_seg.geometry.ranging import LONGEST_M
from people_bg_seg.geometry.recent import CLOSE_M
from people_bg_seg.geometry.surfaces import Surfaces
from people_bg_seg.imaging.arrays import BoolMask, Boxes, Doubles
from people_bg_seg.imaging.boxes import intersections

_HEAD_M2, _HEAD_SHARE = 0.025, 0.02
_ON_PLANE_WEIGHT = 0.2  # what lies flat on a table or a wall is most likely a picture
_EDGE, _UNSEEN_PART = 0.07, 3  # a piece at the edge of the image, where depth ends too, may be this much larger
_UNMEASURED_SHARE = 0.01  # half of a person at 5 m
_HAND_M2, _LIMB_M2, _LIMB_SHARE = 0.012, 0.06, 0.03
_EXPECTED_M2, _EXPECTED_SHARE = 0.045, 0.004  # area times confidence
NEAR_M, LOOMING_SHARE, _LOOMING_PIECE_SHARE = 1.5, 0.075, 0.01
ABOVE_HAZE, MOST_OF_THE_FRAME = 0.15, 0.6
_RIM_CELLS = 6  # about how far the mask reaches past a person
_GAP = 0.2  # of the frame's long side
LIMB_CONFIDENCE = 0.05
_TOUCHING_M = 0.6  # this near, a head's share of the frame is somebody at once, at any confidence
_AT_FIRST_SIGHT = 0.6
_SAME_DEPTH_M, _STILL_SHOWN, _CLOSE_STILL_SHOWN = 0.6, 0.3, 0.1


def large_as_a_head(cells: Cells, sizes: Doubles, flat_share: Doubles, depth: Doubles) -> BoolMask:
    """This is enough for what has a box, or is sure."""
    weight = sizes * (1 - (1 - _ON_PLANE_WEIGHT) * flat_share)
    return (weight * cells.solid_angle * depth**2 >= _HEAD_M2) | (weight >= _HEAD_SHARE * cells.count)


def sure_people(cells: Cells, pieces: Surfaces) -> BoolMask:
    """Which of these pieces of sure cells are people, although they have no box."""
    size = np.array(cells.shape[::-1] * 2)
    at_edge = (np.abs(pieces.boxes / size - (0, 0, 1, 1)) < _EDGE).any(axis=1)
    measured = large_as_a_head(
        cells, pieces.inner * np.where(at_edge, _UNSEEN_PART, 1), pieces.flat / pieces.sizes, pieces.depth
    )
    return np.where(pieces.holes, pieces.inner >= _UNMEASURED_SHARE * cells.count, measured)


def doubtful_people(cells: Cells, pieces: Surfaces) -> BoolMask:
    """The same for measured pieces off the planes, of any confidence. What is longer than a person is clutter."""
    cell_m = cells.solid_angle**0.5 * pieces.depth
    area, longest = pieces.inner * cell_m**2, (pieces.boxes[:, 2:] - pieces.boxes[:, :2]).max(axis=1) * cell_m
    likely = (area * pieces.confidence >= _EXPECTED_M2) | (
        pieces.inner * pieces.confidence >= _EXPECTED_SHARE * cells.count
    )
    touching = (pieces.depth < _TOUCHING_M) & (pieces.inner >= _HEAD_SHARE * cells.count)
    return touching | likely & ((area >= _LIMB_M2) | (pieces.inner >= _LIMB_SHARE * cells.count)) & (
        longest <= LONGEST_M
    )


def limbs(cells: Cells, pieces: Surfaces) -> BoolMask:
    """Enough for a piece within a person's reach, such as a leg under their desk."""
    return pieces.inner * cells.solid_angle * pieces.depth**2 >= _HAND_M2


def looming_people(cells: Cells, pieces: Surfaces) -> BoolMask:
    """The same for pieces that are near or have no depth. Neighbours count together, as two legs do."""
    large = np.flatnonzero(pieces.inner >= _LOOMING_PIECE_SHARE * cells.count)
    boxes, people = pieces.boxes[large], np.zeros(len(pieces.sizes), bool)
    beside = intersections(boxes[:, None] + _GAP * max(cells.shape) * np.array([-1, -1, 1, 1]), boxes) > 0
    people[large] = beside[beside @ pieces.sizes[large] >= LOOMING_SHARE * cells.count].any(axis=0)
    return people


def beyond_the_haze(cells: Cells, people: BoolMask) -> BoolMask:
    """Without depth, only confidence parts a person from the mask's haze, which is thicker around other `people`."""
    if not people.any():
        return (
            cells.masked if cells.share(cells.masked) >= MOST_OF_THE_FRAME / 2 else cells.confidence >= ABOVE_HAZE / 2
        )
    if cells.share(cells.masked & ~people) >= MOST_OF_THE_FRAME:
        return cells.masked
    rim = cv2.dilate(people.view(np.uint8), np.ones((2 * _RIM_CELLS + 1,) * 2, np.uint8)).view(bool)
    return (cells.confidence >= ABOVE_HAZE) & ~rim


def rims(pieces: Surfaces) -> BoolMask:
    """The strips of background that the mask takes in beside a nearer person. Someone half hidden is wider."""
    return pieces.sizes < _RIM_CELLS * pieces.behind


def flashes(cells: Cells, pieces: Surfaces, suspects: Boxes | None) -> BoolMask:
    """Small, faint pieces where the frame before had none. They wait for a frame, since most are gone by then."""
    if suspects is None:
        return np.zeros(len(pieces.sizes), bool)
    seen_before = (intersections(pieces.boxes[:, None] * cells.size_px, suspects) > 0).any(axis=1)
    return (
        ~(seen_before | (pieces.depth < _TOUCHING_M))
        & (pieces.confidence < _AT_FIRST_SIGHT)
        & (pieces.sizes < LOOMING_SHARE * cells.count)
    )


def still_there(sizes: Doubles, depth: Doubles, earlier_sizes: Doubles, earlier_depth: Doubles) -> BoolMask:
    """Whether what is masked in the place of people of a moment ago is them. It needs no confidence."""
    return (sizes >= np.where(earlier_depth < CLOSE_M, _CLOSE_STILL_SHOWN, _STILL_SHOWN) * earlier_sizes) & ~(
        np.abs(depth - earlier_depth) > _SAME_DEPTH_M
    )
