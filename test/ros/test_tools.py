"""`play`, `demo` and the example, each in a real graph."""

import re

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from people_bg_seg.messages.encodings import decode_raw

from support import ROOT, cli, street, write_video


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "frames").mkdir()
    for number in 1, 2, 10:
        cv2.imwrite(str(tmp_path / f"frames/{number}.png"), street(size=(320, 240), seed=number)[0])
    return tmp_path / "frames"


def test_play_publishes_in_natural_order_with_a_clock(graph, folder):
    images, times = [], []
    graph.node.create_subscription(Image, "image", images.append, 10)
    graph.node.create_subscription(Clock, "/clock", times.append, 10)
    graph.run("people_bg_seg", "play", folder, "--topic", f"{graph.namespace}/image", "--wait", "--clock", "--rate", 10)
    graph.wait_for(lambda: len(images) == 3 and times)
    for image, number in zip(images, (1, 2, 10), strict=True):
        assert np.array_equal(decode_raw(image), cv2.imread(str(folder / f"{number}.png")))
    assert [round(image.header.stamp.nanosec / 1e8) for image in images] == [1, 2, 3]
    assert times[-1].clock in [image.header.stamp for image in images]


def test_a_held_still_is_not_taken_for_a_frozen_camera(graph, folder):
    graph.listen("background_mask")
    graph.start(detect_frozen=True)
    graph.run("people_bg_seg", "play", folder / "1.png", "--topic", f"{graph.namespace}/image", "--loop", "--rate", 10)
    graph.wait_for(lambda: len(graph.received["background_mask"]) > 25)
    assert all(any(mask.data) for mask in graph.received["background_mask"])


def test_the_demo_writes_a_video_of_the_sample_photographs(tmp_path):
    run = cli("demo", "--frames", 30, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert re.search(r"\d+ masks for 30 frames\nLatency: +median", run.stdout)
    video = cv2.VideoCapture(str(tmp_path / "out/demo.mp4"))
    picture = video.read()[1].astype(int)
    assert picture.shape == (480, 640, 3)
    assert (picture[..., 0] - picture[..., 1] > 60).mean() > 0.05  # the mask's violet, on a grey photograph


def test_the_demo_takes_a_video_and_names_a_bad_file(tmp_path):
    write_video(tmp_path / "my walk.avi", [street()[0]] * 10)
    (tmp_path / "bad.png").write_text("broken")
    run = cli("demo", "my walk.avi", "bad.png", "--method", "debp", cwd=tmp_path)
    assert run.returncode == 1
    assert "with debp (" in run.stderr
    assert run.stderr.count("bad.png") == 1
    assert "masks for 10 frames" in run.stdout
    assert (tmp_path / "out/demo.mp4").exists()


def test_the_example_consumer_reads_the_mask_with_cv_bridge(graph, folder, monkeypatch):
    pytest.importorskip("cv_bridge")
    if not np.__version__.startswith("1."):
        pytest.skip("cv_bridge needs NumPy 1")
    monkeypatch.chdir(ROOT / "examples")
    graph.start()
    graph.run("features_on_background", "--ros-args", "-r", f"__ns:={graph.namespace}")
    graph.run("people_bg_seg", "play", folder, "--topic", f"{graph.namespace}/image", "--loop")
    assert graph.wait_for(lambda: re.search(r"[1-9]\d* corners on safe background", graph.log))
