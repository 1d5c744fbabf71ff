import cv2
import numpy as np
import pytest

from people_bg_seg import Fisheye, InputError, Segmenter, Settings
from people_bg_seg.faults import Fault, Problem
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.results import Unseen

from scenes import INTRINSICS, camera_pose, generous, hall, judge_points, locator, marked, room
from support import photograph, shared, street


def located(scene, depth=None, **options):
    return locator().locate(generous(scene, **options), scene.depth if depth is None else depth, INTRINSICS)


def empty_room(wall_m=4.0):
    return room(x_m=50, wall_m=wall_m).depth


def patch(top, left, height, width):
    mask = np.zeros((480, 640), bool)
    mask[top : top + height, left : left + width] = True
    return mask


def cloud(mask, confidence, depth, stamp=None, segmenter=None):
    return (segmenter or locator()).locate(marked(mask * confidence, stamp=stamp), depth, INTRINSICS).people_points


@pytest.mark.parametrize(("range_m", "wall_m"), [(3, 5), (3, 3.25), (1.5, 4), (5, 9)])
def test_points_are_the_person_without_floor_or_wall(range_m, wall_m):
    scene = room(range_m, wall_m=wall_m)
    result = located(scene)
    assert (result.person > 0).sum() > 1.3 * scene.person.sum()
    stray, shins = judge_points(scene, result.people_points)
    assert stray < 0.1
    assert shins > 0.9 or range_m < 2  # there the shins are below the image
    assert 150 < len(result.people_points) < 1500


@pytest.mark.parametrize(
    ("options", "track_id"), [({}, 7), ({"boxed": False}, None), ({"boxed": False, "peak": -2}, None)]
)
def test_everyone_in_the_cloud_has_a_box_around_their_points(options, track_id):
    scene = room()
    result = located(scene, **options)
    (found,) = result.detections_3d
    assert np.linalg.norm(np.subtract(found.centre, scene.centre)) < 0.15
    assert (found.size[1], found.track_id) == (pytest.approx(1.7, abs=0.15), track_id)
    assert (np.abs(result.people_points - found.centre) <= np.divide(found.size, 2) + 1e-4).all()


def test_a_person_as_flat_as_the_wall_is_not_lost_with_it():
    scene = room()
    assert len(located(scene, np.full_like(scene.depth, 2)).people_points) >= 150


def test_depth_of_half_the_size_gives_the_same_place():
    scene = room()
    result = located(scene, cv2.resize(scene.depth, (320, 240), interpolation=cv2.INTER_NEAREST_EXACT))
    assert result.background_depth.shape == (240, 320)
    assert np.linalg.norm(np.subtract(result.detections_3d[0].centre, scene.centre)) < 0.15


@pytest.mark.parametrize("invalid", [np.nan, 0])
@pytest.mark.parametrize(("top_row", "nearest_m"), [(0, 2), (250, 2.85)])
def test_a_person_without_depth_or_in_black_trousers_is_placed_and_errs_near(invalid, top_row, nearest_m):
    scene = room()
    scene.depth[top_row:][scene.person[top_row:]] = invalid
    result = located(scene)
    assert nearest_m < np.median(result.people_points[:, 2]) < 3.05
    assert result.detections_3d[0].size[1] > 1.2


def test_a_person_beyond_the_sensors_range_is_far_and_withholds_nothing():
    scene = room(6, wall_m=9)
    for beyond in np.inf, np.nan:
        points = located(scene, np.where(scene.depth > 5, beyond, scene.depth)).people_points
        assert (points[:, 2] > 4.5).all()


def test_someone_close_without_depth_does_not_take_the_depth_of_the_person_whose_box_they_share():
    scene, close = room(3.5, x_m=0), patch(150, 340, 330, 110)
    scene.person |= close
    scene.depth[close] = np.nan
    assert np.count_nonzero(located(scene).people_points[:, 2] < 1.4) >= 50


def test_scattered_dropouts_lose_nobody():
    scene = room()
    scene.depth[np.random.default_rng(0).random(scene.depth.shape) < 0.5] = np.nan
    assert judge_points(room(), located(scene, boxed=False).people_points)[1] > 0.9


