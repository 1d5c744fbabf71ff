import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from people_bg_seg import InputError
from people_bg_seg.imaging.image_files import read_image, read_mask

from support import photograph

BGR = photograph()[:60, :90]
GREY = BGR[..., 1]


@pytest.mark.parametrize(
    ("name", "stored", "expected"),
    [
        ("a.png", np.dstack([BGR, np.full_like(GREY, 200)]), BGR),
        ("a.png", BGR.astype(np.uint16) * 257, BGR),
        ("a.png", GREY.astype(np.uint16) * 257, GREY),
        ("a.tif", GREY.astype(np.uint16) * 257, GREY),
        ("a.pgm", GREY.astype(np.uint16) * 257, GREY),
        ("a.bmp", BGR, BGR),
    ],
)
def test_alpha_and_16_bits_give_the_plain_picture(tmp_path, name, stored, expected):
    cv2.imwrite(str(tmp_path / name), stored)
    assert np.array_equal(read_image(tmp_path / name), expected)


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(BGR[..., ::-1])).save(tmp_path / "Été 1.PNG", exif=exif)
    assert np.array_equal(read_image(tmp_path / "Été 1.PNG"), BGR)


def test_a_cut_jpeg_is_refused_not_filled_with_grey(tmp_path):
    (tmp_path / "cut.jpg").write_bytes(cv2.imencode(".jpg", photograph())[1].tobytes()[:20_000])
    with pytest.raises(InputError, match=r"cut\.jpg: .*truncated"):
        read_image(tmp_path / "cut.jpg")


@pytest.mark.parametrize("side", [8001, 12_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    png = bytearray(cv2.imencode(".png", GREY)[1].tobytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(InputError, match="64 megapixels"):
        read_image(tmp_path / "huge.png")


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "LA"])
@pytest.mark.parametrize("value", [1, 255])
def test_masks_in_any_mode_mean_the_same(tmp_path, mode, value):
    mask = GREY > 100
    image = Image.fromarray(mask) if mode == "1" else Image.fromarray(np.uint8(mask) * np.uint8(value)).convert(mode)
    image.save(tmp_path / "mask.png")
    assert np.array_equal(read_mask(tmp_path / "mask.png"), mask)
