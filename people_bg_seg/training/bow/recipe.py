"""The recipe behind `train bow`: words, an SVM for each method, the trimming, then the detections' scores."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from people_bg_seg.detectors.bow.detector import BowDetector
from people_bg_seg.detectors.bow.model import METHODS, SCORE_CUES, BowModel, load_bow_model
from people_bg_seg.detectors.bow.picture import Codebook
from people_bg_seg.detectors.bow.regions import Regions
from people_bg_seg.errors import InputError
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.imaging.boxes import areas, intersections
from people_bg_seg.io.datasets import Sample, read_dataset
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import Settings
from people_bg_seg.training.bow.codebook import fit_codebook
from people_bg_seg.training.bow.colour_names import fit_colour_names
from people_bg_seg.training.bow.overlap_svm import fit_overlap_svm
from people_bg_seg.training.bow.paper_svm import fit_paper_svm
from people_bg_seg.training.bow.photos import Photo
from people_bg_seg.training.bow.trimming import fit_trim_weights
from people_bg_seg.training.held_out import split_held_out

_MIN_PHOTOS = 10
_TILES = 2, 3


@dataclass(frozen=True)
class BowRecipe:
    dataset: Path
    calibration: Path | None
    init: Path | None  # a model whose words and SVMs are kept
    paper: bool  # the paper's own recipe, without our departures
    threads: int
    seed: int


def train_bow(recipe: BowRecipe, report: Callable[[str], None]) -> BowModel:
    start = load_bow_model(recipe.init) if recipe.init else None
    samples, held_out = split_held_out(read_dataset(recipe.dataset), recipe.calibration)
    labelled = [(sample, photo) for sample in samples if len((photo := Photo.of(sample)).boxes)]
    if len(labelled) < _MIN_PHOTOS:
        raise InputError(f"{recipe.dataset}: training needs {_MIN_PHOTOS} images with people; found {len(labelled)}")
    cv2.setNumThreads(1)
    segmenter = Segmenter(Settings(bow=False, threads=recipe.threads))
    with threadpool_limits(recipe.threads):
        model = start or _fit_search([photo for _, photo in labelled], recipe, report)
        if not recipe.paper:
            masked = ((photo, segmenter.process(sample.image())) for sample, photo in labelled)
            model = dataclasses.replace(model, trim_weights=fit_trim_weights(BowDetector(model=model), masked))
            report(f"trimming fitted on the masks of {len(labelled)} images")
        logistics = _fit_logistics(model, held_out, segmenter)
    report(f"scores fitted on {len(held_out)} images")
    return dataclasses.replace(model, logistics=logistics)


def _fit_search(photos: list[Photo], recipe: BowRecipe, report: Callable[[str], None]) -> BowModel:
    """The words and the SVMs, which are all that `best` uses."""
    random = np.random.default_rng(recipe.seed)
    visual_words, colour_words = fit_codebook([photo.image for photo in photos], random)
    if recipe.paper:
        colour_words = np.zeros(0, np.uint8)
    codebook = Codebook(visual_words, colour_words)
    words = [codebook.read(photo.image) for photo in photos]
    report(f"{words[0].codebook_size} words, from {len(photos)} images")
    model = BowModel(
        visual_words,
        colour_words,
        fit_colour_names(),
        np.array((1, 1) if recipe.paper else _TILES, np.uint8),
        np.zeros((len(METHODS), words[0].codebook_size), np.float32),
        np.zeros((len(METHODS), SCORE_CUES + 1), np.float32),
    )
    if recipe.paper:
        model.weights[0] = fit_paper_svm(photos, words, random, cut_out=False)
        model.weights[1:] = fit_paper_svm(photos, words, random, cut_out=True)
    else:
        for row, method in enumerate(METHODS):
            detector = BowDetector(method, model)
            regions = [Regions.merged(detector.areas(photo.image)) for photo in photos]
            model.weights[row] = fit_overlap_svm(photos, words, regions, random)
    report("SVMs fitted")
    return model


def _fit_logistics(model: BowModel, samples: list[Sample], segmenter: Segmenter) -> Floats:
    """A candidate is right when it and a labelled box share over half of the smaller one."""
    detectors = [BowDetector(method, model) for method in METHODS]
    # One example of each class, so that a small data set need not show both.
    examples = [[((0.0, -7.0, 0.4), False), ((0.0, -1.0, 1.0), True)] for _ in METHODS]
    for sample in samples:
        image = sample.image()
        result, people = segmenter.process(image), np.reshape(sample.boxes(), (-1, 4)) / (image.shape[1::-1] * 2)
        for detector, rows in zip(detectors, examples, strict=True):
            for candidate in [] if result.blind else detector.candidates(image, result.levels, result.threshold):
                box = np.array(candidate.box)
                right = (intersections(people, box) > 0.5 * np.minimum(areas(people), areas(box))).any()
                rows.append((candidate.cues, bool(right)))
    fits = [LogisticRegression(C=30, max_iter=1000).fit(*zip(*rows, strict=True)) for rows in examples]
    return np.array([[*fit.coef_[0], *fit.intercept_] for fit in fits], np.float32)
