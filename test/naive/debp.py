"""Slow, obvious versions of the mask's kernels."""

import cv2
import numpy as np
from scipy.special import expit

from people_bg_seg.detectors.debp.extension import FAINTEST_STAMP
from people_bg_seg.detectors.debp.variants import STAMP_MARGIN


def probabilities(member_scores, groups):
    """(C, V, rows, columns)."""
    sums = np.einsum("cvm,cmyx->cvyx", groups.members, member_scores)
    own = expit(sums * groups.logistics[..., 0, None, None] + groups.logistics[..., 1, None, None])
    if not groups.dependent:
        return own
    others = [np.delete(own, group, axis=1).mean(axis=1) for group in range(own.shape[1])]
    return np.maximum(own, np.stack(others, axis=1))


def paint(member_scores, groups, padding, rows, columns):
    """Confidences on part cells."""
    spare = 100
    canvas = np.zeros((2 * (rows + spare), 2 * (columns + spare)))
    votes = probabilities(member_scores, groups)
    stamps = np.where(groups.stamps >= FAINTEST_STAMP, groups.stamps, 0)
    for c, v, y, x in np.ndindex(votes.shape):
        top, left = spare + 2 * (y - padding[1]) - STAMP_MARGIN, spare + 2 * (x - padding[0]) - STAMP_MARGIN
        patch = canvas[top : top + stamps.shape[2], left : left + stamps.shape[3]]
        np.maximum(patch, votes[c, v, y, x] * stamps[c, v], out=patch)
    return canvas[spare : spare + 2 * rows, spare : spare + 2 * columns]


def without_small_regions(mask, min_area):
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=8)
    return mask & (stats[labels, cv2.CC_STAT_AREA] >= min_area)


def open_by_area(levels, min_area):
    opened = np.full_like(levels, levels.min())
    for level in np.unique(levels):
        opened[without_small_regions(levels >= level, min_area)] = level
    return opened
