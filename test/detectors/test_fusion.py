import subprocess
import sys

import numpy as np
import pytest

from people_bg_seg import Segmenter, Settings
from people_bg_seg.detectors.debp.confidence import ConfidenceMapper
from people_bg_seg.detectors.debp.detector import DebpOutput
from people_bg_seg.detectors.fusion import fuse
from people_bg_seg.detectors.net.constants import NetworkConstants
from people_bg_seg.detectors.net.network import Network
from people_bg_seg.detectors.output import DetectorOutput
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL
from people_bg_seg.io.datasets import read_dataset

from support import nothing_seen, shared, street

CONSTANTS = NetworkConstants()


def parts_output(levels, boxes=None):
    return DebpOutput(levels, lambda grid: grid, boxes)


@pytest.mark.parametrize("threshold", [0.001, 0.03, 0.5, 1])
def test_a_veto_masks_at_any_threshold_and_all_else_is_the_networks(threshold):
    net, parts = np.indices((200, 256), np.uint8)
    fused = fuse(DetectorOutput(net, None), parts_output(parts), CONSTANTS, threshold).levels
    vetoed = parts >= CONSTANTS.veto_level
    assert (fused >= net).all()
    assert (CONFIDENCE_OF_LEVEL[fused[vetoed]] >= threshold).all()
    assert np.array_equal(fused[~vetoed], net[~vetoed])


def test_the_veto_spares_the_rim_of_a_person_whom_the_network_found_but_not_their_neighbour():
    net, parts = np.zeros((2, 100, 100), np.uint8)
    net[20:80, 20:35] = parts[15:85, 15:40] = parts[15:85, 45:70] = 255
    fused = fuse(DetectorOutput(net, None), parts_output(parts), CONSTANTS, 0.03).levels
    assert np.array_equal(fused[:, :45], net[:, :45])
    assert fused[15:85, 45:70].all()


def test_fusion_adds_only_the_boxes_that_the_network_lacks():
    def finding(*boxes):
        return lambda _: (np.array(boxes, float), np.full(len(boxes), 0.99))

    levels = np.zeros((99, 99), np.uint8)
    parts = parts_output(levels, finding((1, 1, 22, 62), (50, 0, 70, 60)))
    merged = fuse(DetectorOutput(levels, finding((0, 0, 20, 60))), parts, CONSTANTS, 0.03).detections(0.5)
    assert [detection.box for detection in merged] == [(0, 0, 20, 60), (50, 0, 70, 60)]


@pytest.fixture
def _network_sees_nobody(monkeypatch):
    monkeypatch.setattr(Network, "run", lambda _, image: nothing_seen(image))


@pytest.mark.usefixtures("_network_sees_nobody")
@pytest.mark.parametrize("values", [{}, {"leak_budget": 0.1}, {"threshold": 0.9}])
def test_the_part_model_still_masks_a_pedestrian(values):
    image, mask = street()
    result = Segmenter(Settings(**values)).process(image)
    assert (result.person[mask > 0] > 0).mean() > 0.8
    assert len(result.detections) == 1


@pytest.mark.usefixtures("_network_sees_nobody")
@pytest.mark.parametrize("budget", [0.01, 0.05])
def test_the_memory_keeps_a_person_whom_only_the_part_model_found(monkeypatch, budget):
    segmenter, (image, mask) = Segmenter(Settings(leak_budget=budget)), street()
    segmenter.process(image, 0.0)
    monkeypatch.setattr(ConfidenceMapper, "cleaned", lambda _, grid, search: 0 * grid)
    assert not segmenter.process(image).person.any()
    assert (segmenter.process(image, 0.05).person[mask > 0] > 0).mean() > 0.8


@pytest.mark.usefixtures("_network_sees_nobody")
@pytest.mark.parametrize("budget", [0.001, 0.01, 0.1])
def test_without_the_network_most_of_tud_campus_is_masked_at_every_budget(budget):
    segmenter = Segmenter(Settings(leak_budget=budget))
    scenes = (sample.load() for sample in read_dataset(shared("tud_campus"))[::2])
    assert np.concatenate([segmenter.process(s.image).person[s.classes()[0]] > 0 for s in scenes]).mean() >= 0.8


def test_warming_up_loads_the_kernels_that_only_a_pedestrian_needs():
    program = """
from people_bg_seg import Segmenter
from people_bg_seg.detectors.debp import cleanup, extension
Segmenter().warm_up()
assert cleanup._open_by_area.signatures and extension._stamp.signatures
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=240)
