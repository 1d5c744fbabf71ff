from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from people_bg_seg import InputError
from people_bg_seg.messages.encodings import ImageDecoder, decode_compressed, decode_raw

from support import message, photograph

BGR = cv2.blur(photograph(), (7, 7))[60:140, 180:300]


def mosaic(pattern, image=BGR):
    pixels = np.empty(image.shape[:2], np.uint8)
    for (y, x), colour in zip(np.ndindex(2, 2), pattern, strict=True):
        pixels[y::2, x::2] = image[y::2, x::2, "bgr".index(colour)]
    return pixels


@pytest.mark.parametrize(("encoding", "channels"), [("bgr8", 3), ("rgb8", 3), ("bgra8", 4), ("rgba8", 4), ("mono8", 1)])
def test_conversions_agree_with_cv_bridge(encoding, channels):
    cv_bridge = pytest.importorskip("cv_bridge")
    if not np.__version__.startswith("1."):
        pytest.skip("cv_bridge needs NumPy 1")
    bridge = cv_bridge.CvBridge()
    pixels = np.random.default_rng(0).integers(256, size=(9, 14, channels), dtype=np.uint8).squeeze()
    image = bridge.cv2_to_imgmsg(pixels, encoding)
    assert np.array_equal(decode_raw(image), bridge.imgmsg_to_cv2(image, "mono8" if channels == 1 else "bgr8"))


@pytest.mark.parametrize("order", ["<u2", ">u2"])
@pytest.mark.parametrize("padding", [0, 5])
def test_padded_rows_and_byte_order_are_honoured(order, padding):
    pixels = (BGR[..., ::-1].astype(np.uint16) * 256 + 7).astype(order)
    assert np.array_equal(decode_raw(message(pixels, "rgb16", padding)), BGR)
    assert np.array_equal(decode_raw(message(BGR, "bgr8", padding)), BGR)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns_give_the_right_colours(pattern):
    assert cv2.absdiff(decode_raw(message(mosaic(pattern), f"bayer_{pattern}8")), BGR).mean() < 1.5


@pytest.mark.parametrize(("encoding", "luma"), [("yuv422", 1), ("uyvy", 1), ("yuv422_yuy2", 0), ("yuyv", 0)])
def test_yuv_gives_the_right_colours(encoding, luma):
    pixels = np.empty((2, 2, 2), np.uint8)
    pixels[..., luma], pixels[..., 1 - luma] = 81, (90, 240)  # BT.601's red
    assert np.abs(decode_raw(message(pixels, encoding)) - np.array([0, 0, 255])).max() <= 2


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"encoding": "32FC1"}, "'32FC1'"),
        ({"width": 0}, "empty"),
        ({"step": 10}, "step is 10"),
        ({"data": b"short"}, "holds 5 bytes"),
        ({"width": 9000, "height": 9000}, "64 megapixels"),
        ({"encoding": "yuyv", "width": 7}, "even width"),
    ],
)
def test_a_malformed_message_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        decode_raw(SimpleNamespace(**vars(message(BGR, "bgr8")) | changes))


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("png", BGR),
        ("rgb8; png compressed bgr8", BGR),
        ("rgb8; png compressed rgb8", BGR[..., ::-1]),
        ("bayer_rggb8; png compressed ", mosaic("rggb")),
    ],
)
def test_compressed_images_follow_the_stored_order(text, stored):
    image = decode_compressed(SimpleNamespace(format=text, data=cv2.imencode(".png", stored)[1].tobytes()))
    assert cv2.absdiff(image, BGR).mean() < 1.5


@pytest.mark.parametrize(("text", "cause"), [("16UC1; compressedDepth png", "depth"), ("jpeg", "not a readable image")])
def test_depth_and_rubbish_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        decode_compressed(SimpleNamespace(format=text, data=b"rubbish"))


