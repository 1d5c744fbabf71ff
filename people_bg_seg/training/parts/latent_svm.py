"""Latent SVM training: choose each pedestrian's window, mine hard negatives, refit, and repeat."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.parts.detector import PartDetector
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.errors import InputError
from people_bg_seg.training.parts.examples import Examples, NegativeImage, hard_negatives, positive
from people_bg_seg.training.parts.layout import WINDOW, Layout
from people_bg_seg.training.parts.pedestrians import Pedestrian
from people_bg_seg.training.parts.svm import fit_svm, svm_scores

ROOT_ROUNDS = 4
NEGATIVE_COST = 0.003
POSITIVE_COST = 0.006
COPIES = 4  # of each pedestrian: itself, and varied ones
_MAX_NEW_NEGATIVES = 30_000
_MINE_ABOVE, _KEEP_ABOVE = -1.02, -1.1


def train_part_model(
    pedestrians: list[Pedestrian],
    negative_images: list[NegativeImage],
    rounds: int,
    pool: Executor,
    random: np.random.Generator,
    report: Callable[[str], None],
) -> PartModel:
    """Train the root alone for ROOT_ROUNDS, then the root and the parts for `rounds`."""
    aspect = float(np.median([p.aspect for p in pedestrians if p.aspect]))
    layout = Layout.fit([p.image for p in pedestrians[:: max(1, len(pedestrians) // 500)]], min(aspect, 0.5))
    pedestrians = pedestrians + [p.varied(random) for p in pedestrians for _ in range(COPIES - 1)]
    units, lower_bounds = layout.units(), layout.lower_bounds()
    weights = np.zeros(len(units))
    negatives = np.zeros((0, len(units)), np.int8)

    for turn in range(ROOT_ROUNDS + rounds):
        if turn == ROOT_ROUNDS:
            weights, negatives = layout.seed_parts(weights), negatives[:0]
        detector = PartDetector(layout.model(weights))
        positives = np.concatenate(
            [found for some in pool.map(partial(positive, detector, layout), pedestrians) for found in some]
        )
        if turn == 0:
            _face_one_way(layout, positives)
        # With no negatives in hand, take the best windows even outside the margin.
        floor = _MINE_ABOVE if len(negatives) else -np.inf
        mined, images = _mine(partial(hard_negatives, detector, layout, floor), negative_images, pool, random)
        negatives = np.concatenate([negatives, *mined])
        if not len(negatives):
            raise InputError("the data set has no room between its people to take negative windows from")

        # Until the parts join, only the root's cells and the bias count.
        used = slice(None) if turn >= ROOT_ROUNDS else np.r_[: layout.root_size, len(units) - 1]
        classes = [
            (np.ascontiguousarray(positives[:, used]), POSITIVE_COST / COPIES),
            (np.ascontiguousarray(negatives[:, used]), -NEGATIVE_COST),
        ]
        weights[used] = fit_svm(classes, units[used], lower_bounds[used], weights[used])
        negatives = negatives[svm_scores(negatives, units, weights) > _KEEP_ABOVE]
        report(
            f"{len(positives)} positives; {sum(map(len, mined))} negatives from {images} images, {len(negatives)} kept"
        )
    return layout.model(weights)


def _mine(
    search: Callable[[NegativeImage, int], list[Examples]],
    negative_images: list[NegativeImage],
    pool: Executor,
    random: np.random.Generator,
) -> tuple[list[Examples], int]:
    """Hard negatives from shuffled images, until there are enough, and how many images that took."""
    mined: list[Examples] = []
    images = 0
    order: NDArray[np.int64] = random.permutation(len(negative_images))
    for batch in np.array_split(order, max(1, len(order) // 50)):
        seeds = random.integers(2**32, size=len(batch))
        for found in pool.map(search, [negative_images[i] for i in batch], seeds):
            mined += found
        images += len(batch)
        if sum(map(len, mined)) >= _MAX_NEW_NEGATIVES:
            break
    return mined, images


def _face_one_way(layout: Layout, positives: Examples) -> None:
    """Break the symmetry: flip the roots that lie on the far side of the main left-right difference."""
    roots = positives[:, : layout.root_size].reshape(len(positives), *WINDOW, -1)
    flipped = layout.mirror(roots)
    differences = ((roots.astype(np.float32) - flipped) * layout.basis_steps).reshape(len(roots), -1)
    wrong_way = differences @ np.linalg.eigh(differences.T @ differences)[1][:, -1] < 0
    positives[wrong_way, : layout.root_size] = flipped[wrong_way].reshape(-1, layout.root_size)
