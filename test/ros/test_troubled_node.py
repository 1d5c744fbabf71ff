"""The real node, with a segmenter that hangs, dies or is slow to build while a file exists."""

import os

import pytest

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from cameras import portrait
from support import image_message

NODE = """
import sys, time
from pathlib import Path
from people_bg_seg.ros.segmenter_node import main
from people_bg_seg.segmenter import Segmenter

folder, process, build = Path(__file__).parent, Segmenter.process, Segmenter.__init__

def hang_while(name):
    while (folder / name).exists():
        time.sleep(0.02)

def troubled_process(*arguments, **options):
    hang_while("stuck")
    if (folder / "died").exists():
        raise SystemExit
    return process(*arguments, **options)

def troubled_build(*arguments):
    print("building", flush=True)
    hang_while("slow")
    build(*arguments)

Segmenter.process, Segmenter.__init__ = troubled_process, troubled_build
sys.exit(main())
"""


@pytest.fixture
def ask(graph, tmp_path, monkeypatch):
    (tmp_path / "troubled.py").write_text(NODE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    graph.listen("background_mask", "detections")
    graph.run("troubled", "--ros-args", "-r", f"__ns:={graph.namespace}", "-p", "detect_frozen:=false")
    camera, picture = graph.node.create_publisher(Image, "image", 5), image_message(Header(), portrait()[0])

    def ask(name=None):
        picture.header.stamp.nanosec += 1000
        camera.publish(picture)
        return graph.received[name]

    graph.wait_for(lambda: ask("detections"))
    return ask


def test_a_stuck_worker_and_then_a_dead_one_are_errors_and_publish_nothing(graph, ask, tmp_path):
    for trouble in "stuck", "died":
        graph.statuses.clear()
        (tmp_path / trouble).touch()
        graph.wait_for(lambda text=trouble: any(text in status.message for status in graph.statuses), ask)
        assert graph.status(trouble).level == DiagnosticStatus.ERROR
        graph.spin(0.3)
        graph.received["background_mask"].clear()
        graph.stream(0.5, 10, ask)
        assert graph.received["background_mask"] == []
        if trouble == "stuck":
            (tmp_path / trouble).unlink()
            graph.wait_for(lambda: ask("background_mask"))


def test_masks_and_tracks_go_on_while_a_parameter_changes(graph, ask, tmp_path):
    (tmp_path / "slow").touch()
    client = graph.node.create_client(SetParameters, "people_bg_seg/set_parameters")
    graph.wait_for(client.service_is_ready, ask)
    graph.stream(0.3, 10, ask)
    change = Parameter("leak_budget", value=0.05).to_parameter_msg()
    answer = client.call_async(SetParameters.Request(parameters=[change]))
    graph.wait_for(lambda: graph.log.count("building") == 2, ask)
    graph.received["background_mask"].clear()
    graph.wait_for(lambda: len(ask("background_mask")) >= 3)
    assert not answer.done()

    before = sum(graph.received["background_mask"][-1].data)
    (tmp_path / "slow").unlink()
    graph.wait_for(lambda: sum(ask("background_mask")[-1].data) > before)
    graph.stream(0.5, 10, ask)
    assert answer.result().results[0].successful
    assert graph.log.count("building") == 2
    assert len({found.detections[0].id for found in graph.received["detections"]}) == 1
