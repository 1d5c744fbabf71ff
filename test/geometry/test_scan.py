import numpy as np
import pytest

from scenes import INTRINSICS, camera_pose, generous, hall, intrinsics_at, locator, marked, room

SIZE = 320, 240


def scan_of(scene, pose, *, depth=False, **options):
    result = generous(scene, **options)
    return locator().locate(result, scene.depth if depth else None, intrinsics_at(SIZE), base_pose=pose).scan


def nearest(scan):
    """The range and the bearing of the nearest person."""
    beams = np.flatnonzero(scan.ranges < scan.ranges.min() + 0.3)
    return scan.ranges.min(), scan.angle_min + beams.mean() * scan.angle_increment


@pytest.mark.parametrize("depth", [False, True])
@pytest.mark.parametrize(
    ("pose", "place"),
    [
        (camera_pose(), (3, 0.8)),
        (camera_pose(0.3, x_m=0.3), (1.5, -0.3)),
        (camera_pose(2.5, pitch=0.5), (3.5, 0)),
        (camera_pose(yaw=np.pi), (-3, 0.2)),
        (camera_pose() @ np.diag([-1, -1, 1, 1]), (3, 0.8)),
    ],
)
def test_the_scan_has_the_person_where_they_stand_from_any_mounting(pose, place, depth):
    scan = scan_of(hall(pose, [place], size=SIZE), pose, depth=depth)
    range_m, bearing = nearest(scan)
    assert 0.85 * np.hypot(*place) - 0.05 < range_m < 1.03 * np.hypot(*place)
    assert abs(np.angle(np.exp(1j * bearing) / complex(*place))) < 0.06
    assert scan.ranges.dtype == np.float32
    assert 1 < len(scan.ranges) * scan.angle_increment < 1.6  # the view, and no more


@pytest.mark.parametrize("boxed", [False, True])
@pytest.mark.parametrize(
    ("height_m", "range_m", "hidden_from"), [(1.2, 4, 150), (0.5, 4, 110), (1.2, 1.5, 240), (0.4, 0.5, 240)]
)
def test_someone_whose_feet_are_hidden_or_out_of_view_is_ranged_near(height_m, range_m, hidden_from, boxed):
    scene = hall(camera_pose(height_m), [(range_m, 0)], size=SIZE)
    scene.person[hidden_from:] = False
    assert 0.3 * range_m < scan_of(scene, camera_pose(height_m), boxed=boxed).ranges.min() < 1.05 * range_m


def test_someone_who_lies_on_the_floor_is_ranged_by_the_floor_and_not_by_their_height():
    scene = hall(camera_pose(), [], size=SIZE)
    scene.person[170:205, 70:250] = True
    assert scan_of(scene, camera_pose()).ranges.min() == pytest.approx(0.8 * 262.5 / 85, abs=0.2)


@pytest.mark.parametrize("unmeasured", [np.nan, -np.inf])
def test_someone_too_close_to_measure_is_at_the_minimum_range(unmeasured):
    body = np.zeros((480, 640), bool)
    body[:, 100:500] = True
    depth = np.where(body, unmeasured, room(x_m=50).depth)
    scan = locator().locate(marked(body), depth, INTRINSICS, base_pose=camera_pose(x_m=0.2)).scan
    assert np.count_nonzero(scan.ranges < scan.range_min + 1e-6) > 30
    assert float(scan.ranges.min()) >= scan.range_min


def test_nobody_is_a_clear_scan_and_no_base_pose_or_intrinsics_is_none():
    nobody = marked(np.zeros((480, 640)))
    clear = locator().locate(nobody, None, INTRINSICS, base_pose=camera_pose())
    assert (np.isposinf(clear.scan.ranges).all(), clear.scan_problem, clear.people_points) == (True, None, None)
    assert locator().locate(nobody, None, INTRINSICS, camera_pose()).scan is None
    assert locator().locate(nobody, None, base_pose=camera_pose()).scan is None
