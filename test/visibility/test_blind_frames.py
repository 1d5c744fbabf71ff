import cv2
import numpy as np
import pytest

from people_bg_seg import Segmenter, Settings
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.visibility.blind import why_blind

from support import photograph, shared, street

SIZES = [(160, 120), (640, 480), (1920, 1080)]


def noisy(image, deviation):
    return (image + np.random.default_rng(0).normal(0, deviation, image.shape)).round().clip(0, 255).astype(np.uint8)


def flat(size, colour):
    return np.full((*size[::-1], 3), colour, float)


def glow(size):
    """Light through a finger."""
    ys, xs = np.mgrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    return np.exp(-(xs**2 + ys**2))[..., None] * [20, 40, 200]


def through_jpeg(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], cv2.IMREAD_COLOR)


def with_clock(image):
    return cv2.putText(image, "12:00:00", (4, len(image) // 20), 0, len(image) / 700, (255, 255, 255), 1)


BLIND = {
    "black": lambda size: noisy(flat(size, 0), 0),
    "black with a clock": lambda size: with_clock(noisy(flat(size, 0), 1)),
    "lens cap at high gain": lambda size: noisy(flat(size, 20), 8),
    "saturated": lambda size: noisy(flat(size, 255), 1),
    "one colour": lambda size: noisy(flat(size, (0, 135, 0)), 0),
    "grey card": lambda size: noisy(flat(size, 128), 2),
    "finger": lambda size: noisy(glow(size), 3),
    "finger through JPEG": lambda size: through_jpeg(noisy(glow(size), 3)),
    "frosted": lambda size: noisy(cv2.resize(cv2.GaussianBlur(photograph(), (0, 0), 40), size), 1),
    "uniform noise": lambda size: np.random.default_rng(0).integers(256, size=(*size[::-1], 3), dtype=np.uint8),
    "noise through JPEG": lambda size: through_jpeg(noisy(flat(size, 128), 40)),
    "coarse noise": lambda size: cv2.resize(noisy(flat((size[1] // 3, size[1] // 4), 128), 40), size),
    "row noise": lambda size: noisy(flat((1, size[1]), 60), 20).repeat(size[0], axis=1),
}
SEEING = {
    "photograph": lambda size: cv2.resize(photograph(), size),
    "dim room": lambda size: noisy(0.1 * cv2.resize(photograph(), size), 2),
    "wall and floor": lambda size: street([], size)[0],
    "dim wall and floor": lambda size: noisy(0.2 * street([], size)[0], 2),
    "clean wall and floor": lambda size: noisy(
        flat(size, 180) - 20 * (np.arange(size[1]) > size[1] / 2)[:, None, None], 0
    ),
}


def assert_all_unknown(result, cause=""):
    assert cause in result.blind
    assert not result.background.any()
    assert result.unknown.all()
    assert result.person.all()
    assert (result.confidence == 1).all()
    assert result.detections == []


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", BLIND)
def test_a_frame_without_a_scene_is_unknown(segmenter, name, size):
    assert_all_unknown(segmenter.process(BLIND[name](size)))


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", SEEING)
def test_a_dim_or_plain_scene_is_not_blind(name, size):
    assert why_blind(SEEING[name](size)) is None


@pytest.mark.parametrize("shape", [(1, 1), (31, 500), (500, 31), (2000, 33)])
def test_an_image_too_small_to_examine_is_unknown(segmenter, shape):
    assert_all_unknown(segmenter.process(cv2.resize(photograph(), shape[::-1])), "too small")


def test_an_image_shorter_than_the_smallest_person_is_unknown_at_any_threshold():
    assert_all_unknown(Segmenter(Settings(min_person_height_px=600, threshold=1)).process(photograph()), "600 px")


def test_real_photographs_are_not_blind_even_in_the_dark():
    images = [read_image(sample.path) for sample in read_dataset(shared("people/test"))]
    verdicts = [why_blind(view) for image in images for view in (image, noisy(0.2 * image, 2))]
    assert np.mean([verdict is not None for verdict in verdicts]) < 0.005
