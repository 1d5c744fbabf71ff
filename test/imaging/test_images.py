import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from people_bg_seg import InputError
from people_bg_seg.imaging.image_files import count_pages, read_image, read_mask, read_pages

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


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm"])
@pytest.mark.parametrize("picture", [BGR, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize("bits", [10, 12, 14])
def test_fewer_bits_of_data_in_a_16_bit_file_give_the_plain_picture(tmp_path, suffix, picture, bits):
    cv2.imwrite(str(tmp_path / f"a{suffix}"), (picture.astype(np.uint16) << (bits - 8)) + 1)
    assert np.array_equal(read_image(tmp_path / f"a{suffix}"), picture)


@pytest.mark.parametrize("suffix", [".PNG", ".jpg", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"Été 1{suffix}", Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(BGR[..., ::-1]).save(path, exif=exif)
    with Image.open(path) as image:
        assert np.array_equal(read_image(path)[..., ::-1], ImageOps.exif_transpose(image))


@pytest.mark.parametrize("suffix", [".tif", ".png", ".webp"])
def test_every_page_or_frame_is_read(tmp_path, suffix):
    pages = [np.roll(BGR, 9 * number, axis=1) for number in range(3)]
    first, *others = (Image.fromarray(page[..., ::-1]) for page in pages)
    first.save(path := tmp_path / f"a{suffix}", save_all=True, append_images=others, lossless=True)
    assert count_pages(path) == 3
    assert np.array_equal(list(read_pages(path)), pages)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", [".tif", ".png"])
@pytest.mark.parametrize("share", [0.34, 0.5, 0.9])
def test_a_cut_file_of_several_pages_does_not_pass_for_its_first(tmp_path, suffix, share):
    first, *others = (Image.fromarray(np.roll(BGR, 9 * number, axis=1)) for number in range(3))
    first.save(path := tmp_path / f"a{suffix}", save_all=True, append_images=others, compression="tiff_lzw")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert count_pages(path) > 1
    with pytest.raises(InputError):
        list(read_pages(path))


def test_the_pages_of_a_16_bit_tiff_share_one_scale(tmp_path):
    pages = [BGR, BGR // 8]
    cv2.imwritemulti(str(tmp_path / "a.tif"), [page.astype(np.uint16) * 16 + 1 for page in pages])
    assert np.array_equal(list(read_pages(tmp_path / "a.tif")), pages)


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
