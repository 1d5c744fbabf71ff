import cv2
import numpy as np
import pytest

from people_bg_seg import Detection, InputError, Result, Segmenter, Settings
from people_bg_seg.imaging.levels import levels_of_logits
from people_bg_seg.io.datasets import read_dataset

from scenes import INTRINSICS, judge_points, room
from support import photograph, shared, street

LOCATOR = Segmenter(Settings(method="debp-p", bow=False))


def generous(scene, depth=None, peak=8):
    """A result whose confidence falls off outwards from the true outline, so that the mask has a wide rim."""
    inside, outside = (cv2.distanceTransform(m.view(np.uint8), cv2.DIST_L2, 3) for m in (scene.person, ~scene.person))
    x, y, width, height = cv2.boundingRect(scene.person.view(np.uint8))
    levels = levels_of_logits(np.minimum(0.3 * (inside - outside + 2), peak))
    result = Result(levels, 0.01, lambda: [Detection((x, y, x + width, y + height), 0.9, 7)])
    return LOCATOR.locate(result, scene.depth if depth is None else depth, INTRINSICS)


@pytest.mark.parametrize(("range_m", "wall_m"), [(3, 5), (3, 3.25), (1.5, 4), (5, 9)])
def test_points_are_the_person_without_floor_or_wall(range_m, wall_m):
    scene = room(range_m, wall_m=wall_m)
    result = generous(scene)
    assert (result.person > 0).sum() > 1.3 * scene.person.sum()
    stray, shins = judge_points(scene, result.people_points)
    assert stray < 0.05
    assert shins > 0.9 or range_m < 2  # there the shins are below the image


def test_a_box_in_three_dimensions_lies_on_the_person():
    scene = room()
    (found,) = generous(scene).detections_3d
    assert np.linalg.norm(np.subtract(found.centre, scene.centre)) < 0.15
    assert (found.size[1], found.track_id) == (pytest.approx(1.7, abs=0.15), 7)


def test_a_doubtful_person_still_gives_points():
    scene = room()
    assert judge_points(scene, generous(scene, peak=-2).people_points)[1] > 0.9


def test_a_person_as_flat_as_the_wall_is_not_lost_with_it():
    scene = room()
    assert len(generous(scene, np.full_like(scene.depth, 2)).people_points) >= 200


def test_depth_of_half_the_size_gives_the_same_place():
    scene = room()
    result = generous(scene, cv2.resize(scene.depth, (320, 240), interpolation=cv2.INTER_NEAREST_EXACT))
    assert result.background_depth.shape == (240, 320)
    assert np.linalg.norm(np.subtract(result.detections_3d[0].centre, scene.centre)) < 0.15


@pytest.mark.parametrize("invalid", [np.nan, 0])
@pytest.mark.parametrize("top_row", [0, 250])
def test_a_person_without_depth_or_in_black_trousers_is_placed_and_no_farther_than_they_are(invalid, top_row):
    scene = room()
    scene.depth[top_row:][scene.person[top_row:]] = invalid
    result = generous(scene)
    assert 2 < np.median(result.people_points[:, 2]) < 3.05
    assert result.detections_3d[0].size[1] > 1.2


def test_scattered_dropouts_do_not_withhold_the_cloud():
    scene = room()
    scene.depth[np.random.default_rng(0).random(scene.depth.shape) < 0.25] = np.nan
    assert judge_points(room(), generous(scene).people_points)[1] > 0.9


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
        assert (stray < 0.05, shins > 0.9) == (True, True)
        assert np.linalg.norm(np.subtract(result.detections_3d[0].centre, rendered.centre)) < 0.15
