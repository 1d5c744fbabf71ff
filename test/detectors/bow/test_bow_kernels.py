import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from people_bg_seg.detectors.bow.colours import MODE_SIZES, mode_filtered
from people_bg_seg.detectors.bow.descriptors import BIN_SIZES_PX, UNIT, describe
from people_bg_seg.detectors.bow.regions import Regions, connected
from people_bg_seg.detectors.bow.search import best_connected_set
from people_bg_seg.detectors.bow.words import NO_WORD, VisualWords

from naive import bow as naive
from support import photograph

GREY = cv2.resize(photograph()[..., 1], (200, 200), interpolation=cv2.INTER_AREA)


def test_descriptors_match_their_twin_also_at_the_borders():
    grey = GREY[20:72, 60:128]
    smooth = np.pad(cv2.GaussianBlur(grey.astype(float), (7, 7), 0.7), 1, "reflect")
    across, down = smooth[1:-1, 2:] - smooth[1:-1, :-2], smooth[2:, 1:-1] - smooth[:-2, 1:-1]
    for size, descriptors in zip(BIN_SIZES_PX, describe(grey), strict=True):
        for row, column in (0, 0), (5, 9), (12, 16), (12, 3):
            expected = naive.root_sift(across, down, 4 * column + 2, 4 * row + 2, size)
            assert np.abs(descriptors[row, column] - np.minimum(UNIT * expected, 127)).max() < 2


@pytest.mark.parametrize("scale", range(3))
def test_descriptors_agree_with_opencvs_sift(scale):
    ours = describe(GREY, blur_px=(1.6**2 - 0.5**2) ** 0.5)[scale, 8:-8:3, 8:-8:3].reshape(-1, 128) / UNIT
    centres = range(34, 168, 12)
    points = [cv2.KeyPoint(x, y, BIN_SIZES_PX[scale] / 1.5, 0) for y in centres for x in centres]
    theirs = cv2.SIFT_create().compute(GREY, points)[1]
    theirs = np.sqrt(theirs / np.maximum(theirs.sum(axis=1, keepdims=True), 1))
    cosines = (ours * theirs).sum(axis=1)[ours.any(axis=1)]
    assert len(cosines) > 100
    assert np.percentile(cosines, 5) > 0.98


@pytest.mark.parametrize(("words", "count"), [(1, 3), (7, 65), (1000, 300)])
def test_each_descriptor_gets_exactly_its_nearest_word(words, count):
    random = np.random.default_rng(words)
    vocabulary, descriptors = (random.integers(128, size=(n, 128), dtype=np.uint8) for n in (words, count))
    descriptors[1], descriptors[2] = 0, 127
    expected = cdist(descriptors, vocabulary, "sqeuclidean").argmin(axis=1)
    expected[1] = NO_WORD
    assert np.array_equal(VisualWords(vocabulary).assign(descriptors), expected)


@pytest.mark.parametrize("size", MODE_SIZES)
@pytest.mark.parametrize("shape", [(1, 1), (13, 64), (20, 71)])
def test_the_mode_filter_matches_its_twin(size, shape):
    names = np.random.default_rng(size).choice([0, 3, 4, 10], shape).astype(np.uint8)
    assert np.array_equal(mode_filtered(names, size), naive.mode_filtered(names, size))


@pytest.mark.parametrize("seed", range(8))
def test_merging_matches_its_twin(seed):
    labels = connected(np.random.default_rng(seed).integers(-(seed % 2), 3, (9, 12)))
    regions, expected = Regions.merged(labels, 6), naive.merged(labels, 6)
    assert np.array_equal(regions.labels, expected)
    for number, (bits, box) in enumerate(zip(regions.neighbours, regions.boxes, strict=True)):
        assert set(np.flatnonzero(regions.members(bits))) == naive.touching(expected, number)
        x, y, width, height = cv2.boundingRect((expected == number).astype(np.uint8))
        assert box.tolist() == [x, y, x + width, y + height]


@pytest.mark.parametrize("seed", range(60))
def test_the_search_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    size, words = random.integers(1, 10), random.integers(1, 70)
    links = np.triu(random.random((size, size)) < random.uniform(0.1, 0.7), 1)
    neighbours = (links | links.T) @ (1 << np.arange(size))
    counts = random.poisson(random.choice([0, 0.3, 2, 30], (size, 1)) * random.random((size, words))).astype(np.float32)
    weights = random.normal(random.normal(0, 0.5), 1, words).astype(np.float32)
    scores = naive.best_connected_set(counts, neighbours, weights)
    chosen, score = best_connected_set(counts, neighbours, weights)
    assert score == pytest.approx(max(scores.values(), default=-np.inf), abs=1e-4)
    assert scores.get(chosen, -np.inf) == pytest.approx(score, abs=1e-4)


def test_a_bounded_search_stops_with_the_best_set_so_far():
    counts, neighbours = np.eye(12, dtype=np.float32) * np.arange(12, 0, -1, dtype=np.float32), np.full(12, 4095)
    weights = np.float32([-1] * 11 + [1])
    assert best_connected_set(counts, neighbours, weights) == pytest.approx((1 << 11, 1))
    assert best_connected_set(counts, neighbours, weights, max_sets=1) == pytest.approx((1, -1))
