import numpy as np
import pytest
from scipy.sparse import csgraph

from people_bg_seg.geometry.planes import dominant_planes
from people_bg_seg.geometry.surfaces import off_planes, surfaces_of_cores


@pytest.mark.parametrize("count", [0, 1, 3])
def test_off_planes_matches_its_twin(count):
    random = np.random.default_rng(count)
    depth, where = random.uniform(-1, 4, (9, 13)).astype(np.float32), random.random((9, 13)) < 0.8
    across, down, planes = (random.normal(size=shape).astype(np.float32) for shape in (13, 9, (count, 4)))
    points = np.stack([across * depth, down[:, None] * depth, depth], axis=-1)
    far = (np.abs(points @ planes[:, :3].T - planes[:, 3]) >= (0.3 + 0.05 * depth**2)[..., None]).all(axis=-1)
    assert np.array_equal(off_planes(depth, across, down, where, planes, 0.3, 0.05), where & (depth > 0) & far)


@pytest.mark.parametrize("seed", range(5))
def test_surfaces_match_their_twin(seed):
    random = np.random.default_rng(seed)
    depth = random.choice(np.float32([1, 1.02, 2]), (10, 14))
    candidates, core = random.random(depth.shape) < 0.8, random.random(depth.shape) < 0.3
    places = np.argwhere(candidates)
    adjacent = np.abs(places[:, None] - places).sum(axis=2) == 1
    labels = csgraph.connected_components(adjacent & (np.abs(depth[candidates][:, None] - depth[candidates]) < 0.1))[1]
    expected = np.zeros_like(candidates)
    expected[candidates] = (np.bincount(labels, core[candidates]) >= 0.3 * np.bincount(labels))[labels]
    assert np.array_equal(surfaces_of_cores(depth, candidates, core), expected)


def test_two_planes_are_found_among_clutter():
    points = np.random.default_rng(0).uniform(0, 3, (600, 3)).astype(np.float32)
    points[:250, 1], points[250:450, 2] = 0.8, 3
    assert np.abs(dominant_planes(points)) == pytest.approx(np.array([[0, 1, 0, 0.8], [0, 0, 1, 3]]), abs=0.02)


@pytest.mark.parametrize("points", [np.zeros((0, 3)), np.ones((50, 3))])
def test_no_plane_is_found_without_spread(points):
    assert dominant_planes(points.astype(np.float32)).shape == (0, 4)
