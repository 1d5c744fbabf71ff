"""Slow, obvious versions of the bag-of-words kernels."""

import itertools

import numpy as np
from scipy import ndimage


def mode_filtered(names, size):
    filtered, reach = names.copy(), size // 2
    for y, x in np.ndindex(names.shape):
        counts = np.bincount(names[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1].ravel())
        filtered[y, x] = names[y, x] if counts[names[y, x]] == counts.max() else counts.argmax()
    return filtered


def touching(labels, label):
    return set(labels[ndimage.binary_dilation(labels == label)].tolist()) - {label, -1}


def merged(labels, most):
    labels = labels.copy()

    def size(label):
        return (labels == label).sum(), label

    while len(left := set(labels.ravel().tolist()) - {-1}) > most:
        smallest = min(left, key=size)
        labels[labels == smallest] = min(touching(labels, smallest), key=size, default=-1)
    return np.where(labels < 0, -1, np.searchsorted(sorted(left), labels))


def best_connected_set(counts, neighbours, weights):
    def is_connected(chosen):
        reached = {chosen[0]}
        for _ in chosen:
            reached |= {b for a in reached for b in chosen if neighbours[a] >> b & 1}
        return len(reached) == len(chosen)

    scores = {}
    for size in range(1, len(counts) + 1):
        for chosen in filter(is_connected, itertools.combinations(range(len(counts)), size)):
            if (histogram := counts[list(chosen)].sum(axis=0, dtype=float)).any():
                scores[sum(1 << region for region in chosen)] = weights @ np.sqrt(histogram / histogram.sum())
    return scores


def root_sift(across, down, x, y, bin_px):
    """From gradients, for the descriptor centred on pixel (x, y)."""
    ys, xs = np.indices(across.shape)
    turn, histogram = np.arctan2(-down, across) * 4 / np.pi, np.zeros((4, 4, 8))
    for i, j, direction in np.ndindex(histogram.shape):
        offsets = (ys - y) / bin_px - i + 1.5, (xs - x) / bin_px - j + 1.5, (turn - direction + 4) % 8 - 4
        shares = np.prod([np.maximum(1 - np.abs(offset), 0) for offset in offsets], axis=0)
        window = np.exp(-((i - 1.5) ** 2 + (j - 1.5) ** 2) / 8.5)
        histogram[i, j, direction] = window * (shares * np.hypot(across, down)).sum()
    clipped = np.minimum(histogram.ravel(), 0.2 * np.linalg.norm(histogram))
    return np.sqrt(clipped / clipped.sum())
