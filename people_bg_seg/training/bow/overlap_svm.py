"""Our classifier: a least-squares SVM that ranks an image's sets of regions by how well their box fits a person."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import RidgeCV

from people_bg_seg.detectors.bow.picture import WordMap, hellinger
from people_bg_seg.detectors.bow.regions import Regions
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.imaging.boxes import areas, intersections, overlaps
from people_bg_seg.training.bow.photos import FOLDS, Photo

_ANY_SETS, _PERSON_SETS = 10, 20
_PULL = 8  # how strongly a set grows towards the person's box
_PENALTIES = 10, 40, 160


def fit_overlap_svm(
    photos: list[Photo], words: list[WordMap], regions: list[Regions], random: np.random.Generator
) -> Floats:
    rows, targets = [], []
    for photo, read, cut in zip(photos, words, regions, strict=True):
        boxes = cut.boxes.astype(np.float64)
        inside = intersections(boxes, random.choice(photo.boxes)) / areas(boxes)
        sets = _grown(cut, np.outer([0] * _ANY_SETS + [_PULL] * _PERSON_SETS, inside), random)
        histograms = hellinger(sets.astype(np.float32) @ read.counts(cut.labels, len(boxes)))
        fits = np.max([overlaps(cut.boxes_of(sets), box) for box in photo.boxes], axis=0)
        # Only differences within an image decide a search.
        rows.append(histograms - histograms.mean(axis=0))
        targets.append(fits - fits.mean())
    # Unshuffled folds keep an image's rows together.
    svm = RidgeCV(_PENALTIES, fit_intercept=False, cv=FOLDS)
    return svm.fit(np.concatenate(rows), np.concatenate(targets).astype(np.float32)).coef_.astype(np.float32)


def _grown(regions: Regions, appeal: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.bool_]:
    """For each row of `appeal`, a connected set of a random size, which prefers appealing regions."""
    count, size = appeal.shape
    touching = np.array([regions.members(bits) for bits in regions.neighbours])
    priority, wanted = appeal + random.gumbel(size=appeal.shape), random.integers(1, size + 1, count)
    sets, frontier = np.zeros(appeal.shape, bool), np.ones(appeal.shape, bool)
    for step in range(size):
        growing = np.flatnonzero((step < wanted) & frontier.any(axis=1))
        sets[growing, np.where(frontier, priority, -np.inf).argmax(axis=1)[growing]] = True
        frontier = sets @ touching & ~sets
    return sets
