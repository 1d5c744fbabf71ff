"""Learn the shape that each group's vote covers, and tune the groups' logistics with it."""

import dataclasses
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from people_bg_seg.detectors.debp.confidence import ConfidenceMapper
from people_bg_seg.detectors.debp.model import GROUPS, SILHOUETTE_PERSON_ROWS, SILHOUETTE_SHAPE, MaskModel
from people_bg_seg.detectors.parts.detector import PartDetector, PyramidLevel
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.detectors.parts.search import SearchRange
from people_bg_seg.detectors.parts.windows import window_boxes
from people_bg_seg.evaluation.metrics import Curve
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL
from people_bg_seg.io.datasets import Scene
from people_bg_seg.settings import Extension, Method
from people_bg_seg.training.parts.examples import best_window
from people_bg_seg.training.parts.pedestrians import Pedestrian, pedestrian_classes

_PENALTY = 10
_PIXELS_PER_CLASS = 1000  # of each scene, so that a few large people do not decide
_DETAIL = 4  # samples per silhouette cell, each way


def mean_silhouette(detector: PartDetector, pedestrians: list[Pedestrian]) -> Floats:
    """The mean mask under the model's own windows, so that it includes their error of position."""
    rows, columns = (_DETAIL * side for side in SILHOUETTE_SHAPE)
    total = np.zeros((rows, columns), np.float32)
    for pedestrian in pedestrians:
        if pedestrian.mask is None or not (found := best_window(detector, pedestrian)):
            continue
        (box,) = window_boxes(detector.model, found[0].cell_px, found[1])
        zoom = _DETAIL * SILHOUETTE_PERSON_ROWS / (box[3] - box[1])
        shift = np.array([columns - 1, rows - 1]) / 2 - zoom * ((box[:2] + box[2:]) / 2 - 0.5)
        total += cv2.warpAffine(pedestrian.mask, np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]]]), (columns, rows))
    both_ways = cv2.resize(total + total[:, ::-1], SILHOUETTE_SHAPE[::-1], interpolation=cv2.INTER_AREA)
    return both_ways / both_ways.max()


@dataclass(frozen=True)
class TuningImage:
    """A scanned scene, and some pixels of each class, as (ys, xs)."""

    levels: list[PyramidLevel]
    search: SearchRange
    person: tuple[NDArray[np.intp], ...]
    background: tuple[NDArray[np.intp], ...]

    @classmethod
    def of(cls, detector: PartDetector, scene: Scene, random: np.random.Generator) -> "TuningImage":
        search = SearchRange.plan(scene.image.shape)
        levels = detector.levels(scene.image, search.min_person, search.max_person)
        person, background = (
            np.unravel_index(random.choice(np.flatnonzero(mask), _PIXELS_PER_CLASS * mask.any()), mask.shape)
            for mask in pedestrian_classes(scene)
        )
        return cls([level.without_features() for level in levels], search, person, background)

    def confidences(self, mapper: ConfidenceMapper) -> tuple[Floats, Floats]:
        levels = mapper.enlarged(mapper.cleaned(mapper.gather(self.levels, self.search), self.search), self.search)
        return CONFIDENCE_OF_LEVEL[levels[self.person]], CONFIDENCE_OF_LEVEL[levels[self.background]]


def tune_groups(
    parts: PartModel, start: MaskModel, trials: list[TuningImage], attempts: int, pool: Executor
) -> tuple[MaskModel, float]:
    """SearchRange for the knobs of `_shaped` that give DEBP-P its best penalised AUC, and return that AUC too."""

    def loss(knobs: NDArray[np.float64]) -> float:
        mapper = ConfidenceMapper(Method.DEBP_P, Extension.SILHOUETTE, parts, _shaped(parts, start, knobs))
        curve = Curve()
        curve.add(
            *map(np.concatenate, zip(*pool.map(partial(TuningImage.confidences, mapper=mapper), trials), strict=True))
        )
        return -curve.auc(_PENALTY)

    origin = np.zeros(3 * len(GROUPS) + 2)
    simplex = np.vstack([origin, 0.7 * np.eye(len(origin))])
    options = {"maxfev": attempts, "initial_simplex": simplex, "adaptive": True}
    found = minimize(loss, origin, method="Nelder-Mead", options=options)
    return _shaped(parts, start, found.x), -float(found.fun)


def _shaped(parts: PartModel, start: MaskModel, knobs: NDArray[np.float64]) -> MaskModel:
    """Zero knobs keep the fitted logistics, and give each group the mean silhouette over its own rows."""
    steepness, offset, fade = knobs[:-2].reshape(3, len(GROUPS))
    sharpness, blur = np.exp(knobs[-2:])
    logistics = start.group_logistics * np.exp(steepness / 2)[:, None]
    logistics[..., 1] -= 2 * offset

    person = cv2.GaussianBlur(start.silhouette, (0, 0), 0.7 * blur)
    boxes = parts.member_boxes()[0]
    # Each silhouette row's place in the first component's window, in part cells.
    depths = (np.arange(SILHOUETTE_SHAPE[0]) + 0.5 - SILHOUETTE_SHAPE[0] / 2) / SILHOUETTE_PERSON_ROWS
    rows = (boxes[-1, 1] + boxes[-1, 3]) / 2 + depths * (boxes[-1, 3] - boxes[-1, 1])
    shapes = []
    for members, length in zip(start.groups[0], 2 * np.exp(fade), strict=True):
        beyond = np.maximum(np.maximum(boxes[members, 1].min() - rows, rows - boxes[members, 3].max()), 0)
        shape = person**sharpness * np.exp(-((beyond / length) ** 2))[:, None]
        shapes.append(shape / shape.max())
    return dataclasses.replace(
        start, group_logistics=logistics.astype(np.float32), group_silhouettes=np.array(shapes, np.float32)
    )
