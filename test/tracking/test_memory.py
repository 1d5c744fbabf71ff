import cv2
import numpy as np
import pytest

from people_bg_seg import Detection, Segmenter, Settings
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.tracking.history import History

from scenes import flickers, painted_out
from support import photograph, shared, street

SCENERY = cv2.resize(photograph(), (1100, 480))
NOBODY = np.zeros((480, 640), np.uint8)


def panned(frame):
    return SCENERY[:, 20 * frame : 20 * frame + 640]


def follow(history, image, stamp, levels, boxes):
    return history.follow(np.ascontiguousarray(image), stamp, levels, boxes, 0.5)[:2]


def person_at(x):
    levels = NOBODY.copy()
    levels[100:300, x : x + 60] = 255
    return levels


def test_a_lost_person_follows_the_image_for_three_frames():
    memory = History(3, 0.03)
    follow(memory, panned(0), 0, person_at(300), [])
    for frame in 1, 2, 3:
        levels = follow(memory, panned(frame), frame / 30, NOBODY, [])[0]
        assert np.argwhere(levels > 128).mean(axis=0) == pytest.approx((200, 330 - 20 * frame), abs=5)
    assert follow(memory, panned(4), 4 / 30, NOBODY, [])[0].max() < 40


@pytest.mark.parametrize(("moving", "expected"), [(True, [190, 190, 190, 190]), (False, [190, 175, 190, 175])])
def test_a_wavering_level_is_held_only_while_the_camera_moves(moving, expected):
    memory = History(3, 0.03)
    shown = [
        follow(memory, panned(frame * moving), frame / 30, NOBODY + level, [])[0][240, 320]
        for frame, level in enumerate([190, 175, 190, 175, 100])
    ]
    assert shown[:4] == expected
    assert shown[4] < 175


@pytest.mark.parametrize(("stamp", "width"), [(9.9, 640), (11, 640), (10.1, 600)])
def test_a_jump_in_time_or_a_new_size_forgets(stamp, width):
    memory, box = History(3, 0.03), [Detection((300, 100, 360, 300), 0.9)]
    (before,) = follow(memory, panned(0), 10, person_at(300), box)[1]
    levels, (after,) = follow(memory, panned(0)[:, :width], stamp, NOBODY[:, :width], box)
    assert not levels.any()
    assert after.track_id != before.track_id


def test_identities_survive_a_fast_pan_a_gap_and_a_change_of_order():
    memory, ids = History(3, 0.03), []
    for frame in range(10):
        boxes = [Detection((x - 20 * frame, 100, x + 30 - 20 * frame, 300), 0.9) for x in (300, 500)]
        shown = [] if frame in (4, 5) else boxes[:: (-1) ** frame]
        ids += [
            [
                d.track_id
                for d in sorted(follow(memory, panned(frame), frame / 30, NOBODY, shown)[1], key=lambda d: d.box)
            ]
        ]
    assert ids == [[1, 2]] * 4 + [[], []] + [[1, 2]] * 4


def test_only_stamped_frames_use_or_change_the_memory():
    segmenter, image, empty = Segmenter(), cv2.resize(photograph(), (640, 480)), street([])[0]
    plain = segmenter.process(image)
    first = segmenter.process(image, stamp=0)
    for _ in range(5):
        assert segmenter.process(empty).person.mean() < 10
    second = segmenter.process(image, stamp=0.03)
    assert np.array_equal(second.background, plain.background)
    assert (plain.detections[0].track_id, first.detections[0].track_id, second.detections[0].track_id) == (None, 1, 1)
    assert segmenter.process(empty, stamp=0.06).person.mean() > 50


@pytest.mark.parametrize("detect", [True, False])
def test_a_second_of_identical_pixels_is_blind_until_one_changes(detect):
    segmenter, image = Segmenter(Settings(method="net", detect_frozen=detect)), street()[0]
    reasons = [segmenter.process(image, stamp=frame / 4).blind for frame in range(6)]
    assert ["frozen" in (reason or "") for reason in reasons] == [False] * 4 + [detect] * 2
    assert segmenter.process(image).blind is None
    image[:, 7, 0] ^= 1
    assert segmenter.process(image, stamp=1.5).blind is None


def test_stamps_halve_the_leak_of_painted_out_people_for_little_background():
    scenes = [sample.load() for sample in read_dataset(shared("tud_campus"))]
    person, background = np.array([scene.classes() for scene in scenes]).swapaxes(0, 1)
    segmenter, images = Segmenter(), list(painted_out(scenes))
    plain, stamped = (
        np.array(
            [segmenter.process(image, n / 25 if stamps else None).background > 0 for n, image in enumerate(images)]
        )
        for stamps in (False, True)
    )
    assert not (stamped & ~plain).any()
    assert stamped[7::8][person[7::8]].mean() < plain[7::8][person[7::8]].mean() / 2
    assert plain[background].mean() - stamped[background].mean() <= 0.02


def test_stamps_halve_the_flicker_from_a_moving_camera():
    segmenter, images = Segmenter(), [read_image(path) for path in sorted(shared("eth_crossing/images").iterdir())]
    plain, stamped = (
        flickers([segmenter.process(image, n / 14 if stamps else None).background for n, image in enumerate(images)])
        for stamps in (False, True)
    )
    assert stamped <= plain / 2
