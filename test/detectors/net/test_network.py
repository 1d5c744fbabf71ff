import cv2
import numpy as np
import pytest
from skimage import data

from people_bg_seg import InputError, ModelError, Segmenter, Settings
from people_bg_seg.detectors.net.boxes import decode_boxes
from people_bg_seg.detectors.net.constants import NetworkConstants
from people_bg_seg.imaging.boxes import overlaps
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL, levels_of_logits
from people_bg_seg.models.files import PACKAGED_NET, PACKAGED_PARTS
from people_bg_seg.settings import NET_INPUT_SIZES_PX

from support import photograph, street

FACE, SUIT = np.s_[70:170, 185:265], np.s_[260:420, 80:260]


@pytest.fixture(scope="module")
def net():
    return Segmenter(Settings(method="net", detect_obscured=False))


@pytest.mark.parametrize("size", NET_INPUT_SIZES_PX)
@pytest.mark.parametrize("method", ["net", "debp-p+net"])
def test_every_input_size_has_a_table_and_masks_the_astronaut(method, size):
    result = Segmenter(Settings(method=method, net_input_px=size)).process(photograph())
    assert not result.background[FACE].any()
    assert not result.background[SUIT].any()
    assert result.background.any()
    assert overlaps(np.array(result.detections[0].box), np.array([20, 15, 365, 512])) > 0.6


@pytest.mark.parametrize("shape", [(512, 3000), (1500, 512), (513, 1021)])
def test_any_shape_keeps_the_mask_on_the_person(net, shape):
    image = street([], shape[::-1])[0]
    image[-512:, -512:] = photograph()
    confidence = net.process(image).confidence
    assert confidence[-512:, -512:][FACE].mean() > 0.5
    assert confidence[:300, :300].max() < 0.1


@pytest.mark.parametrize("view", [np.rot90, lambda image: image // 6, lambda image: image[..., 1]])
def test_a_lying_dark_or_grey_person_is_masked(net, view):
    face = np.zeros((512, 512, 3), np.uint8)
    face[FACE] = 255
    assert not net.process(view(photograph())).background[np.atleast_3d(view(face)).any(axis=2)].any()


def test_a_photograph_of_things_is_mostly_background(net):
    result = net.process(data.rocket()[..., ::-1])
    assert (result.background > 0).mean() > 0.85
    assert result.detections == []


def test_a_large_person_comes_whole_from_the_coarse_pass_and_a_piece_of_them_is_dropped():
    maps, coarse_pass = np.full((5, 48, 48), -9, np.float32), np.full((5, 16, 16), -9, np.float32)
    maps[:, 12, 22], maps[:, 40, 2] = [0.1, *np.log([10] * 4)], [1, *np.log([2] * 4)]
    coarse_pass[:, 7, 7], coarse_pass[:, 2, 14] = [1.5, *np.log([5, 7, 5, 7])], [1.5, *np.log([1] * 4)]
    boxes, _ = decode_boxes(maps, coarse_pass, np.full(4, 3), 8, NetworkConstants(), 0.5)
    assert boxes == pytest.approx(np.array([[60, 12, 300, 348], [4, 308, 36, 340]]), abs=0.01)


def test_a_long_ribbon_is_refused(net):
    with pytest.raises(InputError, match="too long and thin"):
        net.process(cv2.resize(photograph(), (30_000, 40)))


def test_levels_are_the_logistic_of_the_logits():
    logits = np.float32([-np.inf, -30, -9, -3, 0, 2, 30, np.inf])
    expected = np.maximum(1 / (1 + np.exp(-logits.astype(float))), CONFIDENCE_OF_LEVEL[0])
    assert CONFIDENCE_OF_LEVEL[levels_of_logits(logits)] == pytest.approx(expected, rel=0.025)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not a usable network"),
        (PACKAGED_NET.read_bytes()[:50_000], "not a usable network"),
        (PACKAGED_PARTS.read_bytes(), "not a usable network"),
        (PACKAGED_NET.read_bytes().replace(b"people_bg_seg network", b"some other's network!"), "not written by"),
        (PACKAGED_NET.read_bytes().replace(b"version\x12\x012", b"version\x12\x013"), "version 3"),
        (PACKAGED_NET.read_bytes().replace(b'"input_px":3', b'"input_px":9'), "input_px: "),
    ],
    ids=["missing", "empty", "cut", "other kind", "foreign", "newer", "bad constant"],
)
def test_a_bad_model_is_one_line_with_its_name(tmp_path, capfd, content, cause):
    if content is not None:
        (tmp_path / "mine.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=rf"^[^\n]*mine\.onnx: [^\n]*{cause}[^\n]*$"):
        Segmenter(Settings(net_model=tmp_path / "mine.onnx", threshold=0.5))
    assert capfd.readouterr().err == ""
