"""Visual words and colour words, by k-means."""

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import MiniBatchKMeans

from people_bg_seg.detectors.bow.colours import TABLE_SHAPE
from people_bg_seg.detectors.bow.descriptors import LENGTH
from people_bg_seg.detectors.bow.picture import colours_of, descriptors_of
from people_bg_seg.errors import InputError
from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.training.bow.colour_names import lab, table_colours

VISUAL_WORDS, COLOUR_WORDS = 1000, 120
_SAMPLES = 200_000


def fit_codebook(images: list[Pixels], random: np.random.Generator) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The visual words, and a table from colours to colour words."""
    descriptors, colours = [], []
    for image in images:
        found = descriptors_of(image).reshape(-1, LENGTH)
        descriptors.append(random.permutation(found[found.any(axis=1)])[: _SAMPLES // len(images) + 1].copy())
        colours.append(random.choice(colours_of(image).reshape(-1, 3), _SAMPLES // 4 // len(images) + 1))
    if sum(map(len, descriptors)) < VISUAL_WORDS:
        raise InputError(f"the images have too little detail for {VISUAL_WORDS} visual words")
    visual = _clusters(np.concatenate(descriptors).astype(np.float32), VISUAL_WORDS, random)
    # Lightness counts for less, since it changes with the light.
    scale = np.array([0.4, 1, 1], np.float32)
    table = _clusters(lab(np.concatenate(colours)) * scale, COLOUR_WORDS, random).predict(table_colours() * scale)
    return np.rint(visual.cluster_centers_).astype(np.uint8), table.astype(np.uint8).reshape(TABLE_SHAPE)


def _clusters(points: NDArray[np.float32], count: int, random: np.random.Generator) -> MiniBatchKMeans:
    seed = int(random.integers(2**31))
    return MiniBatchKMeans(count, init="random", n_init=1, batch_size=4096, max_iter=8, random_state=seed).fit(points)
