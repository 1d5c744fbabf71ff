"""Tables that the first release made for the network that it packaged. Never replace the stored ones."""

import bisect
import json
import logging
import shutil

import pytest

from people_bg_seg import ModelError, Segmenter, Settings
from people_bg_seg.detectors.calibration import CalibrationKey, calibrated_threshold, read_tables
from people_bg_seg.imaging.levels import first_level_reaching
from people_bg_seg.models.files import PACKAGED_CALIBRATION, RETIRED_CALIBRATION

from support import ROOT, street

STORED = ROOT / "test/models/stored"
TABLE = STORED / "calibration_v1_first_network.json"


def bounds(path, method, input_px):
    (table,) = (t for t in read_tables(path) if (t.subject.method, t.subject.net_input_px) == (method, input_px))
    return table.leak_bounds


@pytest.mark.parametrize(
    "values",
    [
        {"calibration": TABLE},
        {"calibration": TABLE, "net_input_px": 448, "bow_model": STORED / "bow_model_v1.npz"},
        {"calibration": STORED / "calibration_v1_own_parts.json", "part_model": STORED / "part_model_v1.npz"},
    ],
    ids=["defaults", "the old default size", "own part model"],
)
def test_an_old_table_keeps_its_leak_on_our_calibration_images(values):
    segmenter = Segmenter(Settings(**values))
    old_level = bisect.bisect_right(bounds(values["calibration"], "debp-p+net", 448), 0.01) - 1
    old = bounds(RETIRED_CALIBRATION, "debp-p+net", 448)
    new = bounds(PACKAGED_CALIBRATION, "debp-p+net", CalibrationKey.of(segmenter.settings).net_input_px)
    level, old_leak = first_level_reaching(segmenter.threshold), old[min(old_level, len(old) - 1)]
    assert new[level] <= old_leak < [*new, 1][level + 1]
    image, mask = street()
    assert (segmenter.process(image).person[mask > 0] > 0).mean() > 0.9


@pytest.mark.parametrize("budget", [0.002, 0.01, 0.05])
@pytest.mark.parametrize("values", [{}, {"method": "net", "net_input_px": 640}])
def test_our_own_old_tables_migrate_to_about_our_new_thresholds(values, budget):
    settings = Settings(**values, leak_budget=budget)
    migrated = calibrated_threshold(settings.model_copy(update={"calibration": RETIRED_CALIBRATION}))
    assert 0.7 < migrated / calibrated_threshold(settings) <= 1


def test_recalibrating_is_advised_once_and_the_file_is_left_alone(tmp_path, caplog):
    path = shutil.copy(TABLE, tmp_path / "mine.json")
    with caplog.at_level(logging.WARNING):
        for budget in 0.01, 0.02:
            calibrated_threshold(Settings(calibration=path, leak_budget=budget))
        calibrated_threshold(Settings(calibration=PACKAGED_CALIBRATION))
    (message,) = caplog.messages
    assert "mine.json" in message
    assert "calibrate" in message
    assert path.read_bytes() == TABLE.read_bytes()


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"net_model": STORED / "net_v1.onnx"}, "another net_model"),
        ({"part_model": STORED / "part_model_v1.npz"}, "another part_model"),
        ({"method": "net"}, "method debp-p"),
        ({"net_input_px": 640}, "net_input_px 448"),
    ],
)
def test_an_old_table_for_something_else_is_still_refused(values, cause):
    with pytest.raises(ModelError, match=f"made for {cause}"):
        calibrated_threshold(Settings(calibration=TABLE, **values))


def test_a_table_for_an_unknown_network_is_not_migrated(tmp_path):
    content = json.loads(TABLE.read_text())
    content["tables"][0]["subject"]["net_model"] = "0" * 64
    (tmp_path / "other.json").write_text(json.dumps(content))
    with pytest.raises(ModelError, match="another net_model"):
        calibrated_threshold(Settings(calibration=tmp_path / "other.json"))
