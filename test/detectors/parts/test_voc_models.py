import cv2
import numpy as np
import pytest
from scipy.io import savemat

from people_bg_seg import ModelError, Segmenter
from people_bg_seg.detectors.debp.model_file import load_model
from people_bg_seg.detectors.parts.detector import PartDetector, to_planes
from people_bg_seg.evaluation.evaluate import Evaluation
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.training.parts.layout import HOG_MIRROR

from naive import parts as naive
from support import pedestrian_settings, shared, street


@pytest.fixture(scope="module")
def reference():
    return shared("reference/inriaperson_final.mat")


def test_reference_model_has_the_published_structure(reference):
    parts, mask = load_model(reference)
    assert (parts.roots.shape, parts.parts.shape) == ((2, 15, 5, 32), (2, 8, 6, 6, 32))
    assert parts.biases == pytest.approx(-5.277, abs=1e-3)
    assert np.allclose(parts.parts[1], parts.parts[0][:, :, ::-1][..., HOG_MIRROR])
    assert [list(np.flatnonzero(group) + 1) for group in mask.groups[0, :3]] == [[1, 3, 5], [3, 5, 6, 7], [2, 4, 8]]


def test_reference_scores_match_floating_point_with_unbounded_parts(reference):
    model = load_model(reference)[0]
    image = read_image(shared("tud_campus/images/000001.jpg"))[160:440, 380:540]
    image = cv2.resize(image, None, fx=0.53, fy=0.53, interpolation=cv2.INTER_AREA)
    detector = PartDetector(model)
    (level,) = detector.levels(image, 120, 120)
    expected = naive.whole_scores(model, to_planes(image), to_planes(image), reach=np.inf)
    assert expected.max() > -0.5  # there is a person here
    assert np.abs(detector.totals(level) - expected).max() < 0.06


def test_reference_model_finds_the_labelled_people_of_tud_campus(reference):
    evaluation = Evaluation(pedestrian_settings(reference))
    for sample in read_dataset(shared("tud_campus"))[::3]:
        evaluation.add(sample, sample.load())
    summary = evaluation.summary()
    assert summary["box_ap50"] > 0.65
    assert summary["auc"]["1"] > 0.9
    assert summary["leak"] < 0.01


def write_voc_model(path, root_shapes, **extra):
    """Each component has a root and two parts, each behind a deformation rule, as release 4 writes them."""
    random = np.random.default_rng(0)
    filters, symbols, rules, start = [], [{"type": "N", "filter": 0}], [None], []
    for shape in root_shapes:
        members = []
        for size in shape, (6, 6), (6, 6):
            filters.append((random.normal(0, 0.02, (*size, 32)),))
            symbols += [{"type": "T", "filter": len(filters)}, {"type": "N", "filter": 0}]
            rules += [np.zeros(0), {"rhs": len(symbols) - 1, "offset": {"w": 0.5}, "def": {"w": [0.1, 0, 0.1, 0.0]}}]
            members.append(len(symbols))
        anchors = np.empty(3, object)
        anchors[:] = [np.array(anchor) for anchor in ([0, 0, 0], [0, 0, 1], [2, 8, 1])]
        start.append((np.array(members), {"w": -3.0}, anchors))
    rules[0] = np.array(start, [("rhs", object), ("offset", object), ("anchor", object)])
    cells = np.empty(len(rules), object)
    cells[:] = rules
    model = {"filters": np.array(filters, [("w", object)]), "symbols": symbols, "rules": cells}
    savemat(path, {"model": model | {"start": 1, "sbin": 8, "interval": 4} | extra})
    return path


def test_components_of_different_sizes_share_one_window(tmp_path):
    path = write_voc_model(tmp_path / "Two Poses.MAT", [(11, 4), (7, 6)])
    parts, _ = load_model(path)
    assert parts.window == (11, 6)
    assert parts.boxes.tolist() == [[1, 0, 5, 11], [0, 2, 6, 9]]
    assert parts.anchors.tolist() == [[[2, 0], [4, 8]], [[0, 4], [2, 12]]]
    assert parts.biases.tolist() == [-1.5, -1.5]
    assert Segmenter(pedestrian_settings(path)).process(street()[0]).blind is None


def test_release_5_is_refused_by_name(tmp_path):
    with pytest.raises(ModelError, match=r"five\.mat.*only voc-release 4"):
        load_model(write_voc_model(tmp_path / "five.mat", [(11, 4)], blocks=1))
