import dataclasses
import json

import cv2
import numpy as np
import pytest
from scipy.io import loadmat

from people_bg_seg import BowDetector, InputError, ModelError, Segmenter, Settings
from people_bg_seg.detectors.bow.colours import NAMES, look_up
from people_bg_seg.detectors.bow.detector import MAX_COMPONENTS
from people_bg_seg.detectors.bow.model import load_bow_model
from people_bg_seg.detectors.bow.trimming import STRIP_CUES
from people_bg_seg.imaging.boxes import overlaps
from people_bg_seg.imaging.levels import first_level_reaching
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.models.files import PACKAGED_BOW
from people_bg_seg.settings import BowMethod

from support import cli, photograph, shared, street

AWKWARD = {
    "grey": photograph()[..., 1],
    "flat": np.full((480, 640, 3), 90, np.uint8),
    "tiny": photograph()[:16, :16],
    "wide": cv2.resize(photograph(), (4000, 100)),
    "tall": cv2.resize(photograph(), (100, 4000)),
    "noise": np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8),
    "strided": photograph()[::-2, ::3, ::-1],
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("method", BowMethod)
def test_best_gives_one_box_inside_any_image(method, name):
    best = BowDetector(method=str(method)).best(AWKWARD[name])
    x0, y0, x1, y1 = best.box
    assert 0 <= x0 < x1 <= AWKWARD[name].shape[1]
    assert 0 <= y0 < y1 <= len(AWKWARD[name])
    assert 0 <= best.score <= 1


@pytest.mark.parametrize("shape", [(1, 1), (15, 400), (20, 5000)])
def test_a_sliver_is_refused(shape):
    with pytest.raises(InputError, match="too small or too thin"):
        BowDetector().best(np.zeros(shape, np.uint8))


@pytest.mark.parametrize("left", [0, 330])
def test_best_follows_the_person_across_the_image(left):
    image = street([], (640, 360))[0]
    image[40:, left : left + 300] = cv2.resize(photograph()[:400, 20:380], (300, 320))
    x0, _, x1, _ = BowDetector().best(image).box
    assert left < (x0 + x1) / 2 < left + 300


def test_detections_are_one_for_each_person_and_none_for_nobody(segmenter):
    pair = np.hstack([photograph(), street([], (200, 512))[0], photograph()])
    left, right = sorted(detection.box for detection in segmenter.process(pair).bow_detections[:2])
    assert left[2] < 600 < right[0]
    assert segmenter.process(street([])[0]).bow_detections == []
    assert Segmenter(Settings(bow=False)).process(pair).bow_detections == []


def test_the_work_is_bounded_in_a_mask_of_many_pieces():
    levels = np.uint8(255) * (np.indices((512, 512)) % 50 < 35).all(axis=0)
    assert len(BowDetector().candidates(photograph(), levels, 0.5)) == MAX_COMPONENTS


def test_plain_colours_get_their_names():
    colours = {"black": (9, 9, 9), "white": (250,) * 3, "grey": (128,) * 3, "red": (20, 20, 220), "blue": (220, 60, 20)}
    colours |= {"green": (40, 160, 40), "yellow": (20, 240, 250), "brown": (20, 60, 110)}
    found = look_up(load_bow_model().colour_names, np.uint8([list(colours.values())]))[0]
    assert [NAMES[name] for name in found] == list(colours)


def test_the_colour_table_agrees_with_van_de_weijers():
    theirs = loadmat(shared("reference/w2c.mat"))["w2c"].argmax(axis=1)
    assert (load_bow_model().colour_names.ravel() == theirs).mean() > 0.73


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 3}, "version 3"), ({"format": "x"}, "not written by"), ({"weights": np.zeros((3, 5))}, "weights")],
)
def test_a_wrong_model_is_refused_with_its_cause(tmp_path, change, cause):
    with np.load(PACKAGED_BOW) as arrays:
        np.savez(tmp_path / "bad.npz", **dict(arrays) | change)
    with pytest.raises(ModelError, match=rf"bad\.npz.*{cause}"):
        Segmenter(Settings(bow_model=tmp_path / "bad.npz"))


def test_regions_beat_the_paper_and_the_grid():
    samples = read_dataset(shared("stanford40/test"))
    labelled = [(sample.image(), np.array(sample.boxes()[0])) for sample in samples]
    regions, grid = (
        np.mean([overlaps(np.array(detector.best(image).box), box) for image, box in labelled])
        for detector in (BowDetector("regions"), BowDetector("grid"))
    )
    assert regions > max(0.5207, grid)


def test_within_the_mask_the_trained_weights_beat_zeroed_ones(segmenter):
    trained = load_bow_model()
    zeroed = dataclasses.replace(trained, weights=0 * trained.weights, trim_weights=0 * trained.trim_weights)
    detectors, fits = [BowDetector(model=model) for model in (trained, zeroed)], np.zeros(2)
    for sample in read_dataset(shared("stanford40/test"))[::5]:
        image, box = sample.image(), np.array(sample.boxes()[0])
        result = segmenter.process(image)
        found = [detector.detect(image, result.levels, result.threshold, 0.5) for detector in detectors]
        fits += [overlaps(np.array(one[0].box), box) if one else 0 for one in found]
    assert fits[0] > 1.01 * fits[1]


@pytest.mark.parametrize("turns", range(4))
def test_trimming_cuts_off_the_strips_that_its_weights_reject_on_any_side(turns):
    levels, person = np.zeros((2, 200, 200), np.uint8)
    levels[80:120, 120:140] = first_level_reaching(0.2)
    levels[40:160, 60:120] = person[40:160, 60:120] = 254
    levels, person = (np.ascontiguousarray(np.rot90(plane, turns)) for plane in (levels, person))
    model = load_bow_model()
    model.trim_weights[:] = 0
    cues = model.trim_weights[-STRIP_CUES:].reshape(3, -1)
    cues[:, 0], cues[:, -1] = 2, -1  # the faintest band, and the intercept
    (found,) = BowDetector(model=model).detect(street([], (200, 200))[0], levels, 0.03, 0)
    x, y, width, height = cv2.boundingRect(person)
    assert found.box == pytest.approx((x, y, x + width, y + height))


def test_evaluate_prints_the_papers_table_for_labels_that_are_only_boxes(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), photograph())
    coco = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 384, 512]}],
    }
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    run = cli("evaluate", ".", "--json", "out/table.json", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    means = json.loads((tmp_path / "out/table.json").read_text())["mean_overlap"]
    assert means["whole image"] == means["regions, weights zeroed"] == 0.75
    assert means["bow_detections"] > 0.6
    assert all(name in run.stdout for name in ("part model", "grid", "superpixels", "central box"))