@pytest.mark.parametrize("seed", range(40))
def test_whatever_is_masked_over_a_tenth_of_the_frame_and_is_near_or_has_no_depth_is_somebody(seed):
    """As one piece or two legs, at any confidence and slant, and touching a sure person or not."""
    random = np.random.default_rng(seed)
    height = int(random.integers(130, 481))
    width = min(int(random.uniform(1, 3) * 0.102 * 480 * 640 / height), 560)
    top, left, gap = random.integers(481 - height), random.integers(581 - width), random.choice([0, 40])
    body = patch(top, left, height, width + gap) & ~patch(top, left + width // 2, height, gap)
    other = room(3, random.uniform(-1, 1))
    slant = 1 / (1 + random.uniform(-0.5, 0.5) * (np.arange(640) - left - width / 2) / 525)
    depth = np.where(body, slant * random.choice([0.3, 1, np.nan]), other.depth)
    confidence = np.where(body, random.choice([0.031, 0.1, 0.3, 0.9]), 0.95 * other.person * (seed % 2))
    confidence[top : top + height // 10][body[top : top + height // 10]] = 0
    assert np.count_nonzero(cloud(1, confidence, depth)[:, 2] < 1.4) >= 50


@pytest.mark.parametrize("seed", range(20))
def test_a_patch_of_ten_centimetres_is_nobody_however_sure(seed):
    random = np.random.default_rng(seed)
    depth, range_m = empty_room(), random.uniform(0.8, 3)
    side = round(52.5 / range_m)
    mask = patch(random.integers(60, 340), random.integers(60, 500), side, side)
    depth[mask] = range_m
    assert len(cloud(mask, random.uniform(0.05, 1), depth)) == 0


def test_a_faint_newcomer_waits_one_frame_and_a_sure_person_outlasts_a_lapse():
    segmenter, scene = locator(), room()
    confidences = [0, 0.2, 0.2, 0.9, *[0.031] * 8]
    shown = [len(cloud(scene.person, c, scene.depth, n * 0.11, segmenter)) > 0 for n, c in enumerate(confidences)]
    assert shown == [False, False, *[True] * 6, *[False] * 4]


@pytest.mark.parametrize(
    ("value", "where", "fault"),
    [
        (0, patch(0, 0, 480, 640), Fault.EMPTY_DEPTH),
        (-np.inf, patch(0, 200, 480, 100), Fault.TOO_NEAR),
        (-np.inf, patch(0, 200, 30, 30), None),
        (np.inf, patch(0, 0, 480, 640), None),
        (np.nan, patch(0, 0, 400, 640), None),
    ],
)
def test_depth_that_cannot_tell_withholds_the_cloud_and_the_scan(value, where, fault):
    depth = np.where(where, value, empty_room())
    result = locator().locate(marked(0 * where), depth, INTRINSICS, base_pose=camera_pose())
    assert (result.depth_problem and result.depth_problem.fault) == fault
    assert (result.people_points is None, result.scan is None) == (fault is not None,) * 2


def test_frozen_depth_withholds_the_cloud_until_it_changes():
    segmenter, depth, nobody = locator(detect_frozen=True), empty_room(), patch(0, 0, 0, 0)
    withheld = [cloud(nobody, 0, depth, n / 10, segmenter) is None for n in range(15)]
    assert (any(withheld[:9]), all(withheld[12:])) == (False, True)
    assert cloud(nobody, 0, depth + np.float32(0.01), 1.5, segmenter) is not None


def test_an_obscured_region_is_clear_only_where_depth_shows_nothing():
    hidden = patch(0, 200, 480, 440)
    unseen = Unseen(obscured=hidden * np.uint8(255), problem=Problem(Fault.OBSCURED, "covered"))

    def behind(depth):
        return locator().locate(marked(0 * hidden, unseen), depth, INTRINSICS, base_pose=camera_pose())

    assert len(behind(empty_room()).people_points) == 0
    assert behind(room(1.5).depth).scan.ranges.min() == pytest.approx(1.5, abs=0.15)
    for depth in None, np.where(hidden, np.nan, empty_room()):
        assert behind(depth).scan_problem.fault is Fault.VIEW_BLOCKED


@pytest.mark.parametrize("factor", [10, 1000, 0.001])
@pytest.mark.parametrize("range_m", [0.5, 1.2, 3])
def test_depth_in_another_unit_is_an_error(factor, range_m):
    scene = room(range_m, x_m=0)
    result = located(scene, factor * scene.depth)
    assert (result.depth_problem.fault, result.people_points) == (Fault.WRONG_DEPTH_SCALE, None)


def test_children_crowds_posters_and_close_ups_are_no_wrong_unit():
    scene, crowd = room(3), hall(camera_pose(1.5), [(9 + y % 0.6, y) for y in np.arange(-3, 3, 0.4)], size=(320, 240))
    crowd.person = cv2.resize(crowd.person.view(np.uint8), (640, 480)) > 0
    poster = located(scene, np.full_like(scene.depth, 12))
    for result in located(scene, 0.45 * scene.depth), located(crowd, boxed=False), poster, located(room(0.3, x_m=0)):
        assert result.depth_problem is None


@pytest.mark.parametrize("fisheye", [False, True])
def test_a_raw_image_gives_the_points_that_project_to_it(fisheye):
    coefficients, mask = np.array([-0.2, 0.05, 0, 0]), patch(40, 480, 200, 120)
    depth = np.where(mask, 1.5, empty_room())
    result = locator().locate(
        marked(mask), depth, INTRINSICS, distortion=Fisheye(coefficients) if fisheye else coefficients
    )
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    pixels = project(result.people_points[None].astype(float), np.zeros(3), np.zeros(3), INTRINSICS, coefficients)[0]
    assert [*pixels.min(axis=(0, 1)), *pixels.max(axis=(0, 1))] == pytest.approx([480, 40, 600, 240], abs=12)


def test_background_depth_has_no_person_and_the_rest_unchanged(segmenter):
    depth = room().depth
    result = segmenter.process(cv2.resize(photograph(), (640, 480)), depth=depth)
    expected = np.where(result.background, depth, np.nan)
    depth[:] = 1
    assert np.array_equal(result.background_depth, expected, equal_nan=True)
    assert (result.people_points, result.depth_fault) == (None, "no intrinsics were given")


def test_nobody_is_an_empty_cloud_and_blind_is_none(segmenter):
    image, depth = street([])[0], room().depth
    assert segmenter.process(image, depth=depth, intrinsics=INTRINSICS).people_points.shape == (0, 3)
    blind = segmenter.process(image * 0, depth=depth, intrinsics=INTRINSICS)
    assert blind.people_points is None
    assert np.isnan(blind.background_depth).all()


def test_depth_with_no_valid_pixel_withholds_the_cloud(segmenter):
    face = cv2.resize(photograph()[60:180, 145:305], (640, 480))
    result = segmenter.process(face, depth=np.zeros((480, 640), np.float32), intrinsics=INTRINSICS)
    assert (result.blind, result.people_points) == (None, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"depth": np.ones((480, 848), np.float32)}, "not aligned"),
        ({"depth": np.ones((480, 640), np.uint16)}, "in metres"),
        ({"intrinsics": np.zeros((3, 3))}, "not calibrated"),
        ({"intrinsics": [1, 2]}, "3x3"),
        ({"intrinsics": INTRINSICS, "pose": np.eye(4), "distortion": [1, 2]}, "distortion must be"),
        ({"pose": np.eye(3)}, "4x4"),
        ({"pose": np.full((4, 4), np.nan)}, "finite"),
        ({"pose": np.diag([2, 1, 1, 1])}, "not a rigid"),
        ({"base_pose": np.diag([-1, 1, 1, 1])}, "not a rigid"),
        ({"pose": camera_pose(-0.5)}, "under the floor"),
        ({"stamp": float("nan")}, "finite"),
    ],
)
def test_bad_arguments_are_named(segmenter, arguments, cause):
    with pytest.raises(InputError, match=cause):
        segmenter.process(street()[0], **arguments)


