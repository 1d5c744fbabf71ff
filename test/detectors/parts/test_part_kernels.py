import numpy as np
import pytest

from people_bg_seg.detectors.debp.model_file import load_model
from people_bg_seg.detectors.parts.deformation import deformation_costs, place_parts, score_stride
from people_bg_seg.detectors.parts.detector import PartDetector, to_planes
from people_bg_seg.detectors.parts.features import FEATURE_STEPS, Features
from people_bg_seg.detectors.parts.filters import SCORE_STEPS, ZERO_POINT, FilterBank, Projection
from people_bg_seg.detectors.parts.hog import hog
from people_bg_seg.imaging.resizing import rescale
from people_bg_seg.imaging.simd.target import SLACK
from people_bg_seg.training.parts.layout import HOG_MIRROR

from naive import parts as naive
from support import photograph

SEEDS = range(6)


def packed(cells):
    rows, columns, _ = cells.shape
    quads = cells.astype(np.uint8).view(np.int32).reshape(rows * columns, -1).T
    return Features(np.ascontiguousarray(np.pad(quads, ((0, 0), (0, SLACK)))), rows, columns)


@pytest.mark.parametrize("factor", [0.5, 0.53, 0.8, 1, 1.6, 7.3])
def test_rescale_matches_its_twin(factor):
    random = np.random.default_rng(0)
    for shape in (1, 1), (2, 7), (33, 70), (9, 131):
        planes = random.integers(256, size=(2, *shape), dtype=np.uint8)
        for size in None, (12, 45):
            scaled = rescale(planes, factor, size)
            for ours, plane in zip(scaled, planes, strict=True):
                assert np.abs(ours - naive.rescale(plane, factor, ours.shape)).max() <= 2.5


@pytest.mark.parametrize("cell", [4, 8])
@pytest.mark.parametrize("seed", SEEDS)
def test_hog_matches_its_twin(seed, cell):
    random = np.random.default_rng(seed)
    height, width = random.integers(8, 40), random.integers(8, 150)
    planes = [
        to_planes(photograph()[100 : 100 + height, 150 : 150 + width]),
        random.integers(256, size=(1, height, width), dtype=np.uint8),
        random.integers(2, size=(3, height, width), dtype=np.uint8) * np.uint8(255),  # the largest gradients
    ][seed % 3]
    ours = hog(planes, cell, (1, 2)).unpack() / FEATURE_STEPS
    assert np.abs(ours[1:-2, 2:-3] - naive.hog(planes, cell)).max() < (0.012 if cell == 4 else 0.025)
    ours[1:-2, 2:-3] = np.eye(32)[31]
    assert (ours == np.eye(32)[31]).all()


def test_hog_of_a_mirrored_image_is_the_mirrored_hog():
    # A steep ramp leaves no gradient exactly vertical, where voc-release breaks a tie to one side.
    planes = (np.random.default_rng(0).integers(12, size=(1, 40, 36)) + 6 * np.arange(36)).astype(np.uint8)
    plain, mirrored = (hog(p, 4, (0, 0)).unpack()[:-1, :-1].astype(int) for p in (planes, planes[..., ::-1]))
    assert np.abs(mirrored[:, ::-1][..., HOG_MIRROR] - plain).max() <= 1


@pytest.mark.parametrize("seed", SEEDS)
def test_responses_match_their_twin(seed):
    random = np.random.default_rng(seed)
    count, height, width, quads = random.integers(1, 8, size=4)
    cells = random.integers(128, size=(height + 4, width + random.integers(90), 4 * quads))
    filters = random.integers(-127, 128, size=(count, height, width, 4 * quads))
    if seed == 0:  # the products that would saturate 16 bits if anything could
        cells[:], filters[:] = 127, 127
    if seed % 2:  # light filters are summed in long runs, which these features drive to their limits
        filters, cells = np.abs(filters) // 8, 127 * (cells > 2) * (seed % 4 == 1)
    filters[:, 0, 0, 0] = 127  # so that quantising changes nothing
    responses = FilterBank(filters / 2**11, ZERO_POINT).respond(packed(cells), 1, 4)
    for ours, weights in zip(responses, filters, strict=False):
        expected = naive.correlate(cells - ZERO_POINT, weights / 2**11)[1:]
        assert np.abs(ours[: 4 * cells.shape[1]].reshape(4, -1)[:, : expected.shape[1]] - expected).max() <= 1


def test_projection_matches_a_matrix_product():
    random = np.random.default_rng(0)
    cells, basis, steps = random.integers(60, size=(7, 23, 32)), random.normal(0, 0.2, (12, 32)), np.full(12, 0.005)
    expected = (cells / FEATURE_STEPS @ basis.T / steps + ZERO_POINT).clip(0, 127)
    assert (expected.min(), expected.max()) == (0, 127)
    assert np.abs(Projection(basis, steps).apply(packed(cells)).unpack() - expected).max() < 2


@pytest.mark.parametrize("seed", SEEDS)
def test_distance_transform_matches_its_twin(seed):
    random = np.random.default_rng(seed)
    rows, columns, reach = random.integers(1, 5), random.integers(1, 70), int(random.integers(0, 7))
    maps = random.integers(-2000, 2000, size=(3, 2 * rows + 4, 2 * columns + 9), dtype=np.int16)
    anchors = random.integers(6, size=(3, 2))
    deformations = random.uniform([0.01, -0.2] * 2, [0.2, 0.2] * 2, size=(3, 4))
    layout = maps.shape[1], maps.shape[2] - 5, maps.shape[2]
    scores = np.empty((3, rows, score_stride(columns)), np.float32)
    flat = np.pad(maps.reshape(3, -1), ((0, 0), (0, SLACK)))
    place_parts(flat, layout, anchors, deformation_costs(deformations, reach), columns, scores)
    for part, y, x in np.ndindex(3, rows, columns):
        anchor = 2 * y + anchors[part, 1], 2 * x + anchors[part, 0]
        expected = naive.best_placement(maps[part, :, :-5] / SCORE_STEPS, *anchor, deformations[part], reach)
        assert scores[part, y, x] == pytest.approx(expected, abs=0.002)


def test_packaged_model_scores_match_floating_point():
    model = load_model()[0]
    image = photograph()[::5, ::8]
    detector = PartDetector(model)
    (level,) = detector.levels(image, 96, 96)
    expected = naive.whole_scores(model, rescale(to_planes(image), 0.5), to_planes(image), model.reach)
    assert np.abs(detector.totals(level) - expected).max() < 0.08
