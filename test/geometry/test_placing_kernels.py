import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse import csgraph

from people_bg_seg.geometry import claims, cloud, planes, scan
from people_bg_seg.geometry.surfaces import NOBODY, Surfaces

SHAPE = 12, 16


@pytest.fixture(params=range(4))
def random(request):
    return np.random.default_rng(request.param)


def test_cells_near_planes_match_their_twin(random):
    depth, rays, rows = (random.uniform(-1, 2, shape).astype(np.float32) for shape in (SHAPE, (2, *SHAPE), (3, 4)))
    points = np.dstack([*(rays * depth), depth])
    near = np.abs(points @ rows[:, :3].T - rows[:, 3]) < (0.025 + 0.001 * depth**2)[..., None]
    assert np.array_equal(planes._near_planes(depth, rays, rows), near.any(axis=2))


def test_two_planes_are_found_among_clutter_unless_they_may_be_a_body(random):
    points = random.uniform(0, 3, (600, 3)).astype(np.float32)
    points[:250, 1], points[250:450, 2] = 0.8, 3
    found = planes.dominant_planes(points, np.zeros(600, bool), 50, 1e-4)
    assert np.abs(found) == pytest.approx(np.array([[0, 1, 0, 0.8], [0, 0, 1, 3]]), abs=0.03)
    assert planes.dominant_planes(points, np.ones(600, bool), 50, 1e-4) == []
    assert planes.dominant_planes(np.ones_like(points), np.zeros(600, bool), 50, 1e-4) == []


def test_surfaces_match_their_twin(random):
    depth = random.choice(np.float32([1, 1.02, 2, np.nan]), (4, 4)).repeat(3, 0).repeat(4, 1)
    chosen, confidence, flat = random.random(SHAPE) < 0.9, random.random(SHAPE, np.float32), random.random(SHAPE) < 0.3
    pieces = Surfaces(chosen, depth, confidence, flat, np.full(SHAPE, NOBODY, np.int16))
    places, z = np.argwhere(chosen), np.nan_to_num(depth[chosen], nan=9)
    joined = (np.abs(places[:, None] - places).sum(axis=2) == 1) & (np.abs(z[:, None] - z) < 0.1)
    labels = np.full(SHAPE, -1)
    labels[chosen] = csgraph.connected_components(joined)[1]
    expected = [labels == label for label in range(labels.max() + 1) if (labels == label).sum() >= 6]
    assert len(expected) == len(pieces.sizes) > 0
    for n, own in enumerate(expected):
        assert np.array_equal(pieces.labels == n, own)
        inner, (rows, columns) = ndimage.binary_erosion(own, border_value=1).sum(), np.nonzero(own)
        assert (pieces.sizes[n], pieces.inner[n], pieces.flat[n]) == (own.sum(), inner, flat[own].sum())
        assert pieces.boxes[n].tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        means = confidence[own].mean(), depth[own].mean()
        assert (pieces.confidence[n], pieces.depth[n]) == pytest.approx(means, abs=1e-5, nan_ok=True)


def test_claims_match_their_twin(random):
    depth = random.choice(np.float32([1, 2, 4, np.nan]), SHAPE)
    confidence, windows = random.choice(np.float32([0, 0.1, 0.9]), SHAPE), np.array([[0, 0, 9, 9], [5, 3, 16, 12]])
    owners, filled, expected = np.full(SHAPE, NOBODY, np.int16), depth.copy(), np.full(SHAPE, NOBODY)
    table = claims._claim(windows, np.full(2, 9.0), confidence, np.zeros(SHAPE, bool), 0.4, 3, owners, filled)
    rows, columns = np.indices(SHAPE)
    for n, (x0, y0, x1, y1) in enumerate(windows):
        free = (confidence > 0) & (expected == NOBODY) & (rows >= y0) & (rows < y1) & (columns >= x0) & (columns < x1)
        votes = free * confidence * np.minimum(columns + 0.5 - x0, x1 - columns - 0.5)
        main = max((1, 2, 4), key=lambda z, votes=votes: votes[depth == z].sum())
        own = free & ((depth == main) | (np.isnan(depth) & (confidence > 0.4)))
        expected[own] = 3 + n
        assert table[n].tolist() == pytest.approx([main, own.sum(), 0])
        assert filled[own] == pytest.approx(main)
    assert np.array_equal(owners, expected)


def test_bottoms_match_their_twin(random):
    sure, windows = random.random((30, 16)) < 0.35, np.array([[0, 0, 9, 14], [5, 16, 16, 24]])
    free = sure.copy()
    for x0, y0, x1, y1 in windows:
        free[y0:y1, x0:x1] = False
    for (x0, y0, x1, y1), bottom in zip(windows, claims._bottoms(windows, sure), strict=True):
        assert bottom == y1 + np.cumprod(free[y1 : y1 + (y1 - y0) // 2, x0:x1].mean(axis=1) > 0.2).sum()


def test_the_clouds_kernels_match_their_twins(random):
    owners = random.integers(-1, 3, SHAPE).astype(np.int16)
    depth, rays = random.uniform(1, 2, SHAPE).astype(np.float32), random.normal(size=(2, *SHAPE)).astype(np.float32)
    points, whose, sums = cloud._gather(owners, depth, rays, 3)
    assert np.array_equal(points, np.dstack([*(rays * depth), depth])[owners >= 0])
    rotation, scales = random.normal(size=(3, 3)), np.array([0.5, 1, 2])
    low, high = cloud._bounds(points, whose, rotation, 3)
    for n in range(3):
        own = points[whose == n]
        assert sums[n] == pytest.approx([*own.sum(axis=0), len(own)], abs=1e-3)
        assert [*low[n], *high[n]] == pytest.approx([*(own @ rotation.T).min(axis=0), *(own @ rotation.T).max(axis=0)])
    first = np.unique(np.column_stack([whose, np.floor(points * scales[whose, None])]), axis=0, return_index=True)[1]
    assert np.flatnonzero(cloud._first_in_voxels(points, whose, scales)).tolist() == sorted(first)


def test_beams_match_their_twin(random):
    points, to_ground = random.uniform(1, 9, (60, 3)).astype(np.float32), np.array([[0, 0, 1, 0.2], [-1.0, 0, 0, 4]])
    x, y = to_ground[:, :3] @ points.T + to_ground[:, 3:]
    distance, step = np.hypot(x, y), np.radians(0.2)
    off = np.abs(np.arctan2(y, x) - (np.arange(1800)[:, None] - 900) * step)
    expected = np.where((off < 0.005 * points[:, 2] / distance + step / 2) & (distance < 10), distance, np.inf).min(
        axis=1
    )
    assert scan._nearest_in_beams(points, np.zeros(60, bool), to_ground, 0.01) == pytest.approx(expected)
