import json

import numpy as np
import pytest

from people_bg_seg import ModelError, Segmenter, Settings
from people_bg_seg.detectors.calibration import CalibrationKey, read_tables
from people_bg_seg.evaluation.bootstrap import resampled_sums
from people_bg_seg.evaluation.calibrate import Calibration
from people_bg_seg.evaluation.views import VIEWS
from people_bg_seg.io.datasets import Person, Scene, read_dataset
from people_bg_seg.models.files import PACKAGED_CALIBRATION
from people_bg_seg.settings import Method

from support import shared, street


@pytest.mark.parametrize("method", Method)
def test_a_larger_budget_never_lowers_the_threshold(method):
    thresholds = [Segmenter(Settings(method=method, leak_budget=budget)).threshold for budget in (0.001, 0.01, 0.1)]
    assert thresholds == sorted(thresholds)
    assert thresholds[0] < thresholds[2]


def test_a_table_is_tied_to_its_input_size_but_not_to_other_settings(tmp_path):
    content = json.loads(PACKAGED_CALIBRATION.read_text())
    (tmp_path / "one.json").write_text(json.dumps(content | {"tables": content["tables"][:1]}), encoding="utf-8-sig")
    other = Settings(calibration=tmp_path / "one.json", min_person_height_px=50, threads=1, extension="rectangle")
    assert Segmenter(other).threshold == Segmenter().threshold
    with pytest.raises(ModelError, match="made for net_input_px 384"):
        Segmenter(Settings(calibration=tmp_path / "one.json", net_input_px=640))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text[:300], "not a usable calibration"),
        (lambda text: "[]", "not written by"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: text.replace("[0.0,", "[0.5,"), "must rise from 0"),
        (lambda text: text.replace('"images"', '"pictures"'), "images"),
    ],
)
def test_a_damaged_table_is_one_line_with_its_name(tmp_path, edit, cause):
    (tmp_path / "bad.json").write_text(edit(PACKAGED_CALIBRATION.read_text()))
    with pytest.raises(ModelError, match=rf"^[^\n]*bad\.json: [^\n]*{cause}[^\n]*$"):
        Segmenter(Settings(calibration=tmp_path / "bad.json"))


def test_the_bootstrap_has_the_spread_of_a_sum():
    values = np.random.default_rng(0).normal(size=(400, 1))
    assert resampled_sums(values).std() == pytest.approx(20 * values.std(), rel=0.05)


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_moves_the_labels_with_the_picture(view):
    image, mask = street([(200, 260, 280)])
    region = np.s_[100:420, 120:290]
    scene = VIEWS[view](Scene(image, [Person((120, 100, 290, 420), mask[region] > 0, region)]))
    person, background = scene.classes()
    assert scene.image[person].mean() < 0.5 * scene.image[background].mean()
    (x0, y0, x1, y1), places = scene.people[0].box, np.argwhere(person)
    assert (places >= (y0, x0)).all()
    assert (places < (y1, x1)).all()


def test_the_packaged_table_is_that_of_todays_pipeline():
    calibration = Calibration(Settings())
    for sample in read_dataset(shared("people/calibration")):
        calibration.add(sample.load())
    (packaged,) = (
        table for table in read_tables(PACKAGED_CALIBRATION) if table.subject == CalibrationKey.of(Settings())
    )
    assert packaged.threshold(0.01) == pytest.approx(calibration.table().threshold(0.01), rel=0.1)
