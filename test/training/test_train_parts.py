import numpy as np
import pytest
from scipy.special import expit

from people_bg_seg import Segmenter
from people_bg_seg.detectors.debp.model_file import load_model
from people_bg_seg.detectors.parts.detector import PartDetector
from people_bg_seg.models.files import PACKAGED_PARTS
from people_bg_seg.training.parts.examples import describe
from people_bg_seg.training.parts.layout import Layout
from people_bg_seg.training.parts.logistics import fit_logistic
from people_bg_seg.training.parts.svm import fit_svm, svm_scores

from support import cli, pedestrian_settings, photograph, street, write_mask_dataset


def test_an_examples_svm_score_is_the_detectors_score_for_both_mirrorings():
    random = np.random.default_rng(0)
    layout = Layout.fit([photograph()], 0.4)
    weights = np.maximum(random.normal(0, 0.02, len(layout.units())), layout.lower_bounds())
    detector = PartDetector(layout.model(weights))
    (level,) = detector.levels(photograph(), 300, 300)
    totals = detector.totals(level)
    windows = tuple(np.indices(totals.shape).reshape(3, -1))
    examples = describe(detector, layout, level, windows)
    assert np.abs(svm_scores(examples, layout.units(), weights) - totals.ravel()).max() < 0.03


def test_the_svm_reaches_the_minimum_of_its_objective_within_its_bounds():
    random = np.random.default_rng(0)
    positives, negatives = (random.normal(mean, 20, (200, 5)).astype(np.int8) for mean in ([9, -9, 0, 9, 0], 0))
    units, bounds = np.full(5, 0.05, np.float32), np.array([-np.inf, 0.1, -np.inf, -np.inf, -np.inf])

    def objective(weights):
        shortfall = np.maximum(1 - np.vstack([positives, -negatives]) * units @ weights, 0)
        return weights @ weights / 2 + 0.1 * np.where(shortfall < 0.5, shortfall**2, shortfall - 0.25).sum()

    weights = fit_svm([(positives, 0.1), (negatives, -0.1)], units, bounds, np.zeros(5))
    assert weights[1] == 0.1
    for step in random.normal(0, 0.03, (50, 5)):
        assert objective(np.maximum(weights + step, bounds)) > objective(weights)


def test_a_logistic_is_recovered_from_samples():
    random = np.random.default_rng(0)
    scores = random.normal(1, 1, 20_000)
    labels = random.random(len(scores)) < expit(3 * scores - 4)
    assert fit_logistic(scores[labels], scores[~labels]) == pytest.approx([3, -4], abs=0.2)


def test_training_gives_a_model_that_masks_new_people(tmp_path):
    write_mask_dataset(tmp_path, 16, (200, 160))
    run = cli("train", "parts", tmp_path, "--output", tmp_path / "own.npz", "--rounds", "1", "--tuning-steps", "20")
    assert run.returncode == 0, run.stderr
    image, mask = street([(200, 250, 300)], seed=99)
    result = Segmenter(pedestrian_settings(tmp_path / "own.npz")).process(image)
    assert (result.background[mask > 0] > 0).mean() < 0.1
    assert (result.background[mask == 0] > 0).mean() > 0.7


def test_init_keeps_the_filters_and_learns_a_new_mask(tmp_path):
    write_mask_dataset(tmp_path, 16, (200, 160))
    run = cli("train", "parts", tmp_path, "-o", tmp_path / "own.npz", "--init", PACKAGED_PARTS, "--tuning-steps", "5")
    assert run.returncode == 0, run.stderr
    (parts, mask), (packaged_parts, packaged_mask) = load_model(tmp_path / "own.npz"), load_model()
    assert np.array_equal(parts.parts, packaged_parts.parts)
    assert not np.allclose(mask.silhouette, packaged_mask.silhouette, atol=0.1)


def test_too_few_people_is_one_line_and_leaves_no_file(tmp_path):
    write_mask_dataset(tmp_path / "set", 3)
    run = cli("train", "parts", tmp_path / "set", "--output", tmp_path / "own.npz")
    assert (run.returncode, len(run.stderr.splitlines())) == (1, 1)
    assert "needs 10 whole, upright people" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["set"]
