import dataclasses

import cv2
import numpy as np
import pytest

from people_bg_seg.detectors.debp.cleanup import clean, open_by_area
from people_bg_seg.detectors.debp.extension import ExtensionMapper
from people_bg_seg.detectors.debp.model_file import load_model
from people_bg_seg.detectors.debp.variants import part_groups_for
from people_bg_seg.detectors.parts.detector import PartDetector
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL
from people_bg_seg.settings import Extension

from naive import debp as naive
from support import PART_METHODS, street


@pytest.mark.parametrize("extension", Extension)
@pytest.mark.parametrize("method", PART_METHODS)
def test_votes_and_stamps_match_their_twin(method, extension):
    parts, mask = load_model()
    # The packaged silhouettes are symmetric, which would hide a flipped stamp.
    lopsided = np.linspace(0.1, 1, mask.silhouette.shape[1], dtype=np.float32)
    mask = dataclasses.replace(mask, group_silhouettes=mask.group_silhouettes * lopsided)
    detector, groups = PartDetector(parts), part_groups_for(method, extension, parts, mask)
    (level,) = detector.levels(street([(60, 70, 96)], (168, 136))[0], 96, 96)
    ours = CONFIDENCE_OF_LEVEL[ExtensionMapper(groups, parts.padding).paint(level, 17, 21)]
    expected = naive.paint(detector.member_scores(level), groups, parts.padding, 17, 21)
    compared = np.s_[:] if groups.extended else np.s_[:, 7:-7]
    error = np.log2(ours / np.maximum(expected, CONFIDENCE_OF_LEVEL[0]))[compared]
    # Without extension, windows also speak for the border next to them, which can only raise a cell.
    assert error.min() > -0.08
    assert (error.max() if groups.extended else np.median(error)) < 0.08


@pytest.mark.parametrize("seed", range(40))
def test_area_opening_matches_its_twin(seed):
    random = np.random.default_rng(seed)
    levels = random.integers(random.choice([3, 20, 256]), size=random.integers(1, 30, size=2), dtype=np.uint8)
    if seed % 2:
        levels = cv2.blur(levels, (3, 3))
    min_area = int(random.integers(1, 60))
    assert np.array_equal(open_by_area(levels, min_area), naive.open_by_area(levels, min_area))


def test_one_threshold_after_cleaning_equals_the_papers_steps_after_thresholding():
    field = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(90, 120)), (0, 0), 3)
    levels = cv2.normalize(field, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    small, large = (np.uint8(np.hypot(*np.mgrid[-r : r + 1, -r : r + 1]) <= r) for r in (3, 6))
    for threshold in range(60, 200, 10):
        kept = naive.without_small_regions(cv2.erode(np.uint8(levels >= threshold), small) > 0, 4 * 24)
        assert np.array_equal(clean(levels, 30, 60) >= threshold, cv2.dilate(np.uint8(kept), large) > 0)


def test_a_perfect_detection_of_the_smallest_person_survives_cleaning():
    levels = np.zeros((60, 60), np.uint8)
    levels[10:41, 10:21] = 255
    assert clean(levels, 30, 30)[25, 15] == 255