def test_the_robots_own_body_is_unknown_and_gives_no_points(tmp_path):
    image, body = cv2.resize(photograph(), (640, 480)), np.zeros((240, 320), np.uint8)
    body[120:] = 1
    cv2.imwrite(str(tmp_path / "body.png"), body)
    segmenter = Segmenter(Settings(ignore_mask=tmp_path / "body.png"))
    depth = np.full((480, 640), 2, np.float32)
    depth[240:] = 0
    result = segmenter.process(image, depth=depth, intrinsics=INTRINSICS)
    assert (result.unknown[240:].all(), result.unknown[:240].any(), result.background[240:].any()) == (
        True,
        False,
        False,
    )
    assert (result.confidence[240:] == 1).all()
    assert result.people_points[:, 1].max() < 0
    with pytest.raises(InputError, match=r"body\.png: a 320x240 ignore mask does not fit"):
        segmenter.process(photograph())


def test_photographed_people_three_metres_away_are_placed_and_cut_out(segmenter):
    scenes = (sample.load() for sample in read_dataset(shared("pennfudan"))[:12])
    for scene in (scene for scene in scenes if len(scene.people) == 1):
        (person,) = scene.people
        rendered = room(cut_out=(scene.image[person.region], person.patch))
        result = segmenter.process(rendered.image, depth=rendered.depth, intrinsics=INTRINSICS)
        stray, shins = judge_points(rendered, result.people_points)
        assert (stray < 0.1, shins > 0.9) == (True, True)
        assert np.linalg.norm(np.subtract(result.detections_3d[0].centre, rendered.centre)) < 0.15
