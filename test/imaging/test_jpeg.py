import re
from io import BytesIO
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

from people_bg_seg import InputError
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.messages.encodings import decode_compressed

from support import photograph

PICTURE = photograph()[:250, :330]
END = b"\xff\xd9"


def saved(mode="RGB", **options):
    Image.fromarray(PICTURE[..., ::-1]).convert(mode).save(file := BytesIO(), "JPEG", quality=85, **options)
    return file.getvalue()


KINDS = {
    "plain": saved(),
    "grey": saved("L"),
    "4:2:2": saved(subsampling=1),
    "CMYK": saved("CMYK"),
    "progressive": saved(progressive=True),
    "restarts": cv2.imencode(".jpg", PICTURE, [cv2.IMWRITE_JPEG_RST_INTERVAL, 20])[1].tobytes(),
}
QUIRKS = {
    "none": lambda data: data,
    "padding after the end": lambda data: data + bytes(999),
    "another JPEG after the end": lambda data: data + KINDS["grey"],
    "zeros before the end": lambda data: data[:-2] + bytes(99) + END,
    "no end marker": lambda data: data[:-2],
    "bytes between header segments": lambda data: data.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1),
    "an unknown JFIF version": lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\2"),
    "bytes before restart markers": lambda data: re.sub(rb"(?=\xff[\xd0-\xd7])", b"\x12\x34", data),
}
DAMAGE = {
    "cut": lambda data, at: data[:at],
    "cut, with its end marker": lambda data, at: data[:at] + END,
    "cut, in a buffer of zeros": lambda data, at: data[:at] + bytes(200_000) + END,
    "cut, and followed by the next frame": lambda data, at: data[:at] + data,
    "a packet lost": lambda data, at: data[:at] + data[at + 1400 :],
    "a third lost": lambda data, at: data[: at // 2] + data[at // 2 + len(data) // 3 :],
}


def decoded(data):
    return decode_compressed(SimpleNamespace(format="jpeg", data=data))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_cameras_harmless_quirks_change_nothing(kind, quirk):
    expected = np.asarray(Image.open(BytesIO(KINDS[kind])).convert("L" if kind == "grey" else "RGB"))
    image = decoded(QUIRKS[quirk](KINDS[kind]))
    assert cv2.absdiff(image, expected if kind == "grey" else expected[..., ::-1]).max() <= 1


def test_mjpeg_needs_no_huffman_tables():
    data = KINDS["4:2:2"]
    bare = data[: data.index(b"\xff\xc4")] + data[data.index(b"\xff\xda") :]
    assert np.array_equal(decoded(bare), decoded(data))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("quirk", ["none", "bytes between header segments", "bytes before restart markers"])
def test_a_damaged_jpeg_is_refused(kind, damage, quirk):
    data = QUIRKS[quirk](KINDS[kind])
    for share in 0.2, 0.5, 0.85:
        with pytest.raises(InputError):
            decoded(DAMAGE[damage](data, int(share * len(data))))


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "cut.jpg").write_bytes(KINDS["plain"][:9000] + END)
    with pytest.raises(InputError, match=r"cut\.jpg: the JPEG is truncated or corrupt"):
        read_image(tmp_path / "cut.jpg")
