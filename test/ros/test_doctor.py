import time

import numpy as np
import pytest

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from people_bg_seg.faults import Fault, Problem, Severity
from people_bg_seg.messages.health import Status
from people_bg_seg.ros.messages import diagnostics_message
from people_bg_seg.ros.tools.doctor import findings
from people_bg_seg.ros.tools.survey import NodeObservation, Survey

from support import cli, image_message, street, write_video

VGA = image_message(Header(), street()[0])


def reporting(fault, text="any words"):
    status = Status(Severity.OK, "", {}).showing(Problem(fault, text))
    return diagnostics_message(Header().stamp, "node", "camera", status).status[0]


def test_the_doctor_finds_a_missing_node_then_a_wrong_topic_then_nothing(graph, tmp_path):
    video = write_video(tmp_path / "walk.avi", [street(size=(320, 240))[0]] * 5)
    graph.run("people_bg_seg", "play", video, "--topic", f"{graph.namespace}/front", "--loop")
    graph.wait_for(lambda: graph.node.count_publishers("front"))
    run = cli("doctor", "--seconds", 1)
    assert (run.returncode, "no segmenter node" in run.stdout) == (1, True)

    graph.start()
    graph.status("waiting for images")
    run = cli("doctor", "--seconds", 1)
    assert run.returncode == 1
    assert f"nothing publishes {graph.namespace}/image" in run.stdout
    assert f"-r image:={graph.namespace}/front" in run.stdout

    graph.run("people_bg_seg", "play", video, "--topic", f"{graph.namespace}/image", "--loop")
    graph.status("segmenting")
    run = cli("doctor", "--seconds", 2)
    assert (run.returncode, "Nothing is wrong" in run.stdout) == (0, True), run.stdout


@pytest.mark.parametrize(
    ("changes", "cause", "fix"),
    [
        ({"camera_types": {"sensor_msgs/msg/CompressedImage"}}, "carries", "image_transport"),
        ({"best_effort": True, "stamps": []}, "no frame arrives", "large_frames.xml"),
        ({"best_effort": True, "stamps": [1, 1.03, 1.06, 2, 3.5]}, "dropped", "large_frames.xml"),
        ({"last_image": Image(encoding="32FC1")}, "'32FC1'", "colour topic"),
        ({"stamps": [0, 0, 0]}, "zero", "header.stamp"),
        ({"stamps": [5, 1, 6, 2, 7]}, "backwards", "only one camera"),
        ({"stamps": [5, 6, 7]}, "off this machine's clock", "--clock"),
        ({"latching_subscribers": ["planner"]}, "planner", "volatile"),
        ({"status": reporting(Fault.NO_VISION_MSGS)}, "vision", "install"),
        ({"status": reporting(Fault.INACTIVE)}, "not active", "autostart"),
        ({"status": reporting(Fault.BLIND, "blind: black")}, "black", "lens"),
        ({"status": reporting(Fault.BLIND, "frozen depth, not active")}, "frozen", "lens"),
        ({"masks": 0}, "no mask", "max_rate_hz"),
    ],
)
def test_each_fault_gets_its_cause_and_its_fix(changes, cause, fix):
    healthy = {"status": DiagnosticStatus(), "camera_types": {"sensor_msgs/msg/Image"}, "last_image": VGA, "masks": 90}
    healthy["stamps"] = list(time.time() - np.linspace(3, 0, 90))
    survey = Survey([], {}, 3, has_clock=False)
    assert findings(NodeObservation("/node", "/image", **healthy), survey) == []
    assert any(
        cause in f.cause and fix in f.fix
        for f in findings(NodeObservation("/node", "/image", **healthy | changes), survey)
    )
