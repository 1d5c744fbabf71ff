"""The classifier that tells whether a strip at the side of a piece of the mask lies outside the person's box."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from people_bg_seg.detectors.bow.descriptors import STEP_PX
from people_bg_seg.detectors.bow.detector import BowDetector, confident_components
from people_bg_seg.detectors.bow.trimming import INWARDS, STRIP_CUES, Strips
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.imaging.boxes import overlaps
from people_bg_seg.imaging.resizing import resized
from people_bg_seg.results import Result
from people_bg_seg.training.bow.photos import Photo

_SAME_PERSON_OVERLAP = 0.3
_WORD_SCALE = 0.5  # the many words are penalised more than the few cues
_SIDE_WEIGHT = 9  # shared by a side's strips, so that a large person counts no more than a small one


def fit_trim_weights(detector: BowDetector, masked: Iterable[tuple[Photo, Result]]) -> Floats:
    """Empty if the masks show no strips of both kinds."""
    rows, outside, shares = [], [], []
    for photo, result in masked:
        levels, words = resized(result.levels, *photo.image.shape[1::-1]), detector.codebook.read(photo.image)
        for core in [] if result.blind else confident_components(levels, result.threshold):
            strips = Strips.around(core, levels, words)
            fits = overlaps(photo.boxes, strips.box)
            if fits.max() > _SAME_PERSON_OVERLAP:
                spare_px = INWARDS * (photo.boxes[fits.argmax()] - strips.box)
                for features, spare in zip(strips.features, spare_px, strict=True):
                    rows.append(sparse.csr_matrix(features))
                    outside += list(STEP_PX * (np.arange(len(features)) + 0.5) < spare)
                    shares += [_SIDE_WEIGHT / max(len(features), 1)] * len(features)
    if len(set(outside)) < 2:
        return np.zeros(0, np.float32)
    scales = np.repeat(np.array([_WORD_SCALE, 1], np.float32), [rows[0].shape[1] - STRIP_CUES, STRIP_CUES])
    classifier = LogisticRegression(fit_intercept=False, max_iter=1000, tol=3e-4)
    classifier.fit(sparse.vstack(rows) @ sparse.diags(scales), outside, shares)
    return (classifier.coef_[0] * scales).astype(np.float32)
