"""The packaged cover network, on obstructions that were painted independently of its training."""

from functools import cache

import cv2
import numpy as np
import pytest
from painted import (
    HARMLESS,
    MATERIALS,
    SHAPES,
    bright_window,
    covered,
    defocused,
    foggy,
    lamp,
    over_exposed,
    with_glare,
)

from people_bg_seg import ModelError, Segmenter, Settings
from people_bg_seg.evaluation.views import darkened
from people_bg_seg.faults import BlindFrame, Fault
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.models.files import PACKAGED_COVER, PACKAGED_NET
from people_bg_seg.settings import Method
from people_bg_seg.visibility.check import VisibilityCheck
from people_bg_seg.visibility.cover_network import Cause

from scenes import camera_pose, hall
from support import ROOT, photograph, shared


@pytest.fixture
def random():
    return np.random.default_rng(0)


@cache
def check():
    return VisibilityCheck(Settings())


def unknown(image):
    try:
        obscured = check().unseen(image, None).obscured
    except BlindFrame:
        return np.ones(image.shape[:2], bool)
    return np.zeros(image.shape[:2], bool) if obscured is None else obscured > 0


@cache
def scenes_with_people(every=10):
    scenes = (sample.load() for sample in read_dataset(shared("people/test"))[::every])
    return [scene for scene in scenes if scene.classes()[0].any()]


def taped(share=0.4):
    image = photograph()[:, ::-1].copy()
    image[:, : int(share * image.shape[1])] = 20
    return image


@pytest.mark.parametrize("method", [Method.DEBP_P, Method.NET, Settings().method])
def test_a_covered_part_is_unknown_with_its_cause_under_any_method(method):
    result = Segmenter(Settings(method=method, threads=1)).process(taped())
    assert result.blind is None
    assert (result.unseen.problem.fault, result.unseen.problem.text) == (Fault.OBSCURED, Cause.COVER.value)
    assert result.unknown[:, :200].all()
    assert not result.background[:, :200].any()
    assert not result.unknown[:, 260:].any()


@pytest.mark.parametrize("edge_px", [0, 14])
@pytest.mark.parametrize("material", MATERIALS)
def test_at_most_a_twentieth_of_a_cover_passes_for_seen(material, edge_px, random):
    missed = []
    for number, scene in enumerate(scenes_with_people()[:20]):
        share = (0.3, 0.5, 0.7, 0.95)[number % 4]
        image, region = covered(scene.image, random, material, SHAPES[number % 5], share, edge_px)
        missed.append(~unknown(image)[region])
    assert np.concatenate(missed).mean() <= 0.05


def dazzled(scene, kind):
    return with_glare(scene.image, max(scene.people, key=lambda person: person.patch.sum()).box, kind)


DEGRADED = {
    **{kind: lambda scene, _, kind=kind: dazzled(scene, kind) for kind in ("bloom", "sun", "disc")},
    "over-exposure": lambda scene, _: over_exposed(scene.image, 6),
    "fog": lambda scene, random: foggy(scene.image, random, 0.15),
    "thick fog": lambda scene, random: foggy(scene.image, random, 0.04),
    "defocus": lambda scene, random: defocused(scene.image, random),
}


@pytest.mark.parametrize("kind", DEGRADED)
def test_glare_fog_and_defocus_leak_at_most_three_percent(segmenter, kind, random):
    leaked = [
        segmenter.process(DEGRADED[kind](scene, random)).background[scene.classes()[0]] > 0
        for scene in scenes_with_people(1 if kind == "disc" else 10)  # one missed disc would decide a small sample
    ]
    assert np.concatenate(leaked).mean() <= 0.03


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        (Cause.GLARE, lambda image, _: with_glare(image, (120, 150, 330, 480), "bloom")),
        (Cause.FOG, lambda image, random: foggy(image, random, 0.12)),
        (Cause.DEFOCUS, lambda image, random: defocused(image, random, 10)),
    ],
)
def test_the_cause_is_named(segmenter, cause, spoil, random):
    assert segmenter.process(spoil(photograph(), random)).unseen.problem.text == cause.value


