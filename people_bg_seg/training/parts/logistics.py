"""Logistics that turn filter scores into probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from people_bg_seg.detectors.parts.detector import PartDetector
from people_bg_seg.detectors.parts.search import SearchRange
from people_bg_seg.detectors.parts.windows import detect
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.imaging.boxes import overlaps
from people_bg_seg.training.parts.examples import NegativeImage, best_window, clear_of_people
from people_bg_seg.training.parts.pedestrians import Pedestrian

_WINDOWS_PER_LEVEL = 10
_LOWEST_DETECTION = -1.1


def fit_logistic(positives: NDArray[Any], negatives: NDArray[Any]) -> Floats:
    """(slope, intercept). The slight penalty keeps them finite when the classes do not overlap."""
    scores = np.concatenate([positives, negatives]).astype(np.float64)
    inputs = np.column_stack([scores - scores.mean(), np.ones(len(scores))])
    labels = np.arange(len(scores)) < len(positives)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = np.einsum("ij,j->i", inputs, weights)
        value = (np.logaddexp(0, logits) - labels * logits).sum() + 0.01 * (weights**2).sum()
        return value, np.einsum("ij,i->j", inputs, expit(logits) - labels) + 0.02 * weights

    slope, intercept = minimize(loss, np.ones(2), jac=True, method="L-BFGS-B", bounds=[(0.01, None), (None, None)]).x
    return np.array([slope, intercept - slope * scores.mean()], np.float32)


def sample_member_scores(
    detector: PartDetector,
    pedestrians: list[Pedestrian],
    negative_images: list[NegativeImage],
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """(windows, C, P + 1) scores on people, and on random windows without any.

    Every component is scored at every window, so mirrored ones see the same data.
    """
    positives, negatives = [], []
    for pedestrian in pedestrians:
        if found := best_window(detector, pedestrian):
            level, (_, ys, xs) = found
            positives.append(detector.member_scores(level)[..., ys, xs])
    for negative_image in negative_images:
        search = SearchRange.plan(negative_image.image.shape)
        for level in detector.levels(negative_image.image, search.min_person, search.max_person):
            members = detector.member_scores(level)
            windows = tuple(random.integers(members.shape[axis], size=_WINDOWS_PER_LEVEL) for axis in (0, 2, 3))
            clear = clear_of_people(detector.model, level, windows, negative_image)
            negatives.append(members[..., windows[1][clear], windows[2][clear]])
    return np.concatenate(positives, axis=2).transpose(2, 0, 1), np.concatenate(negatives, axis=2).transpose(2, 0, 1)


def fit_member_logistics(members: NDArray[np.bool_], positives: Floats, negatives: Floats) -> Floats:
    """(C, V, 2), for groups whose `members` are (C, V, P + 1)."""
    on_people, elsewhere = (np.einsum("ncm,cvm->cvn", scores, members) for scores in (positives, negatives))
    return np.array([list(map(fit_logistic, *pair)) for pair in zip(on_people, elsewhere, strict=True)])


def fit_detection_logistic(detector: PartDetector, negative_images: list[NegativeImage]) -> Floats:
    """From the whole model's score to the chance that a box matches a labelled person."""
    right, wrong = [], []
    for negative_image in negative_images:
        search = SearchRange.plan(negative_image.image.shape)
        levels = detector.levels(negative_image.image, search.min_person, search.max_person)
        totals = [(level.cell_px, detector.totals(level)) for level in levels]
        for box, score in zip(*detect(detector.model, totals, _LOWEST_DETECTION), strict=True):
            overlap = overlaps(negative_image.boxes, box).max(initial=0)
            if overlap >= 0.5:
                right.append(score)
            elif overlap < 0.1:  # a box in between is on a person, if badly placed
                wrong.append(score)
    return fit_logistic(np.array([1.0, *right]), np.array([_LOWEST_DETECTION, *wrong]))
