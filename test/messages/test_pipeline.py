"""Cameras as they really publish, through the one pipeline of the node and of bags."""

import cv2
import numpy as np
import pytest

from people_bg_seg.faults import Fault, Severity
from people_bg_seg.io.bags.types import build
from people_bg_seg.messages import fields
from people_bg_seg.messages.locating import pairing
from people_bg_seg.messages.locating.mount import BODY_FROM_OPTICAL
from people_bg_seg.messages.topics import COMPRESSED

from cameras import FOCAL, MATRIX, Recorded, image, info, portrait, pose, tf
from support import street

PICTURE, DEPTH = portrait()
PLACES = "people_points", "people_scan", "nearest_person", "tracks", "markers", "detections_3d"


def cloud_of(depth=DEPTH, colour_info=None, **options):
    run = Recorded("people_points", **options)
    run.pipeline.infos.colour = colour_info or info()
    run.take(0, image(1, PICTURE), depth if hasattr(depth, "header") else image(1, depth))
    return run


def middle(run):
    return run.points().mean(axis=0)


def projection(focal):
    return [focal, 0, 159.5, 0, 0, focal, 119.5, 0, 0, 0, 1, 0]


def compressed(text, suffix, pixels):
    data = cv2.imencode(suffix, pixels)[1].ravel()
    return build(COMPRESSED, {"header": fields.header_at(10**9, "lens"), "format": text, "data": data})


WIDER = MATRIX * [[1.24, 1, 1], [1, 1.24, 1], [1, 1, 1]]
BARREL = {"distortion_model": "plumb_bob", "d": [-0.3, 0.1, 0, 0, 0]}


@pytest.mark.parametrize(
    ("topic", "given"),
    [
        ("/camera/image_rect_color/compressed", info(WIDER, p=projection(FOCAL), **BARREL)),
        ("/camera/image", info(WIDER, p=projection(FOCAL))),
        ("/camera/image_raw", info(np.eye(3), p=projection(FOCAL))),
        ("/camera/image_raw", info(np.zeros(9), p=projection(FOCAL))),
        ("/camera/image_raw", info(p=projection(1.24 * FOCAL))),
        ("/camera/image_rect", info()),
    ],
)
def test_p_is_used_for_a_rectified_image_and_k_for_a_raw_one(topic, given):
    expected = cloud_of().points()
    assert cloud_of(colour_info=given, topic=topic).points() == pytest.approx(expected)


def test_a_raw_images_distortion_is_undone():
    plain = cloud_of().points()
    undone = cloud_of(colour_info=info(p=projection(250), **BARREL), topic="/camera/image_raw").points()
    assert undone[:, 0].min() < 1.04 * plain[:, 0].min() < 0


@pytest.mark.parametrize("given", [info(np.eye(3)), info(np.zeros(9)), info(distortion_model="other", d=[1.0])])
def test_an_unusable_camera_info_gives_no_cloud(given):
    run = cloud_of(colour_info=given)
    assert (run.sent, run.faults) == ({}, {Fault.BAD_CAMERA_INFO})


@pytest.mark.parametrize("delay", [-1, 0.4, 1])
def test_every_frame_gets_depth_that_comes_early_or_late(delay):
    run = Recorded("background_depth", method="net", net_input_px=256)
    events = [(n / 30, image(9 + n / 30, PICTURE), None) for n in range(45)]
    events += [(n / 30 + delay, None, image(9 + n / 30, DEPTH + n)) for n in range(45)]
    for event in sorted(events, key=lambda event: event[0]):
        run.take(*event)
    run.pipeline.finish(run.now)
    assert [frame.depth[0, 0] - DEPTH[0, 0] for frame in run.frames] == list(range(45))
    assert run.faults <= ({Fault.DEPTH_STOPPED} if delay < 0 else set())


def test_frames_that_wait_for_depth_are_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr(pairing, "MAX_FRAME_BYTES", 4 * PICTURE.nbytes)
    run = Recorded("people_points")
    for n in range(6):
        run.take(n / 30, image(1 + n / 30, PICTURE))
    assert len(run.frames) == 4


def test_a_frame_waits_for_its_own_depth_and_settles_for_a_near_one():
    run = Recorded("background_depth")
    run.take(0, image(1, PICTURE), image(0.967, DEPTH))
    assert not run.frames
    run.take(0.01, depth=image(1.001, DEPTH + 1))
    run.take(0.03, image(1.033, PICTURE))
    assert len(run.frames) == 1
    run.take(0.2, image(1.06, PICTURE))
    run.pipeline.finish(0.3)
    assert [frame.depth is not None and frame.depth.max() for frame in run.frames] == [4001, 4001, False]


