"""A mask model for imported filters, which come without one."""

import dataclasses
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.debp.model import MaskModel, groups_by_height
from people_bg_seg.detectors.parts.detector import PartDetector
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.imaging.arrays import Floats


def transfer_mask_model(source_parts: PartModel, source: MaskModel, parts: PartModel) -> MaskModel:
    """Keep the source's silhouettes and thresholds, and move its logistics onto the scale of the new scores.

    Equally unusual scores get equal probabilities, where "usual" is measured on a picture of clutter.
    """
    groups = groups_by_height(parts)
    before, after = _scores_on_clutter(source_parts)[0], _scores_on_clutter(parts)
    group_logistics = _rescore(source.group_logistics[0], source.groups[0] @ before, groups @ after)
    # Parts do not correspond between models, so each takes the mean of the source's.
    standard = _rescore(source.part_logistics[0], before[:-1], np.array([-1.0, 1.0])).mean(axis=0)
    part_logistics = _rescore(standard, np.array([-1.0, 1.0]), after[:, :-1])
    return dataclasses.replace(source, groups=groups, group_logistics=group_logistics, part_logistics=part_logistics)


def _rescore(logistics: Floats, before: NDArray[Any], after: NDArray[Any]) -> Floats:
    slopes = logistics[..., 0] * before.std(axis=-1) / np.maximum(after.std(axis=-1), 1e-6)
    intercepts = logistics[..., 1] + logistics[..., 0] * before.mean(axis=-1) - slopes * after.mean(axis=-1)
    return np.stack([slopes, intercepts], axis=-1).astype(np.float32)


def _scores_on_clutter(parts: PartModel) -> Floats:
    """(C, P + 1, windows), on overlapping shapes of all sizes: the "dead leaves" model of natural images."""
    random = np.random.RandomState(0)  # unlike a Generator, its stream never changes
    image = np.full((480, 640), 128, np.uint8)
    for _ in range(1500):
        size = 4 / random.uniform(0.02, 1) * np.exp(random.uniform(-1, 1, 2))
        corner = random.uniform(0, (640, 480)) - size / 2
        shade = int(random.randint(256))
        if random.rand() < 0.5:
            cv2.rectangle(image, corner.astype(int).tolist(), (corner + size).astype(int).tolist(), (shade,), -1)
        else:
            cv2.ellipse(image, (corner.tolist(), size.tolist(), random.uniform(0, 180)), (shade,), -1)
    noisy = (cv2.blur(image, (3, 3)) + random.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)
    detector = PartDetector(parts)
    scores = [detector.member_scores(level) for level in detector.levels(noisy, 120, 240)]
    return np.concatenate([members.reshape(*members.shape[:2], -1) for members in scores], axis=2)