def test_real_mud_and_some_real_rain_are_unknown():
    assert unknown(read_image(shared("lens/mud/0000.jpg"))).mean() > 0.1
    assert np.mean([unknown(read_image(path)).mean() for path in shared("lens/rain").iterdir()]) > 0.1


@pytest.mark.parametrize("view", [lambda image, _: image, darkened], ids=["plain", "dark"])
def test_at_most_a_hundredth_of_clean_photographs_is_unknown(view, random):
    images = (view(sample.image(), random) for sample in read_dataset(shared("people/test")))
    assert np.mean([unknown(image).mean() for image in images]) <= 0.01


@pytest.mark.parametrize("name", ["office_walk", "office_seated", "turning", "kitchen"])
def test_at_most_a_hundredth_of_real_recordings_is_unknown(name):
    paths = sorted(shared(f"rgbd/{name}/images").iterdir())[::2]
    assert np.mean([unknown(read_image(path)).mean() for path in paths]) <= 0.01


@pytest.mark.parametrize("paint", HARMLESS)
def test_plain_scenes_windows_and_lamps_are_neither_blind_nor_obscured(paint, random):
    photo = read_image(shared("rgbd/kitchen/images/0005.jpg")) if paint in (bright_window, lamp) else photograph()
    for _ in range(5):
        assert check().unseen(paint(photo, random), None).problem is None


@pytest.mark.parametrize("yaw", [0.6, 0.7])
def test_a_simulators_pale_tiles_are_no_fog(yaw):
    assert check().unseen(hall(camera_pose(1, 0, yaw, 0.9, 0.1), [], size=(320, 240)).image, None).problem is None


def test_the_robots_own_body_is_no_cover(tmp_path):
    cv2.imwrite(
        str(tmp_path / "robot.png"), 255 * (taped() == 20).all(axis=(0, 2)).astype(np.uint8)[None].repeat(512, 0)
    )
    with_body = VisibilityCheck(Settings(ignore_mask=tmp_path / "robot.png"))
    assert with_body.unseen(taped(), None).problem is None
    unseen = with_body.unseen(taped(0.7), None)
    assert unseen.obscured[:, 210:350].all()
    assert not (unseen.obscured & unseen.ignored).any()


@pytest.mark.parametrize("size", [(160, 120), (480, 640), (1920, 1080)])
@pytest.mark.parametrize("grey", [False, True])
def test_a_cover_is_found_at_any_size_and_in_grey(size, grey):
    clean, hidden = (cv2.resize(image[..., 1] if grey else image, size) for image in (photograph(), taped()))
    assert not unknown(clean).any()
    assert unknown(hidden).mean() == pytest.approx(0.42, abs=0.04)


def test_the_search_for_covers_can_be_turned_off():
    assert VisibilityCheck(Settings(detect_obscured=False)).unseen(taped(), None).obscured is None


def test_a_wrong_damaged_or_newer_model_file_is_refused_by_name(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(PACKAGED_COVER.read_bytes()[:5000])
    (tmp_path / "new.onnx").write_bytes(PACKAGED_COVER.read_bytes().replace(b"version\x12\x011", b"version\x12\x019"))
    causes = {PACKAGED_NET: "train cover", tmp_path / "cut.onnx": "not a usable", tmp_path / "new.onnx": "version 9"}
    for path, cause in causes.items():
        with pytest.raises(ModelError, match=f"{path.name}.*{cause}"):
            VisibilityCheck(Settings(cover_model=path))


def test_a_stored_network_of_format_1_still_works():
    """Never replace the file. It calls whatever has no fine detail fog."""
    unseen = VisibilityCheck(Settings(cover_model=ROOT / "test/models/stored/cover_v1.onnx")).unseen(taped(), None)
    assert unseen.problem.text == Cause.FOG.value
    assert unseen.obscured[:, :190].all()
    assert (unseen.obscured[:, 240:] > 0).mean() < 0.2