def test_without_stamps_old_depth_is_not_used_again():
    run = Recorded("background_depth")
    for n in range(8):
        run.take(n / 10, image(0, PICTURE), image(0, DEPTH + n) if n < 2 else None)
    assert [frame.depth.max() for frame in run.frames] == [4000, 4001, 4001, 4001]


@pytest.mark.parametrize(("frame", "shift_m"), [("depth_lens", 0.08), ("lens", 0)])
def test_depth_with_its_own_camera_info_is_registered(frame, shift_m):
    """The depth camera is wider, and beside the colour camera, so each surface moves by its own disparity."""
    wide, own = np.full((240, 426), 4000, np.uint16), [[FOCAL, 0, 212.5], *MATRIX[1:]]
    left = 53 - round(FOCAL * shift_m / 1.2)
    wide[:, left : left + 320][DEPTH == 1200] = 1200
    run = Recorded("people_points", "background_depth")
    run.take(0, image(1, PICTURE), image(1, wide, frame))
    assert (run.sent, run.faults) == ({}, {Fault.DEPTH_NOT_ALIGNED})

    run.pipeline.infos.depth = info(own, frame, (426, 240))
    links = ("link", "lens", BODY_FROM_OPTICAL), ("link", "depth_lens", pose(y=-shift_m) @ BODY_FROM_OPTICAL)
    run.pipeline.take_transforms(tf(0, *links), 0, static=True)
    run.take(0.1, image(1.1, PICTURE), image(1.1, wide, frame))
    assert ((run.frames[-1].depth == 1200) == (DEPTH == 1200)).mean() > 0.99
    assert run.sent["background_depth"][0].encoding == "16UC1"
    assert middle(run) == pytest.approx(middle(cloud_of()), abs=0.04)


def test_65535_is_no_measurement():
    run = cloud_of(np.where(DEPTH == 1200, 65535, DEPTH).astype(np.uint16))
    assert not run.sent or 0 < run.points()[:, 2].min() < 2


@pytest.mark.parametrize(("depth", "scale"), [(DEPTH * 10, 0.0001), (DEPTH.astype(np.float32), 0.001)])
def test_other_units_need_depth_scale(depth, scale):
    assert middle(cloud_of(depth, depth_scale=scale)) == pytest.approx(middle(cloud_of()), abs=0.01)
    run = cloud_of(depth)
    assert (run.sent, run.faults) == ({}, {Fault.WRONG_DEPTH_SCALE})


def test_png_depth_is_read_and_jpeg_depth_is_refused_by_name():
    expected = cloud_of().points()
    assert np.array_equal(cloud_of(compressed("16UC1; png compressed ", ".png", DEPTH)).points(), expected)
    run = cloud_of(compressed("16UC1; jpeg compressed mono8", ".jpg", (DEPTH >> 8).astype(np.uint8)))
    assert (run.sent, run.faults, "JPEG" in run.log[0]) == ({}, {Fault.MALFORMED_DEPTH}, True)


@pytest.mark.parametrize("period", [0.05, 0.8])
def test_two_cameras_on_one_topic_are_named_and_give_no_cloud(period):
    run = Recorded("people_points")
    for n in range(8):
        frame = "front" if n % 2 else "rear"
        run.pipeline.infos.colour = info(frame=frame)
        run.take(n * period, image(1 + n * period, PICTURE, frame), image(1 + n * period, DEPTH, frame))
    status = run.health.status()
    assert (status.level, "'front' and 'rear'" in status.message) == (Severity.ERROR, True)
    assert len(run.sent["people_points"]) == (1 if period < 0.5 else 2)  # before the other could be known


def test_a_bug_is_not_blamed_on_the_message_and_keeps_its_traceback(monkeypatch):
    run = Recorded("background_mask")
    monkeypatch.setattr(run.pipeline.segmenter, "process", lambda *_, **__: [][0])
    run.take(0, image(1, PICTURE))
    assert (run.faults, "Traceback" in run.log[0]) == ({Fault.INTERNAL_ERROR}, True)
    assert not run.sent["background_mask"][0].data.any()


