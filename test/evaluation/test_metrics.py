from pathlib import Path

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from people_bg_seg import Detection, Settings
from people_bg_seg.evaluation.box_ap import BoxScorer
from people_bg_seg.evaluation.evaluate import Evaluation
from people_bg_seg.evaluation.metrics import PENALTIES, Curve
from people_bg_seg.io.datasets import Person, Sample, Scene

from support import street


def curve_of(person, background):
    curve = Curve()
    curve.add(np.float32(person), np.float32(background))
    return curve


def test_a_constant_confidence_scores_at_chance():
    assert [curve_of([0.3], [0.3]).auc(k) for k in PENALTIES] == pytest.approx([0.5, 0.386, 0.283, 0.173], abs=1e-3)


def test_a_perfect_confidence_scores_one():
    curve = curve_of([1, 0.9], [0, 0.1])
    assert (curve.auc(10), curve.kept_at(0.01)) == pytest.approx((1, 1))


def test_plain_auc_is_the_mann_whitney_statistic():
    random = np.random.default_rng(0)
    person, background = random.beta(3, 2, 500).round(2), random.beta(1, 4, 700).round(2)
    expected = mannwhitneyu(person, background).statistic / (500 * 700)
    assert curve_of(person, background).auc(1) == pytest.approx(expected)


def test_the_threshold_for_a_leak_is_the_highest_that_keeps_to_it():
    person = np.float32(np.arange(1, 201) / 200)
    curve = curve_of(person, [0.001, 0.5])
    assert (person < curve.threshold_at(0.01)).sum() == 2
    assert curve.kept_at(0.01) == 0.5


def test_box_ap_counts_hits_and_misses():
    people = [Person((0, 0, 10, 30), None, None), Person((50, 0, 60, 30), None, None)]
    for found, expected in (0, 0), (1, 0.505), (2, 1):
        scorer = BoxScorer()
        scorer.add(people, [Detection(person.box, 0.9) for person in people[:found]])
        assert scorer.average_precisions() == pytest.approx((expected, expected), abs=1e-3)


def test_only_large_enough_people_count_as_missed():
    image, mask = street([(100, 260, 280)])
    people = [Person((50, 120, 150, 400), mask > 0, np.s_[:, :])]
    for x, height in (400, 60), (450, 59):  # labelled, but not in the picture
        ghost = np.zeros(mask.shape, bool)
        ghost[100 : 100 + height, x : x + 20] = True
        people.append(Person((x, 100, x + 20, 100 + height), ghost, np.s_[:, :]))
    evaluation = Evaluation(Settings(method="debp-p", threshold=0.4))
    evaluation.add(Sample(Path(), Path()), Scene(image, people))
    summary = evaluation.summary()
    assert (summary["people"], summary["missed_people"]) == (2, 1)
    cleared, person = evaluation.segmenter.process(image).background > 0, np.any([p.patch for p in people], axis=0)
    assert (summary["leak"], summary["background_kept"]) == (cleared[person].mean(), cleared[~person].mean())
