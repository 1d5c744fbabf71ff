from functools import cache

import cv2
import numpy as np
import pytest

from people_bg_seg import Segmenter, Settings
from people_bg_seg.faults import Fault
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.visibility.frozen import FrozenCheck, FrozenDepthCheck

from support import photograph, shared, street


@cache
def scene(name):
    picture = cv2.resize(photograph(), (320, 240), interpolation=cv2.INTER_AREA)
    strip = np.full_like(picture, 255)
    strip[100:140] = picture[100:140]
    scenes = {"photograph": picture, "grey": picture[..., 1], "plain": street([], (320, 240))[0], "strip": strip}
    return scenes.get(name, jpeg(picture, 70))


def exposure(name, number, deviation=2.0):
    noise = deviation * np.random.default_rng(number).standard_normal(scene(name).shape, np.float32)
    return np.where(scene(name) == 255, 255, scene(name) + noise).round().clip(0, 255).astype(np.uint8)


def jpeg(image, quality):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1], cv2.IMREAD_UNCHANGED)


def captioned(image, number, y=13):
    return cv2.putText(image.copy(), f"12:00:{number * 37:04}", (8, y), 0, 0.45, (255, 255, 255), 1)


def any_quality(number, low=50, high=96):
    return np.random.default_rng(number).integers(low, high)


def verdicts(frame, rate_hz=10, seconds=2.0, check=FrozenCheck):
    check = check()
    return [check.is_frozen(frame(number), number / rate_hz) for number in range(round(seconds * rate_hz) + 1)]


FROZEN = {
    **{f"{count} buffers": lambda name, n, count=count: exposure(name, n % count) for count in (1, 2, 3, 4)},
    "clock": lambda name, n: captioned(exposure(name, 0), n),
    "clock and counter through JPEG": lambda name, n: jpeg(captioned(captioned(exposure(name, 0), n), n, 236), 80),
    "buffers and a clock": lambda name, n: captioned(exposure(name, n % 3), n, 130),
    "any quality": lambda name, n: jpeg(exposure(name, 0), any_quality(n)),
    "high qualities": lambda name, n: jpeg(exposure(name, 0), any_quality(n, 85, 101)),
    "falling quality": lambda name, n: jpeg(exposure(name, 0), 95 - n),
    "any quality and a clock": lambda name, n: jpeg(captioned(exposure(name, 0), n), any_quality(n)),
}
LIVE = {
    "raw": exposure,
    "faint noise": lambda name, n: exposure(name, n, 0.4),
    "clock": lambda name, n: captioned(exposure(name, n), n),
    **{f"quality {q}": lambda name, n, q=q: jpeg(exposure(name, n, 1), q) for q in (30, 75, 95)},
    "any quality": lambda name, n: jpeg(exposure(name, n, 1.5), any_quality(n)),
    "two qualities": lambda name, n: jpeg(exposure(name, n, 1), 80 + n % 2),
    "each frame twice": lambda name, n: exposure(name, n // 2),
}


@pytest.mark.parametrize("name", ["photograph", "grey"])
@pytest.mark.parametrize("kind", FROZEN)
def test_a_frozen_camera_is_noticed_within_one_and_a_half_seconds(kind, name):
    found = verdicts(lambda number: FROZEN[kind](name, number))
    assert not any(found[:10])
    assert all(found[14:])


@pytest.mark.parametrize("rate_hz", [4, 30])
def test_four_buffers_are_noticed_in_time_at_any_rate(rate_hz):
    assert verdicts(lambda number: exposure("grey", number % 4), rate_hz, 1.5)[-1]


@pytest.mark.parametrize("name", ["photograph", "grey", "plain", "strip", "decoded JPEG"])
@pytest.mark.parametrize("kind", LIVE)
def test_a_live_camera_on_a_still_scene_is_never_frozen(kind, name):
    assert not any(verdicts(lambda number: LIVE[kind](name, number)))


def test_someone_who_moves_in_a_stream_without_noise_is_not_a_clock():
    still = exposure("photograph", 0)
    assert not any(verdicts(lambda n: cv2.rectangle(still.copy(), (5 * n, 100), (5 * n + 20, 170), (0, 0, 0), -1)))


def test_a_frozen_frame_is_blind_until_the_camera_recovers_or_time_jumps_back():
    segmenter = Segmenter(Settings(method="net", threads=1))
    results = [segmenter.process(exposure("photograph", number % 2), stamp=number / 4) for number in range(6)]
    assert results[-1].unseen.problem.fault is Fault.FROZEN_IMAGE
    assert not results[-1].background.any()
    assert segmenter.process(exposure("photograph", 0), stamp=0).blind is None
    assert segmenter.process(exposure("photograph", 9), stamp=2).blind is None


def depth(number):
    metres = np.random.default_rng(number).normal(3, 0.0004, (120, 160)).round(3).astype(np.float32)
    metres[:100] = np.nan
    return metres


@pytest.mark.parametrize("buffers", [1, 2, 4])
def test_frozen_depth_is_noticed_within_one_and_a_half_seconds(buffers):
    found = verdicts(lambda number: depth(number % buffers), check=FrozenDepthCheck)
    assert not any(found[:10])
    assert all(found[14:])


@pytest.mark.parametrize("frame", [depth, lambda _: np.full((120, 160), np.inf, np.float32)])
def test_live_depth_of_a_still_scene_or_of_nothing_in_range_is_never_frozen(frame):
    assert not any(verdicts(frame, seconds=3, check=FrozenDepthCheck))


def test_a_real_fixed_camera_on_an_empty_office_is_never_frozen():
    images, depths = (sorted(shared(f"rgbd/office_walk/{kind}").iterdir()) for kind in ("images", "depth"))
    assert not any(verdicts(lambda number: read_image(images[number])))
    assert not any(verdicts(lambda number: jpeg(read_image(images[number]), any_quality(number))))
    assert not any(verdicts(lambda n: cv2.imread(str(depths[n]), -1) / np.float32(1000), check=FrozenDepthCheck))
