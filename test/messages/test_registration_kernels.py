import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from people_bg_seg.messages.locating.registration import Registration


def naive(depth, matrix, colour_matrix, shape, pose):
    rows, columns = np.indices(shape)
    nearest = np.full(shape, np.inf)
    for (y, x), z in np.ndenumerate(depth):
        if z > 0:
            point = pose[:3, :3] @ (np.linalg.inv(matrix) @ [x, y, 1] * z) + pose[:3, 3]
            u, v, _ = colour_matrix @ point / point[2]
            covered = (np.abs(columns - u) <= 0.65) & (np.abs(rows - v) <= 0.65)
            nearest[covered] = np.minimum(nearest[covered], point[2])
    return np.where(np.isinf(nearest), np.nan, nearest)


@pytest.mark.parametrize("seed", range(4))
def test_registration_equals_its_naive_twin(seed):
    random = np.random.default_rng(seed)
    depth = random.choice(np.float32([0, np.nan, 0.7, 1.5, 4]), (17, 29))
    matrix, colour_matrix = np.array([[[30.0, 0, 14], [0, 30, 8], [0, 0, 1]], [[27, 0, 11], [0, 27, 10], [0, 0, 1]]])
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec(random.normal(0, 0.05, 3)).as_matrix(), random.normal(0, 0.05, 3)
    found = Registration(matrix, None, depth.shape, colour_matrix, None, (20, 24)).registered(depth, pose)
    assert found == pytest.approx(naive(depth, matrix, colour_matrix, (20, 24), pose), nan_ok=True, rel=1e-5)


def test_too_near_and_far_away_keep_their_meaning_and_distortion_is_applied():
    matrix, depth = np.array([[200.0, 0, 79.5], [0, 200, 59.5], [0, 0, 1]]), np.full((120, 160), np.inf, np.float32)
    depth[:, 140:] = -np.inf
    barrel = [-0.5, 0, 0, 0]
    found = Registration(matrix, None, depth.shape, matrix, barrel, depth.shape).registered(depth, np.eye(4))
    assert (found[60, 135], found[60, 138]) == (np.inf, -np.inf)
