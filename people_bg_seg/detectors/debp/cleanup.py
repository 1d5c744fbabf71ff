"""DEBP-P's post-processing in greyscale form: thresholding its result equals cleaning the thresholded map."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.simd.kernel import kernel

PART_SHARE = 0.2  # the smallest part's size, as a share of the person's height
PERSON_ASPECT = 1 / 3
_LARGE, _UNDECIDED = 1, 2


def clean(levels: NDArray[np.uint8], smallest_person: float, dilation_person: float) -> NDArray[np.uint8]:
    """Erode, drop regions smaller than a person, and dilate. Both arguments are a person's height in cells."""
    disc = PART_SHARE * smallest_person
    # The paper's area, less what the erosion has just taken from a perfect detection.
    min_area = round((PERSON_ASPECT * smallest_person - disc) * (smallest_person - disc))
    opened = open_by_area(cv2.erode(levels, _disc(disc)), min_area)
    return cv2.dilate(opened, _disc(PART_SHARE * dilation_person))


def _disc(diameter: float) -> NDArray[np.uint8]:
    steps = np.arange(-int(diameter / 2), int(diameter / 2) + 1)
    return (np.hypot(steps, steps[:, None]) <= diameter / 2).astype(np.uint8)


def open_by_area(levels: NDArray[np.uint8], min_area: int) -> NDArray[np.uint8]:
    """Lower each peak to the level where its 8-connected region holds `min_area` cells, or the whole map."""
    padded = cv2.copyMakeBorder(levels, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    order, parents = np.empty(levels.size, np.uint32), np.empty(padded.size, np.int32)
    _open_by_area(padded, min_area, np.zeros(257, np.int64), order, parents, np.zeros(padded.size, np.uint8))
    return padded[1:-1, 1:-1]


@kernel
def _open_by_area(image: Any, min_area: int, starts: Any, order: Any, parents: Any, states: Any) -> None:
    """Meijster and Wilkinson's union-find, from the highest level down. A root's parent is minus its area."""
    rows, stride = image.shape
    levels = image.reshape(rows * stride)
    for y in range(1, rows - 1):
        for x in range(1, stride - 1):
            starts[256 - image[y, x]] += 1
    for level in range(256):
        starts[level + 1] += starts[level]
    for y in range(1, rows - 1):
        for x in range(1, stride - 1):
            order[starts[255 - image[y, x]]] = y * stride + x
            starts[255 - image[y, x]] += 1

    around = (-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1)
    for i in range(len(order)):
        cell = np.int64(order[i])
        seen = 0
        for k in range(8):
            seen |= states[np.uint64(cell + around[k])]
        area = min_area if seen & _LARGE else 1
        if seen & _UNDECIDED:  # most cells only extend a large region, and need no search
            for k in range(8):
                root = cell + around[k]
                if states[root] != _UNDECIDED:
                    continue
                parents[cell] = -1
                while parents[root] >= 0:
                    root = parents[root]
                if root == cell:
                    continue
                area -= parents[root]
                if states[root] == _LARGE:
                    states[cell + around[k]] = _LARGE
                else:
                    parents[root] = parents[cell + around[k]] = cell
        parents[cell] = -min(area, min_area)
        states[cell] = _LARGE if area >= min_area else _UNDECIDED

    for i in range(len(order) - 1, -1, -1):
        if parents[order[i]] >= 0:
            levels[order[i]] = levels[parents[order[i]]]
