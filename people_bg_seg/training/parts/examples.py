"""Windows as SVM examples: the best one on each pedestrian, and the hard ones elsewhere."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from people_bg_seg.detectors.parts.detector import PartDetector, PyramidLevel
from people_bg_seg.detectors.parts.filters import ZERO_POINT
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.detectors.parts.windows import window_boxes
from people_bg_seg.imaging.arrays import Boxes, Pixels
from people_bg_seg.imaging.boxes import areas, intersections, overlaps
from people_bg_seg.training.parts.layout import Layout
from people_bg_seg.training.parts.pedestrians import Pedestrian

Examples = NDArray[np.int8]
Windows = tuple[NDArray[np.intp], ...]  # components, ys, xs

_MIN_OVERLAP = 0.72
_MAX_PERSON_SHARE = 0.3  # of a negative window
_NEGATIVES_PER_LEVEL = 4


@dataclass(frozen=True)
class NegativeImage:
    """An image to mine for negatives, and the people in it to avoid."""

    image: Pixels
    boxes: Boxes


def best_window(detector: PartDetector, pedestrian: Pedestrian) -> tuple[PyramidLevel, Windows] | None:
    """The latent choice of scale, position and mirroring. With no preference, the closest window wins."""
    x0, y0, x1, y1 = detector.model.boxes[0]
    target = pedestrian.box((x1 - x0) / (y1 - y0))
    best, best_score = None, -np.inf
    for level in detector.levels(pedestrian.image, pedestrian.height_px / 1.15, pedestrian.height_px * 1.15):
        totals = detector.totals(level)
        windows = tuple(np.indices(totals.shape).reshape(3, -1))
        overlap = overlaps(window_boxes(detector.model, level.cell_px, windows), target)
        scores = np.where(overlap >= _MIN_OVERLAP, totals.ravel() + overlap, -np.inf)
        if scores[index := scores.argmax()] > best_score:
            best, best_score = (level, tuple(axis[index : index + 1] for axis in windows)), scores[index]
    return best


def positive(detector: PartDetector, layout: Layout, pedestrian: Pedestrian) -> list[Examples]:
    found = best_window(detector, pedestrian)
    return [describe(detector, layout, *found)] if found else []


def hard_negatives(
    detector: PartDetector, layout: Layout, floor: float, negative_image: NegativeImage, seed: int
) -> list[Examples]:
    """The highest-scoring windows above `floor` that hold no person. Each seed scans other scales."""
    random = np.random.default_rng(seed)
    found = []
    height = negative_image.image.shape[0]
    for level in detector.levels(negative_image.image, random.uniform(55, 90), max(90, height)):
        totals = detector.totals(level)
        windows = np.nonzero(totals > floor)
        clear = clear_of_people(detector.model, level, windows, negative_image)
        # The noise breaks ties, so an untrained model draws windows at random.
        scores = (totals[windows] + random.uniform(0, 1e-3, len(clear)))[clear]
        chosen = np.flatnonzero(clear)[np.argsort(-scores)[:_NEGATIVES_PER_LEVEL]]
        if len(chosen):
            found.append(describe(detector, layout, level, tuple(axis[chosen] for axis in windows)))
    return found


def clear_of_people(
    model: PartModel, level: PyramidLevel, windows: Windows, negative_image: NegativeImage
) -> NDArray[np.bool_]:
    boxes = window_boxes(model, level.cell_px, windows)
    clear = np.ones(len(boxes), bool)
    for person in negative_image.boxes:
        clear &= intersections(boxes, person) < _MAX_PERSON_SHARE * areas(boxes)
    return clear


def describe(detector: PartDetector, layout: Layout, level: PyramidLevel, windows: Windows) -> Examples:
    """The examples of these windows, with every part at its best placement."""
    model = detector.model
    components, ys, xs = windows
    anchors = model.anchors[components] + 2 * np.stack([xs, ys], axis=1)[:, None]
    shifts = _best_shifts(detector, level, components, anchors)
    spots = anchors + shifts

    def cut(cells: Pixels, size: tuple[int, ...], top: NDArray[np.intp], left: NDArray[np.intp]) -> Examples:
        patches = sliding_window_view(cells.view(np.int8), size)[top, left, 0] - np.int8(ZERO_POINT)
        patches[components == 1] = layout.mirror(patches[components == 1])
        return patches.reshape(len(components), -1)

    root = cut(level.root_features.unpack(), model.roots.shape[1:], ys + model.padding[1], xs + model.padding[0])
    parts = cut(level.part_features.unpack(), model.parts.shape[2:], spots[..., 1], spots[..., 0])
    shifts[components == 1, :, 0] *= -1
    # The cost is a * shift^2 - b * shift, and it is subtracted.
    terms = np.stack([-(shifts**2), shifts], axis=-1).reshape(len(components), -1)
    return np.hstack([root, parts, terms.astype(np.int8), np.ones((len(components), 1), np.int8)])


def _best_shifts(
    detector: PartDetector, level: PyramidLevel, components: NDArray[np.intp], anchors: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Placement - anchor as (windows, parts, 2), x first."""
    model, features = detector.model, level.part_features
    rows, columns = features.rows - detector.parts.height + 1, features.columns - detector.parts.width + 1
    responses = detector.parts.respond(features, 0, rows)
    filters = components[:, None] * anchors.shape[1] + np.arange(anchors.shape[1])
    steps = np.arange(-model.reach, model.reach + 1)
    xs, ys = anchors[..., 0, None, None] + steps, anchors[..., 1, None, None] + steps[:, None]
    inside = (xs >= 0) & (xs < columns) & (ys >= 0) & (ys < rows)
    nearby = responses[filters[..., None, None], np.where(inside, ys * features.columns + xs, 0)].astype(np.int32)
    costs = detector.costs[filters]
    gains = np.where(inside, nearby - costs[..., 0, None, :] - costs[..., 1, :, None], -(2**20))
    best_y, best_x = np.divmod(gains.reshape(*filters.shape, -1).argmax(axis=-1), len(steps))
    return np.stack([steps[best_x], steps[best_y]], axis=-1)
