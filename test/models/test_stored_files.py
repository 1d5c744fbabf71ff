"""Never replace these files: they stand for those that users have."""

import pytest

from people_bg_seg import BowDetector, Segmenter, Settings

from support import ROOT, pedestrian_settings, street

STORED = ROOT / "test/models/stored"
# This network calls dark pixels a person.
NET = Settings(
    method="net", net_input_px=384, net_model=STORED / "net_v1.onnx", calibration=STORED / "calibration_v1.json"
)


@pytest.mark.parametrize("settings", [pedestrian_settings(STORED / "part_model_v1.npz"), NET], ids=["parts", "net"])
def test_a_model_and_calibration_of_format_1_still_mask_people(settings):
    image, mask = street([(200, 250, 300)])
    result = Segmenter(settings).process(image)
    assert (result.background[mask > 0] > 0).mean() < 0.1
    assert (result.background[mask == 0] > 0).mean() > 0.7


def test_a_bag_of_words_model_of_format_1_still_finds_a_person():
    found = BowDetector(model=STORED / "bow_model_v1.npz").best(street([(200, 250, 300)])[0])
    assert found.box == pytest.approx((181, 180, 236, 226), abs=2)  # the figure's trunk


def test_a_network_of_format_1_is_fused_as_its_release_fused_it():
    """The figures are that release's. The table was made at its default input size."""
    settings = Settings(net_model=NET.net_model, calibration=STORED / "calibration_v1_fused.json")
    result = Segmenter(settings).process(street([(200, 250, 300)])[0])
    assert result.threshold == pytest.approx(0.035587, rel=1e-4)
    assert ((result.person > 0).sum(), result.levels.mean()) == pytest.approx((23920, 21.91), rel=0.002)
    assert result.detections[0].box == pytest.approx((144.7, 100.3, 247.2, 385.7), abs=0.1)


def test_a_network_of_format_2_still_masks_people_with_its_own_constants():
    image, mask = street([(200, 250, 300)])
    own, stated, other = (
        Segmenter(Settings(method="net", net_model=STORED / "net_v2.onnx", threshold=0.5, net_input_px=px)).process(
            image
        )
        for px in (None, 320, 448)
    )
    assert ((own.background > 0) == (mask == 0)).mean() > 0.98
    assert (own.levels == stated.levels).all()
    assert (own.levels != other.levels).any()


def test_a_bag_of_words_model_of_format_2_still_trims_the_mask_to_its_person():
    result = Segmenter(Settings(bow_model=STORED / "bow_model_v2.npz")).process(street([(200, 250, 300)])[0])
    assert result.bow_detections[0].box == pytest.approx((151, 101, 249, 400), abs=25)
