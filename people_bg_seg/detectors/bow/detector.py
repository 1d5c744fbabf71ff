"""The best-scoring connected set of regions: in the whole image, or in each component of a person mask."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from people_bg_seg.detectors.bow.model import METHODS, BowModel, load_bow_model
from people_bg_seg.detectors.bow.picture import Codebook, WordMap, working_image
from people_bg_seg.detectors.bow.regions import (
    OUTSIDE,
    Labels,
    Regions,
    colour_areas,
    connected,
    grid_cells,
    superpixels,
)
from people_bg_seg.detectors.bow.search import best_connected_set
from people_bg_seg.detectors.bow.trimming import Strips
from people_bg_seg.imaging.arrays import BoolMask, Box, Levels, Pixels
from people_bg_seg.imaging.checks import check_image
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL, first_level_reaching
from people_bg_seg.imaging.resizing import resized
from people_bg_seg.results import Detection
from people_bg_seg.settings import BowMethod, Settings

MAX_COMPONENTS = 12
MAX_SETS = 20_000  # for each component
_CORE = 0.65  # the mask's generous rim would join neighbours
_MIN_COMPONENT_PX = 64  # at the working size: four descriptor positions


@dataclass(frozen=True)
class Candidate:
    box: Box  # as shares of the image's width and height
    cues: tuple[float, float, float]  # the SVM's score, the component's log share of the image, its mean confidence


class BowDetector:
    """It may be called from several threads."""

    def __init__(self, method: BowMethod | str = BowMethod.REGIONS, model: BowModel | Path | str | None = None) -> None:
        """`method` is grid, regions or superpixels. `model` is a file from `train bow`; by default the packaged one."""
        self.method = Settings(bow_method=method).bow_method
        self.model = model if isinstance(model, BowModel) else load_bow_model(Path(model) if model else None)
        self.codebook = Codebook(self.model.visual_words, self.model.colour_words)
        self._weights = self.model.weights[METHODS.index(self.method)]
        self._logistic = self.model.logistics[METHODS.index(self.method)].astype(np.float64)

    def best(self, image: Pixels) -> Detection:
        """The paper's task: exactly one box, from the words alone. Its score ranks, and is no probability."""
        check_image(image)
        working = working_image(image)
        box, evidence = self._search(self.codebook.read(working), Regions.merged(self.areas(working)))
        return Detection(_in_pixels(box, image.shape), _sigmoid(evidence))

    def detect(self, image: Pixels, levels: Pixels, threshold: float, min_score: float) -> list[Detection]:
        """A box for each component of the mask `levels`, in that mask's pixels, best first."""
        found = [
            Detection(_in_pixels(c.box, levels.shape), _sigmoid(self._logistic @ [*c.cues, 1]))
            for c in self.candidates(image, levels, threshold)
        ]
        return sorted((one for one in found if one.score >= min_score), key=lambda one: -one.score)

    def candidates(self, image: Pixels, levels: Pixels, threshold: float) -> list[Candidate]:
        working = working_image(image)
        levels = resized(levels, *working.shape[1::-1])
        if not (cores := confident_components(levels, threshold)):
            return []
        words, areas, found = self.codebook.read(working), self.areas(working), []
        for core in cores:
            box, evidence = self._search(words, Regions.merged(connected(np.where(core, areas, OUTSIDE))), MAX_SETS)
            if self.model.trim_weights.size:
                trimmed = Strips.around(core, levels, words).trimmed(self.model.trim_weights)
                box = tuple(trimmed / (levels.shape[::-1] * 2))
            confidence = float(CONFIDENCE_OF_LEVEL[levels[core]].mean())
            found.append(Candidate(box, (evidence, math.log(core.mean()), confidence)))
        return found

    def areas(self, working: Pixels) -> Labels:
        """The method's segmentation, before merging."""
        if self.method is BowMethod.REGIONS:
            return colour_areas(working, self.model.colour_names, *self.model.tiles.tolist())
        if self.method is BowMethod.SUPERPIXELS:
            return superpixels(working)
        height, width = working.shape[:2]
        return grid_cells(height, width, *((5, 4) if height > width else (4, 5)))

    def _search(self, words: WordMap, regions: Regions, max_sets: int | None = None) -> tuple[Box, float]:
        counts = words.counts(regions.labels, len(regions.boxes))
        chosen, evidence = best_connected_set(counts, regions.neighbours, self._weights, max_sets)
        x0, y0, x1, y1 = regions.boxes_of(regions.members(chosen)[None])[0] / (regions.labels.shape[::-1] * 2)
        return (x0, y0, x1, y1), evidence if math.isfinite(evidence) else 0.0


def confident_components(levels: Levels, threshold: float) -> list[BoolMask]:
    """The largest, first."""
    sure = levels >= first_level_reaching(max(threshold, _CORE))
    _, components, stats, _ = cv2.connectedComponentsWithStats(sure.view(np.uint8), connectivity=4)
    sizes = stats[:, cv2.CC_STAT_AREA]
    largest = 1 + np.argsort(-sizes[1:], kind="stable")[:MAX_COMPONENTS]
    return [components == number for number in largest if sizes[number] >= _MIN_COMPONENT_PX]


def _in_pixels(box: Box, shape: tuple[int, ...]) -> Box:
    x0, y0, x1, y1 = map(float, box)
    return x0 * shape[1], y0 * shape[0], x1 * shape[1], y1 * shape[0]


def _sigmoid(value: float) -> float:
    return 0.5 + 0.5 * math.tanh(value / 2)
