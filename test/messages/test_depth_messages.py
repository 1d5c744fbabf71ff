import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from people_bg_seg import InputError
from people_bg_seg.messages.camera_info import lens_of
from people_bg_seg.messages.depth import decode_depth, in_metres
from people_bg_seg.settings import Rectification

from support import message

MILLIMETRES = np.array([[0, 500, 1234], [3000, 4001, 9000]], np.uint16)


def compressed(text, values, scale=0, offset=0):
    return SimpleNamespace(
        format=text, data=struct.pack("<iff", 0, scale, offset) + cv2.imencode(".png", values)[1].tobytes()
    )


@pytest.mark.parametrize("order", "<>")
def test_raw_depth_is_read_in_either_unit_and_byte_order(order):
    for pixels, encoding in (
        (MILLIMETRES.astype(f"{order}u2"), "16UC1"),
        ((MILLIMETRES / 1000).astype(f"{order}f4"), "32FC1"),
    ):
        assert in_metres(decode_depth(message(pixels, encoding, padding=3))) == pytest.approx(MILLIMETRES / 1000)


def test_compressed_depth_is_read():
    assert np.array_equal(decode_depth(compressed("16UC1; compressedDepth png", MILLIMETRES)), MILLIMETRES)
    metres = decode_depth(compressed("32FC1; compressedDepth", np.uint16([[0, 4041, 1516]]), 10100, -1009))
    assert metres == pytest.approx(np.array([[np.nan, 2, 4]]), nan_ok=True)


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (compressed("16UC1; compressedDepth rvl", MILLIMETRES), "RVL"),
        (compressed("jpeg", MILLIMETRES), "JPEG depth"),
        (compressed("16UC1; compressedDepth", MILLIMETRES.astype(np.uint8)), "16-bit"),
        (SimpleNamespace(format="32FC1; compressedDepth", data=b"1"), "not a readable image"),
        (message(MILLIMETRES, "bgr8"), "16UC1 or 32FC1"),
        (message(MILLIMETRES, "32FC1"), "step is 6"),
    ],
)
def test_other_depth_is_refused_by_name(sent, cause):
    with pytest.raises(InputError, match=cause):
        decode_depth(sent)


def test_intrinsics_follow_the_region_of_interest_and_binning():
    roi = SimpleNamespace(x_offset=100, y_offset=20, width=640, height=480)
    matrix = [1000, 0, 639.5, 0, 1000, 359.5, 0, 0, 1]
    info = SimpleNamespace(
        k=matrix, p=[0] * 12, d=[], distortion_model="", width=1280, height=720, roi=roi, binning_x=2, binning_y=2
    )
    assert lens_of(info, (240, 320), Rectification.AUTO).matrix.tolist() == [
        [500, 0, 269.5],
        [0, 500, 169.5],
        [0, 0, 1],
    ]
    with pytest.raises(InputError, match="not the image's 320x180"):
        lens_of(info, (180, 320), Rectification.AUTO)
