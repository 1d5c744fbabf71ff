"""Fit the constants that a network's file carries, on images that it was not trained on."""

from collections.abc import Iterator

import numpy as np

from people_bg_seg.detectors.debp.detector import DebpDetector
from people_bg_seg.detectors.debp.model_file import load_model
from people_bg_seg.detectors.fusion import second_opinion
from people_bg_seg.detectors.net.constants import NetworkConstants
from people_bg_seg.detectors.net.model_file import VERSION, NetworkModel
from people_bg_seg.detectors.net.network import Network, NetworkMaps
from people_bg_seg.detectors.parts.search import SearchRange
from people_bg_seg.evaluation.bootstrap import level_counts, resampled_sums, shares_below
from people_bg_seg.imaging.arrays import Doubles
from people_bg_seg.imaging.boxes import overlaps
from people_bg_seg.io.datasets import Sample, Scene
from people_bg_seg.settings import Extension, Method, Provider

START = NetworkConstants(input_px=384, coarse_pass_px=96, coarse_pass_penalty=3.0, veto_level=238)
MIN_MASK_IMAGES = 30  # with people in them; on fewer, the mask's constants would follow a single image
_PENALTIES = 2.5, 3.0, 3.5, 4.0, 4.5
_LEAK_BUDGET, _PERCENTILE = 0.01, 95
_COARSE_PASS_MIN_GAIN = 0.003  # of background kept, to be worth its time
_VETO_MAX_COST = 0.0075  # of the background that the network keeps
_VETO_LEVELS = 232, 238  # above these, DEBP-P alone would mask under 80% of a pedestrian
_WEAKEST_BOX, _RIGHT_OVERLAP = 0.05, 0.5
_PRIOR_WEIGHT, _FIT_STEPS = 5.0, 200

Run = list[tuple[Sample, NetworkMaps]]


def fit_constants(onnx: bytes, held_out: list[Sample]) -> NetworkConstants:
    network = Network(NetworkModel(onnx, VERSION, START), START.input_px, [Provider.CPU], 1)
    run = [(sample, network.maps(sample.image())) for sample in held_out]
    constants = START
    if sum(bool(sample.boxes()) for sample in held_out) >= MIN_MASK_IMAGES:
        constants, level = _fit_coarse_pass(run)
        constants = constants.model_copy(update={"veto_level": _fit_veto(run, constants, level)})
    return _fit_box_logistic(run, constants)


def _scenes(run: Run) -> Iterator[tuple[Scene, NetworkMaps]]:
    return ((sample.load(), maps) for sample, maps in run)


def _fit_coarse_pass(run: Run) -> tuple[NetworkConstants, int]:
    """The penalty that keeps the most background once calibrated, or no coarse pass; and that threshold's level."""
    choices = [START.model_copy(update={"coarse_pass_penalty": penalty}) for penalty in _PENALTIES]
    choices.append(START.model_copy(update={"coarse_pass_px": 0}))
    rows = []
    for scene, maps in _scenes(run):
        classes = scene.classes()
        outputs = (maps.output(choice) for choice in choices)
        rows.append([[level_counts(output.levels, where) for where in classes] for output in outputs])
    people, background = np.moveaxis(np.array(rows), 2, 0)
    leaks = np.percentile(shares_below(resampled_sums(people)), _PERCENTILE, axis=0)
    curves = zip(leaks, shares_below(background.sum(axis=0)), strict=True)
    kept = np.array([np.interp(_LEAK_BUDGET, *curve) for curve in curves])
    kept[-1] += _COARSE_PASS_MIN_GAIN
    best = int(kept.argmax())
    return choices[best], int(np.searchsorted(leaks[best], _LEAK_BUDGET)) - 1


def _fit_veto(run: Run, constants: NetworkConstants, threshold_level: int) -> int:
    """The lowest level of DEBP-P that takes no more than a set share of the background that the network keeps."""
    debp, kept = DebpDetector(Method.DEBP_P, Extension.SILHOUETTE, *load_model(None), sparse=True), np.zeros(256)
    for scene, maps in _scenes(run):
        if parts := debp.run(scene.image, SearchRange.plan(scene.image.shape)):
            levels = maps.output(constants).levels
            kept += level_counts(second_opinion(levels, parts), scene.classes()[1] & (levels < threshold_level))
    return int(np.clip(np.argmax(1 - shares_below(kept) <= _VETO_MAX_COST), *_VETO_LEVELS))


def _fit_box_logistic(run: Run, constants: NetworkConstants) -> NetworkConstants:
    """So that a score is the chance that its box is the first to overlap some person by half."""
    scores, right = [], []
    for sample, maps in run:
        people = np.reshape(sample.boxes(), (-1, 4))
        for detection in maps.output(constants).detections(_WEAKEST_BOX):
            fits = overlaps(people, np.array(detection.box))
            scores.append(detection.score)
            right.append(fits.max(initial=0) >= _RIGHT_OVERLAP)
            people = np.delete(people, fits.argmax(), axis=0) if right[-1] else people
    chances = np.clip(scores, 1e-6, 1 - 1e-6)
    gain, shift = _corrected(np.log(chances / (1 - chances)), np.array(right, float)).tolist()
    gain = max(gain, 0.1)  # the scores keep their order
    fitted = {"box_slope": gain * constants.box_slope, "box_intercept": gain * constants.box_intercept + shift}
    return constants.model_copy(update={name: round(value, 3) for name, value in fitted.items()})


def _corrected(logits: Doubles, right: Doubles) -> Doubles:
    """Logistic regression with a prior of no change, so that a few boxes move it little."""
    features, start = np.stack([logits, np.ones_like(logits)], axis=1), np.array([1.0, 0.0])
    # Böhning's bound on the curvature, with which every step lowers the loss.
    inverse = np.linalg.inv(features.T @ features / 4 + _PRIOR_WEIGHT * np.eye(2))
    weights = start.copy()
    for _ in range(_FIT_STEPS):
        chances = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        weights -= inverse @ (features.T @ (chances - right) + _PRIOR_WEIGHT * (weights - start))
    return weights
