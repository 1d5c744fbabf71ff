import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from people_bg_seg import InputError, Segmenter, Settings
from people_bg_seg.evaluation.evaluate import Evaluation
from people_bg_seg.imaging.boxes import overlaps
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.settings import Extension, Method

from support import pedestrian_settings, photograph, shared, street


@pytest.mark.parametrize("person", [(320, 260, 280), (100, 200, 130), (500, 240, 440), (630, 250, 250)])
def test_a_person_is_not_background_wherever_they_stand(part_segmenter, person):
    image, mask = street([person])
    background = part_segmenter.process(image).background > 0
    assert background[mask > 0].mean() < 0.01
    assert background.mean() > 0.2


@pytest.mark.parametrize("size", [(320, 240), (640, 480), (1920, 1080), (481, 853)])
def test_the_best_box_is_on_the_person_at_any_size(part_segmenter, size):
    x, y, height = 0.3 * size[0], 0.55 * size[1], 0.6 * size[1]
    best = part_segmenter.process(street([(x, y, height)], size)[0]).detections[0]
    truth = np.array([x - 0.17 * height, y - height / 2, x + 0.17 * height, y + height / 2])
    assert overlaps(np.array(best.box), truth) > 0.7
    assert 0.5 < best.score <= 1


def test_an_empty_room_is_mostly_background_with_no_boxes(segmenter):
    result = segmenter.process(street([])[0])
    assert (result.blind, result.detections) == (None, [])
    assert not result.unknown.any()
    assert (result.background > 0).mean() > 0.95


@pytest.mark.parametrize("extension", Extension)
@pytest.mark.parametrize("method", Method)
def test_one_threshold_on_the_confidence_gives_every_variants_mask(method, extension):
    image, mask = street()
    result = Segmenter(Settings(method=method, extension=extension)).process(image)
    assert (result.confidence.dtype, result.confidence.shape) == (np.float32, mask.shape)
    assert 0 <= result.confidence.min() < result.confidence.max() <= 1
    assert np.array_equal(result.person, np.where(result.confidence >= result.threshold, 255, 0))
    assert np.array_equal(result.background, 255 - result.person)
    assert result.confidence[mask > 0].mean() > 1.5 * result.confidence[mask == 0].mean()


@pytest.mark.parametrize("threshold", [1e-9, 0.25, 0.3, 1])
def test_a_fixed_threshold_is_obeyed(threshold):
    result = Segmenter(Settings(threshold=threshold)).process(street()[0])
    assert np.array_equal(result.person > 0, result.confidence >= np.float32(threshold))


def test_a_mirrored_image_gives_nearly_the_mirrored_confidence(part_segmenter):
    image = street([(200, 260, 280)])[0]
    plain, mirrored = (part_segmenter.process(view).confidence for view in (image, image[:, ::-1]))
    assert np.corrcoef(plain.ravel(), mirrored[:, ::-1].ravel())[0, 1] > 0.97


def test_a_smaller_minimum_height_finds_a_distant_person(part_segmenter):
    image = street([(300, 200, 64)])[0]
    assert part_segmenter.process(image).detections == []
    assert len(Segmenter(pedestrian_settings(min_person_height_px=60)).process(image).detections) == 1


def test_a_range_and_intrinsics_set_the_smallest_person():
    image, intrinsics = street([(300, 200, 64)])[0], [[400, 0, 320], [0, 400, 240], [0, 0, 1]]
    near, far = (Segmenter(pedestrian_settings(max_range_m=metres)) for metres in (3, 10))
    assert len(far.process(image, intrinsics=intrinsics).detections) == 1
    assert far.process(image).detections == near.process(image, intrinsics=intrinsics).detections == []


def test_strides_and_threads_change_nothing(segmenter):
    image = photograph()[::-1, ::2, ::-1]
    expected = segmenter.process(image.copy()).confidence
    frozen = np.asfortranarray(image)
    frozen.flags.writeable = False
    with ThreadPoolExecutor(3) as callers:
        for result in callers.map(Segmenter(Settings(threads=3)).process, [image, frozen] * 3):
            assert np.array_equal(result.confidence, expected)


def test_grey_equals_colourless_bgr(segmenter):
    grey = photograph()[..., 1]
    assert np.array_equal(segmenter.process(grey).confidence, segmenter.process(np.dstack([grey] * 3)).confidence)


@pytest.mark.parametrize("side", [512, 1200])
def test_a_result_outlives_its_image_and_later_frames(segmenter, side):
    image = cv2.resize(photograph(), (side, side))
    expected = segmenter.process(image)
    confidence, detections, by_words = expected.confidence, expected.detections, expected.bow_detections
    result = segmenter.process(image)
    image[:], result.background[:] = 0, 7
    segmenter.process(street()[0])
    assert np.array_equal(result.confidence, confidence)
    assert (result.detections, result.bow_detections) == (detections, by_words)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "NumPy array"),
        (np.zeros((50, 50, 3), np.float32), "uint8"),
        (np.zeros((50, 50, 4), np.uint8), "shape"),
        (np.zeros((0, 50), np.uint8), "shape"),
        (np.broadcast_to(np.uint8(0), (8001, 8000)), "64 megapixels"),
        (np.broadcast_to(np.uint8(0), (100, 50_000)), "raise min_person_height_px"),
    ],
)
def test_a_bad_image_is_refused_with_its_cause(segmenter, image, cause):
    with pytest.raises(InputError, match=cause):
        segmenter.process(image)


def test_the_library_imports_no_ros_and_nothing_for_training():
    code = (
        "import sys; from people_bg_seg import Segmenter; Segmenter().warm_up();"
        "assert not {'rclpy', 'matplotlib', 'torch', 'sklearn', 'people_bg_seg.training'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "smallest", "floors"), [("tud_campus", None, (0.93, 0.84)), ("pets2009", 60, (0.98, 0.95))]
)
def test_the_packaged_model_reaches_the_papers_auc(name, smallest, floors):
    evaluation = Evaluation(Settings(method="debp-p", min_person_height_px=smallest))
    for sample in read_dataset(shared(name)):
        evaluation.add(sample, sample.load())
    assert evaluation.curve.auc(1) >= floors[0]
    assert evaluation.curve.auc(10) >= floors[1]


def test_a_segmenter_that_takes_over_keeps_its_own_settings_and_knows_of_a_frozen_camera():
    covered = photograph()
    covered[:, :300] = 40, 60, 90
    old, new = (Segmenter(Settings(threads=1, detect_obscured=looks)) for looks in (False, True))
    assert not any(old.process(covered, stamp).unknown.any() for stamp in (0, 0.3, 0.6))
    new.continue_from(old)
    assert new.process(covered, 0.9).unseen.obscured is not None
    assert "frozen" in new.process(covered, 1.2).blind
