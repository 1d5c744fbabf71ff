"""The paper's classifier: a person's words against those of random crops beside them."""

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.svm import LinearSVC

from people_bg_seg.detectors.bow.picture import WordMap, hellinger
from people_bg_seg.detectors.bow.regions import OUTSIDE
from people_bg_seg.imaging.arrays import Boxes, Floats, Pixels
from people_bg_seg.imaging.boxes import intersections
from people_bg_seg.training.bow.photos import FOLDS, Photo

_COSTS = [0.01, 0.03, 0.1, 0.3, 1]
_NEGATIVES, _TRIES = 5, 40


def fit_paper_svm(photos: list[Photo], words: list[WordMap], random: np.random.Generator, *, cut_out: bool) -> Floats:
    """Positives are whole boxes (method B), or with `cut_out` their GrabCut foreground (method C)."""
    rows, labels, groups = [], [], []
    for number, (photo, read) in enumerate(zip(photos, words, strict=True)):
        people = [_foreground(photo.image, box) if cut_out else _filled(photo.image, box) for box in photo.boxes]
        crops = [_filled(photo.image, box) for box in _crops_beside(photo, random)]
        rows += [read.counts(np.where(mask, 0, OUTSIDE), 1)[0] for mask in people + crops]
        labels += [1] * len(people) + [0] * len(crops)
        groups += [number] * (len(people) + len(crops))
    search = GridSearchCV(LinearSVC(random_state=0), {"C": _COSTS}, scoring="average_precision", cv=GroupKFold(FOLDS))
    return search.fit(hellinger(np.array(rows)), labels, groups=groups).best_estimator_.coef_[0].astype(np.float32)


def _filled(image: Pixels, box: Boxes) -> NDArray[np.bool_]:
    mask = np.zeros(image.shape[:2], bool)
    x0, y0, x1, y1 = np.rint(box).astype(int)
    mask[y0:y1, x0:x1] = True
    return mask


def _foreground(image: Pixels, box: Boxes) -> NDArray[np.bool_]:
    """At half the size, which is as fine as the descriptors' grid can use. The box, if GrabCut keeps nothing."""
    half = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    inside = _filled(half, box / 2)
    if min(inside.sum(), (~inside).sum()) < 20:  # too few pixels to fit a colour model to
        return _filled(image, box)
    cv2.setRNGSeed(0)
    states = np.where(inside, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    cv2.grabCut(half, states, None, None, None, 5, cv2.GC_INIT_WITH_MASK)
    kept = (states == cv2.GC_PR_FGD).repeat(2, axis=0).repeat(2, axis=1)
    return kept if kept.any() else _filled(image, box)


def _crops_beside(photo: Photo, random: np.random.Generator) -> list[Boxes]:
    size = np.array(photo.image.shape[1::-1])
    sides = random.uniform(0.1, 0.5, (_TRIES, 2)) * size
    corners = random.random((_TRIES, 2)) * (size - sides)
    crops = np.hstack([corners, corners + sides])
    return [crop for crop in crops if not intersections(photo.boxes, crop).any()][:_NEGATIVES]