def on_a_robot(turn=BODY_FROM_OPTICAL, height=1.3, depth=DEPTH):
    """The robot stands at x = 5 in odom, and faces along y."""
    run = Recorded(*PLACES)
    run.pipeline.take_transforms(tf(0, ("base_footprint", "lens", pose(0.2, 0, height) @ turn)), 0, static=True)
    run.pipeline.take_transforms(tf(0.9, ("odom", "base_footprint", pose(5, yaw=np.pi / 2))), 0, static=False)
    for n in range(5):
        stamp = 1 + n / 10
        run.take(n / 10, image(stamp, PICTURE), None if depth is None else image(stamp, depth))
        run.pipeline.take_transforms(
            tf(stamp, ("odom", "base_footprint", pose(5, yaw=np.pi / 2))), n / 10, static=False
        )
    return run


@pytest.mark.parametrize("turn", [BODY_FROM_OPTICAL, np.eye(4)], ids=["optical", "body"])
def test_people_are_in_the_right_place_in_every_frame(turn):
    run = on_a_robot(turn)
    assert ({name: len(run.sent[name]) for name in PLACES}, run.faults) == (dict.fromkeys(PLACES, 5), set())
    assert (turn[:3, :3] @ middle(run))[0] == pytest.approx(1.2, abs=0.05)
    centre = run.sent["detections_3d"][-1].detections[0].bbox.center.position
    assert (turn[:3, :3] @ [centre.x, centre.y, centre.z])[0] == pytest.approx(1.2, abs=0.2)
    scan, nearest = run.sent["people_scan"][-1], run.sent["nearest_person"][-1]
    assert (scan.header.frame_id, nearest.header.frame_id) == ("base_footprint", "base_footprint")
    assert nearest.range == scan.ranges.min() == pytest.approx(1.4, abs=0.1)
    assert scan.angle_max == pytest.approx(scan.angle_min + (len(scan.ranges) - 1) * scan.angle_increment)
    cloud, (track,) = run.sent["tracks"][-1], run.points("tracks")
    assert (cloud.header.frame_id, " ".join(field.name for field in cloud.fields)) == (
        "odom",
        "x y z vx vy vz id score",
    )
    assert track[[0, 1, 3, 4]] == pytest.approx([4.85, 1.4, 0, 0], abs=0.25)
    assert any(marker.text.startswith(f"#{track[6]:.0f} ") for marker in run.sent["markers"][-1].markers)


def test_a_body_frame_whose_transform_comes_after_the_first_image_is_not_taken_for_optical():
    run = Recorded("people_points")
    run.pipeline.tf_is_starting = True
    run.take(0, image(1, PICTURE), image(1, DEPTH))
    assert not run.sent
    run.pipeline.take_transforms(tf(1, ("base_footprint", "lens", pose(z=1.3))), 0.3, static=False)
    assert middle(run)[0] == pytest.approx(1.2, abs=0.05)


def test_nobody_is_an_infinite_scan_and_the_greatest_range():
    run = Recorded("people_scan", "nearest_person")
    run.pipeline.take_transforms(tf(0, ("base_footprint", "lens", pose(z=1) @ BODY_FROM_OPTICAL)), 0, static=True)
    run.take(0, image(1, street([], (320, 240))[0]))
    (scan,), (nearest,) = run.sent["people_scan"], run.sent["nearest_person"]
    assert (set(scan.ranges), nearest.range, nearest.max_range) == ({np.inf}, 10, 10)


def test_without_depth_there_is_a_scan_but_no_cloud():
    run = on_a_robot(depth=None)
    assert (len(run.sent["people_scan"]), len(run.sent["tracks"]), run.sent["people_points"]) == (5, 5, [])
    assert run.sent["nearest_person"][-1].range < 2


def test_stale_odometry_withholds_only_the_tracks():
    run = on_a_robot()
    run.take(2, image(3, PICTURE), image(3, DEPTH))
    assert [len(run.sent[name]) for name in ("people_points", "people_scan", "tracks")] == [6, 6, 5]
    assert "'odom' to 'base_footprint' is stale" in run.health.status().message


def test_a_camera_under_the_floor_withholds_what_needs_its_pose():
    run = on_a_robot(height=-0.5)
    assert [len(run.sent[name]) for name in ("people_points", "people_scan", "tracks")] == [5, 0, 0]
    assert run.faults == {Fault.BAD_TRANSFORM}
