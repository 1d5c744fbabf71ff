import runpy

import pytest
import yaml

from people_bg_seg import InputError, Settings
from people_bg_seg.ros.parameters import NodeSettings, from_parameters

from support import ROOT


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"method": "yolo"}, "method='yolo'.*'debp-p'"),
        ({"threads": 0}, "threads=0"),
        ({"threshold": float("nan")}, "threshold=nan"),
        ({"treshold": 0.5}, "treshold is not a setting; the nearest is threshold"),
        ({"threshold": True}, "threshold=True.*no switch"),
        ({"min_person_height_px": 200, "max_person_height_px": 100}, "above max_person_height_px"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(values, cause):
    with pytest.raises(InputError, match=cause) as caught:
        Settings(**values)
    assert "\n" not in str(caught.value)


def test_the_shipped_yaml_gives_the_defaults():
    values = yaml.safe_load((ROOT / "config/default.yaml").read_text())["/**"]["ros__parameters"]
    assert from_parameters(Settings, values) == Settings()
    assert from_parameters(NodeSettings, values) == NodeSettings()


def test_the_yaml_and_the_reference_page_follow_the_schema():
    for path, text in runpy.run_path(str(ROOT / "scripts/write_reference.py"))["generated"]().items():
        assert path.read_text() == text, "run `make reference`"
