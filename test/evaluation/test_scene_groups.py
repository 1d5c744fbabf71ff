import cv2
import pytest

from people_bg_seg.evaluation.labelling.origin import Origin
from people_bg_seg.evaluation.scene_groups import SceneGroups
from people_bg_seg.io.datasets import read_dataset

from support import shared
from varied_scenes import varied_scene


def scenes_of(frames):
    groups = SceneGroups()
    return [groups.scene_of(image, mask > 0, *origin) for image, mask, *origin in frames]


@pytest.mark.parametrize("grey", [False, True])
def test_near_copies_are_one_scene_and_other_pictures_are_not(grey):
    image, mask = varied_scene(0)
    frames = [
        (image, mask),
        (image[:, ::-1], mask[:, ::-1]),
        (image[10:, 25:], mask[10:, 25:]),
        (cv2.resize(image, (640, 480)), cv2.resize(mask, (640, 480))),
        (cv2.add(image, (50, 50, 50, 0)), mask),
        varied_scene(1),
        varied_scene(2),
    ]
    if grey:
        frames = [(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), mask) for image, mask in frames]
    assert scenes_of(frames) == [0, 0, 0, 0, 0, 1, 2]


def test_a_fixed_camera_starts_a_scene_for_other_people_but_not_for_other_times():
    visits = [(1, 60), (1, 250), (2, 160), (2, 60)]
    frames = [
        (*varied_scene(0, person, x), Origin(recording="hall", seconds=60 * minute))
        for minute, (person, x) in enumerate(visits)
    ]
    assert scenes_of(frames) == [0, 0, 1, 0]  # the last stands exactly as the first did


def test_neighbours_in_time_are_one_scene_but_a_journey_is_many():
    frames = [(*varied_scene(step), Origin(recording="drive", seconds=4 * step)) for step in range(7)]
    frames.append((*varied_scene(7), Origin(recording="another", seconds=0)))
    assert scenes_of(frames) == [0, 0, 0, 1, 1, 1, 2, 3]


@pytest.mark.parametrize(
    ("name", "fewest", "most"),
    [("pennfudan", 82, 85), ("rgbd/turning", 1, 3), ("tud_campus", 1, 3), ("pets2009", 1, 9)],
)
def test_real_photographs_are_many_scenes_and_a_short_recording_is_few(name, fewest, most):
    scenes = (sample.load() for sample in read_dataset(shared(name)))
    assert fewest <= len(set(scenes_of((scene.image, scene.classes()[0]) for scene in scenes))) <= most
