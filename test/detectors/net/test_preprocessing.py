import cv2
import numpy as np
import pytest

from people_bg_seg.detectors.net.preprocessing import GREY, as_input, brightened, network_input
from people_bg_seg.imaging.resizing import resized

from support import photograph


@pytest.mark.parametrize("channels", [(), (3,)], ids=["grey", "colour"])
def test_one_pass_equals_opencvs_steps_at_any_size(channels):
    random = np.random.default_rng(0)
    for _ in range(40):
        image = random.integers(256, size=(*random.integers(1, 150, 2), *channels), dtype=np.uint8)
        width, height = random.integers(1, 100, 2).tolist()
        ours, twin = network_input(image, width, height, brighten=False), as_input(resized(image, width, height))
        assert ours.shape == twin.shape
        assert np.abs(ours[..., :3].astype(int) - twin[..., :3]).max() <= 2
        assert (ours[height:] == GREY).all()
        assert (ours[:, width:] == GREY).all()


@pytest.mark.parametrize("divisor", [1, 3, 20])
def test_a_dark_frame_is_brightened_as_in_training(divisor):
    image = photograph() // divisor
    image.flags.writeable = False
    twin = as_input(brightened(resized(image, 384, 384)))
    assert cv2.absdiff(network_input(image, 384, 384), twin)[..., :3].mean() < 2.5


def test_a_window_of_a_bgra_picture_shrinks_as_its_colours_do():
    picture = network_input(photograph(), 300, 200)[:200, :300]
    ours, twin = (network_input(one, 76, 52, brighten=False)[..., :3] for one in (picture, picture[..., :3]))
    assert np.array_equal(ours, twin)
