"""The recipe behind `train parts`: filters, then the mask model, then the thresholds."""

import dataclasses
import itertools
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from people_bg_seg.detectors.debp.model import (
    GROUPS,
    THRESHOLD_EXTENSIONS,
    THRESHOLD_METHODS,
    THRESHOLD_SHAPE,
    MaskModel,
    groups_by_height,
    single_parts,
)
from people_bg_seg.detectors.debp.model_file import load_model
from people_bg_seg.detectors.parts.detector import PartDetector
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.errors import InputError
from people_bg_seg.evaluation.metrics import Curve
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.imaging.image_files import IMAGE_SUFFIXES, read_image
from people_bg_seg.io.datasets import Sample, read_dataset
from people_bg_seg.io.folders import files_below
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import Settings
from people_bg_seg.training.held_out import split_held_out
from people_bg_seg.training.parts.examples import NegativeImage
from people_bg_seg.training.parts.latent_svm import ROOT_ROUNDS, train_part_model
from people_bg_seg.training.parts.logistics import fit_detection_logistic, fit_member_logistics, sample_member_scores
from people_bg_seg.training.parts.pedestrians import (
    Pedestrian,
    pedestrian_classes,
    pedestrian_from_crop,
    pedestrians_in,
)
from people_bg_seg.training.parts.silhouettes import TuningImage, mean_silhouette, tune_groups

LEAK = 0.01
MIN_PEDESTRIANS = 10
_MAX_PEOPLE_TO_AVOID = 9  # data sets stop labelling in crowds
_MAX_TRIALS = 700


@dataclass(frozen=True)
class PartsRecipe:
    dataset: Path
    calibration: Path | None  # or else every fifth image of the data set, held out from training
    crops: Path | None
    init: Path | None
    rounds: int
    tuning_steps: int
    threads: int
    seed: int

    @property
    def steps(self) -> int:
        """How many lines `train_parts` reports."""
        return 3 + (0 if self.init else ROOT_ROUNDS + self.rounds)


@dataclass
class TrainingSet:
    pedestrians: list[Pedestrian] = field(default_factory=list)
    negative_images: list[NegativeImage] = field(default_factory=list)
    with_pedestrians: list[Sample] = field(default_factory=list)


def train_parts(recipe: PartsRecipe, report: Callable[[str], None]) -> tuple[PartModel, MaskModel]:
    samples, held_out = split_held_out(read_dataset(recipe.dataset), recipe.calibration)
    held_out = [sample for sample in held_out if pedestrian_classes(sample.load())[0].any()]
    if not held_out:
        raise InputError(f"{recipe.calibration or recipe.dataset}: no upright person is left to set thresholds on")
    initial = load_model(recipe.init)[0] if recipe.init else None
    gathered = gather(samples, recipe)
    report(f"{len(gathered.pedestrians)} pedestrians; {len(gathered.negative_images)} images to take negatives from")

    random = np.random.default_rng(recipe.seed)
    cv2.setNumThreads(1)
    with threadpool_limits(1), ThreadPoolExecutor(recipe.threads) as pool:
        parts = initial or train_part_model(
            gathered.pedestrians, gathered.negative_images, recipe.rounds, pool, random, report
        )
        mask, auc = fit_mask_model(parts, gathered, recipe.tuning_steps, pool, random)
    report(f"DEBP-P's AUC at penalty 10 on the training pedestrians: {auc:.3f}")
    thresholds = _thresholds(parts, mask, held_out, recipe.threads)
    report(f"thresholds set at {LEAK:.0%} leak on {len(held_out)} images")
    return parts, dataclasses.replace(mask, thresholds=thresholds)


def gather(samples: list[Sample], recipe: PartsRecipe) -> TrainingSet:
    gathered = TrainingSet()
    for sample in samples:
        scene = sample.load()
        gathered.pedestrians += pedestrians_in(scene)
        if len(scene.people) <= _MAX_PEOPLE_TO_AVOID:
            gathered.negative_images.append(
                NegativeImage(scene.image, np.array([p.box for p in scene.people]).reshape(-1, 4))
            )
            if all(mask.any() for mask in pedestrian_classes(scene)):
                gathered.with_pedestrians.append(sample)
    if len(gathered.pedestrians) < MIN_PEDESTRIANS or not gathered.with_pedestrians:
        raise InputError(
            f"{recipe.dataset}: training needs {MIN_PEDESTRIANS} whole, upright people, some a quarter of their "
            f"image tall, in images of at most {_MAX_PEOPLE_TO_AVOID} people; found {len(gathered.pedestrians)}"
        )
    if recipe.crops:
        if not (paths := files_below(recipe.crops, IMAGE_SUFFIXES)):
            raise InputError(f"{recipe.crops}: not a folder of images")
        gathered.pedestrians += [pedestrian_from_crop(read_image(path)) for path in paths]
    return gathered


def fit_mask_model(
    parts: PartModel, gathered: TrainingSet, steps: int, pool: Executor, random: np.random.Generator
) -> tuple[MaskModel, float]:
    detector, groups = PartDetector(parts), groups_by_height(parts)
    scores = sample_member_scores(detector, gathered.pedestrians, gathered.negative_images, random)
    silhouette = mean_silhouette(detector, gathered.pedestrians)
    start = MaskModel(
        groups=groups,
        whole_logistic=fit_detection_logistic(detector, gathered.negative_images),
        part_logistics=fit_member_logistics(single_parts(parts), *scores),
        group_logistics=fit_member_logistics(groups, *scores),
        silhouette=silhouette,
        group_silhouettes=np.array([silhouette] * len(GROUPS)),
        thresholds=np.zeros(THRESHOLD_SHAPE, np.float32),
    )
    chosen = random.permutation(len(gathered.with_pedestrians))[:_MAX_TRIALS]
    trials = [TuningImage.of(detector, gathered.with_pedestrians[i].load(), random) for i in chosen]
    return tune_groups(parts, start, trials, steps, pool)


def _thresholds(parts: PartModel, mask: MaskModel, samples: list[Sample], threads: int) -> Floats:
    variants = itertools.product(THRESHOLD_METHODS, THRESHOLD_EXTENSIONS)
    settings = [Settings(method=m, extension=e, threshold=1, bow=False, threads=threads) for m, e in variants]
    segmenters = [Segmenter(variant, (parts, mask)) for variant in settings]
    curves = [Curve() for _ in segmenters]
    for sample in samples:
        scene = sample.load()
        person, background = pedestrian_classes(scene)
        for segmenter, curve in zip(segmenters, curves, strict=True):
            confidence = segmenter.process(scene.image).confidence
            curve.add(confidence[person], confidence[background])
    return np.array([curve.threshold_at(LEAK) for curve in curves], np.float32).reshape(THRESHOLD_SHAPE)
