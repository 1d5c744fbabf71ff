import os

import pytest

from people_bg_seg import Segmenter, Settings
from people_bg_seg.imaging.process_wide import configure_process
from people_bg_seg.ros.processes import keep_dds_on_loopback

from support import ROOT, pedestrian_settings

keep_dds_on_loopback()
configure_process()
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


@pytest.fixture(scope="session")
def segmenter():
    return Segmenter(Settings(threads=1))


@pytest.fixture(scope="session")
def part_segmenter():
    return Segmenter(pedestrian_settings(threads=1))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Graphs share /clock and /diagnostics, so two must not run at once."""
    for item in items:
        if item.path.is_relative_to(ROOT / "test" / "ros"):
            item.add_marker(pytest.mark.xdist_group("ros"))