def yuv_message(image, encoding, padding=0):
    to_yuv = np.array([[0.098, 0.504, 0.257, 16], [0.439, -0.291, -0.148, 128], [-0.071, -0.368, 0.439, 128]])
    yuv, (height, width) = cv2.transform(image, to_yuv), image.shape[:2]
    size = {"yuyv": (width // 2, height), "nv24": (width, height)}.get(encoding, (width // 2, height // 2))
    colour = cv2.resize(yuv[..., 1:], size, interpolation=cv2.INTER_AREA)[..., :: -1 if encoding == "nv21" else 1]
    if encoding == "yuyv":
        return message(np.dstack([yuv[..., 0], colour.reshape(height, width)]), encoding, padding)
    planes = yuv[..., 0], colour.reshape(len(colour), -1)
    data = b"".join(np.pad(plane, ((0, 0), (0, padding * plane.shape[1] // width))).tobytes() for plane in planes)
    return message(planes[0], encoding, padding, data=data)


@pytest.mark.parametrize("padding", [0, 8])
@pytest.mark.parametrize("encoding", ["yuyv", "nv12", "nv21", "nv24"])
def test_every_yuv_layout_gives_the_picture_back(encoding, padding):
    sent = yuv_message(BGR, encoding, padding)
    assert cv2.absdiff(decode_raw(sent), BGR).mean() < 1.5
    sent.data = sent.data[:-3]
    with pytest.raises(InputError, match="bytes"):
        decode_raw(sent)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("name", ["mono", "bayer_rggb", "rgb", "bgra", "rgba"])
def test_any_bit_depth_in_16_bits_gives_the_8_bit_picture(name, bits):
    pixels = {"mono": BGR[..., 1], "bayer_rggb": mosaic("rggb")}.get(name, BGR)
    wide = (pixels.astype(np.uint16) << (bits - 8)) + 3
    if name.endswith("a"):
        pixels, wide = (np.dstack([one, np.full_like(one[..., 0], np.iinfo(one.dtype).max)]) for one in (pixels, wide))
    assert np.array_equal(decode_raw(message(wide, f"{name}16")), decode_raw(message(pixels, f"{name}8")))


def test_10_bit_data_with_a_counter_in_its_first_pixels_gives_a_mask(segmenter):
    grey = photograph()[..., 1]
    wide = (grey * (1000 / 255)).astype(np.uint16)
    wide[0, :8] = 60_000
    result = segmenter.process(decode_raw(message(wide, "mono16")))
    assert not result.blind
    assert np.mean(result.background == segmenter.process(grey).background) > 0.95


@pytest.mark.parametrize("compressed", [False, True])
def test_a_cameras_scale_holds_when_its_scene_dims(compressed):
    decoder = ImageDecoder()
    for dimming in 1, 5, 1, 20, 300:
        grey = (BGR[..., 1].astype(np.uint16) * 16 + 1) // dimming
        png = SimpleNamespace(format="mono16; png compressed ", data=cv2.imencode(".png", grey)[1].tobytes())
        sent = png if compressed else message(grey, "mono16")
        assert np.array_equal(decoder.decode(sent), grey >> 4)


@pytest.mark.parametrize("encoding", ["mono16", "bayer_rggb16"])
@pytest.mark.parametrize(("level", "noise"), [(0, 0), (0, 3), (64, 10), (250, 60), (800, 5), (800, 200)])
def test_a_black_16_bit_frame_is_not_stretched_into_a_scene(segmenter, encoding, level, noise):
    random = np.random.default_rng(0)
    stripes = random.normal(0, noise / 3, (480, 1)) + random.normal(0, noise / 3, 640)
    glow = noise * np.linspace(0, 1, 640) ** 4
    dark = (random.normal(level, noise, (480, 640)) + stripes + glow).clip(0).astype(np.uint16)
    assert segmenter.process(decode_raw(message(dark, encoding))).blind


@pytest.mark.parametrize("scale", [256, 257])
def test_a_black_frame_that_was_widened_from_8_bits_stays_black(scale):
    grey = BGR[..., 1] // 64
    assert np.array_equal(decode_raw(message(grey.astype(np.uint16) * scale, "mono16")), grey)
