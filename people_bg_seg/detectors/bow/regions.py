"""The ways to cut an image into a few regions: a grid, colour names, or superpixels."""

import functools
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.bow.colours import MODE_SIZES, NAMES, look_up, mode_filtered
from people_bg_seg.imaging.simd.kernel import inlined, kernel

Labels = NDArray[np.int32]

MAX_REGIONS = 20
OUTSIDE = -1
_SUPERPIXELS = 30


@dataclass(frozen=True)
class Regions:
    labels: Labels  # each pixel's region, or OUTSIDE
    neighbours: NDArray[np.int64]  # for each region, a bit for each region that it touches
    boxes: NDArray[np.int32]  # (N, 4)

    @classmethod
    def merged(cls, labels: Labels, most: int = MAX_REGIONS) -> "Regions":
        """Merge the smallest region into its smallest neighbour until `most` remain. Islands are dropped."""
        return cls(*_merge(np.ascontiguousarray(labels, np.int32), most))

    def members(self, bits: int) -> NDArray[np.bool_]:
        return bits >> np.arange(len(self.boxes)) & 1 > 0

    def boxes_of(self, sets: NDArray[np.bool_]) -> NDArray[np.float64]:
        """The bounding box of the regions in each row of `sets`."""
        first, last = (np.where(sets[..., None], self.boxes, unused) for unused in (np.inf, -np.inf))
        return np.hstack([first[..., :2].min(axis=1), last[..., 2:].max(axis=1)])


def grid_cells(height: int, width: int, rows: int, columns: int) -> Labels:
    down, across = np.arange(height, dtype=np.int32), np.arange(width, dtype=np.int32)
    return (down * rows // height * columns)[:, None] + across * columns // width


def connected(labels: Labels) -> Labels:
    """A label of its own for each 4-connected piece."""
    from skimage.measure import label  # it takes long to import

    return (label(labels, background=OUTSIDE, connectivity=1) - 1).astype(np.int32)


def colour_areas(image: NDArray[np.uint8], table: NDArray[np.uint8], rows: int, columns: int) -> Labels:
    """Method C before merging: the areas of one colour name. Tiles keep an area from sprawling over the image."""
    names = functools.reduce(mode_filtered, MODE_SIZES, look_up(table, image))
    return connected(grid_cells(len(names), names.shape[1], rows, columns) * len(NAMES) + names)


def superpixels(image: NDArray[np.uint8]) -> Labels:
    """SLIC, at half the size, which is as fine as the descriptors' grid can use."""
    from skimage.segmentation import slic  # it takes long to import

    half = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)[..., ::-1]
    labels = slic(half, _SUPERPIXELS, compactness=15, max_num_iter=4, sigma=1, start_label=0).astype(np.int32)
    return cv2.resize(labels, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)


@inlined
def _borders(labels: Any) -> Any:
    """Pairs of labels that touch. A pair may repeat."""
    height, width = labels.shape
    pairs, count = np.empty((2 * labels.size, 2), np.int32), 0
    recent = np.full(labels.max() + 1, OUTSIDE, np.int32)
    for y in range(height):
        for x in range(width):
            own = labels[y, x]
            for other in (labels[y, min(x + 1, width - 1)], labels[min(y + 1, height - 1), x]):
                if other != own and min(own, other) != OUTSIDE and recent[own] != other:
                    recent[own] = other
                    pairs[count, 0], pairs[count, 1] = own, other
                    count += 1
    return pairs[:count]


@kernel
def _merge(labels: Any, most: int) -> tuple[Any, Any, Any]:
    sizes = np.zeros(labels.max() + 1, np.int64)
    for label in labels.flat:
        if label != OUTSIDE:
            sizes[label] += 1
    pairs, owner = _borders(labels), np.arange(len(sizes))
    for _ in range(np.count_nonzero(sizes) - most):
        smallest = partner = OUTSIDE
        for region in range(len(sizes)):
            if sizes[region] and (smallest == OUTSIDE or sizes[region] < sizes[smallest]):
                smallest = region
        for pair in range(len(pairs)):
            a, b = owner[pairs[pair, 0]], owner[pairs[pair, 1]]
            if (a == smallest) != (b == smallest):
                other = a + b - smallest
                if partner == OUTSIDE or (sizes[other], other) < (sizes[partner], partner):
                    partner = other
        if partner != OUTSIDE:
            sizes[partner] += sizes[smallest]
            for region in range(len(owner)):
                if owner[region] == smallest:
                    owner[region] = partner
        sizes[smallest] = 0

    numbers = np.full(len(sizes), OUTSIDE, np.int32)
    count = 0
    for region in range(len(sizes)):
        if sizes[region]:
            numbers[region] = count
            count += 1
    merged = np.full(labels.shape, OUTSIDE, np.int32)
    neighbours = np.zeros(count, np.int64)
    boxes = np.zeros((count, 4), np.int32)
    boxes[:, :2] = labels.size
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            n = OUTSIDE if labels[y, x] == OUTSIDE else numbers[owner[labels[y, x]]]
            if n != OUTSIDE:
                merged[y, x] = n
                boxes[n, 0], boxes[n, 1] = min(boxes[n, 0], x), min(boxes[n, 1], y)
                boxes[n, 2], boxes[n, 3] = max(boxes[n, 2], x + 1), y + 1
    for pair in range(len(pairs)):
        one, two = numbers[owner[pairs[pair, 0]]], numbers[owner[pairs[pair, 1]]]
        if one != two:
            neighbours[one] |= 1 << two
            neighbours[two] |= 1 << one
    return merged, neighbours, boxes
