"""Slow, obvious versions of the part model's kernels, in floating point."""

import itertools
import math

import numpy as np
from scipy.ndimage import map_coordinates


def rescale(plane, factor, shape):
    ys, xs = ((np.arange(side) + 0.5) / factor - 0.5 for side in shape)
    return map_coordinates(plane.astype(float), np.meshgrid(ys, xs, indexing="ij"), order=1, mode="nearest")


def hog(planes, cell):
    """(rows, columns, 32). The outer ring is kept, with the energy repeated past the edge."""
    _, height, width = planes.shape
    rows, columns = int(height / cell + 0.5), int(width / cell + 0.5)
    image = planes.astype(float)
    directions = np.array([(math.cos(o * math.pi / 9), math.sin(o * math.pi / 9)) for o in range(9)])
    histogram = np.zeros((rows, columns, 18))
    for y, x in itertools.product(range(1, height - 1), range(1, width - 1)):
        gradients = np.column_stack([image[:, y, x + 1] - image[:, y, x - 1], image[:, y + 1, x] - image[:, y - 1, x]])
        gradient = gradients[(gradients**2).sum(axis=1).argmax()]
        dots = (directions @ gradient).round(9)
        best = np.abs(dots).argmax()
        cy, cx = (y + 0.5) / cell - 0.5, (x + 0.5) / cell - 0.5
        for j, i in itertools.product((math.floor(cy), math.floor(cy) + 1), (math.floor(cx), math.floor(cx) + 1)):
            if 0 <= j < rows and 0 <= i < columns:
                share = (1 - abs(cy - j)) * (1 - abs(cx - i))
                histogram[j, i, best + 9 * (dots[best] < 0)] += share * math.hypot(*gradient)

    unsigned = histogram[..., :9] + histogram[..., 9:]
    energy = np.pad((unsigned**2).sum(axis=2), 1, "edge")
    features = np.zeros((rows, columns, 32))
    for y, x in np.ndindex(rows, columns):
        for j, (down, right) in enumerate([(1, 1), (0, 1), (1, 0), (0, 0)]):
            norm = 1 / math.sqrt(energy[y + down : y + down + 2, x + right : x + right + 2].sum() + 1e-4)
            features[y, x, :18] += 0.5 * np.minimum(histogram[y, x] * norm, 0.2)
            features[y, x, 18:27] += 0.5 * np.minimum(unsigned[y, x] * norm, 0.2)
            features[y, x, 27 + j] = 0.2357 * np.minimum(histogram[y, x] * norm, 0.2).sum()
    return features


def correlate(features, weights):
    height, width, _ = weights.shape
    responses = np.zeros((len(features) - height + 1, features.shape[1] - width + 1))
    for y, x in np.ndindex(responses.shape):
        responses[y, x] = (features[y : y + height, x : x + width] * weights).sum()
    return responses


def best_placement(responses, anchor_y, anchor_x, deformation, reach=math.inf):
    ax, bx, ay, by = deformation
    ys, xs = np.indices(responses.shape)
    dy, dx = anchor_y - ys, anchor_x - xs
    scores = responses - ax * dx**2 - bx * dx - ay * dy**2 - by * dy
    return scores[np.maximum(abs(dx), abs(dy)) <= reach].max(initial=-np.inf)


def whole_scores(model, root_planes, part_planes, reach):
    """(C, rows, columns) for one level, from pixels."""
    pad_x, pad_y = model.padding

    def padded(planes, cell, times):
        features = hog(planes, cell)
        margins = (times * pad_y, times * pad_y + times - 1), (times * pad_x, times * pad_x + times - 1)
        features = np.pad(features, (*margins, (0, 0)))
        features[..., 31] = np.pad(
            np.zeros(np.subtract(features.shape[:2], np.sum(margins, 1))), margins, constant_values=1
        )
        return features @ model.basis.T if len(model.basis) else features

    roots, parts = padded(root_planes, model.root_cell_px, 1), padded(part_planes, 4, 2)
    totals = []
    for c, bias in enumerate(model.biases):
        total = correlate(roots, model.roots[c]) + bias
        for weights, (ax, ay), deformation in zip(model.parts[c], model.anchors[c], model.deformations[c], strict=True):
            responses = correlate(parts, weights)
            for y, x in np.ndindex(total.shape):
                total[y, x] += best_placement(responses, 2 * y + ay, 2 * x + ax, deformation, reach)
        totals.append(total)
    return np.array(totals)
