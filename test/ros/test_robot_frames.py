"""Latched camera_info, tf and the doctor's verdicts on depth, in a real graph."""

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("tf2_msgs")
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from people_bg_seg.messages import fields
from people_bg_seg.messages.locating.mount import BODY_FROM_OPTICAL
from people_bg_seg.messages.topics import TF
from people_bg_seg.ros.messages import build
from people_bg_seg.ros.outputs import LATCHED

from cameras import MATRIX, portrait, pose
from support import image_message


class Robot:
    """Its camera_info and its static transforms are sent once, before the node starts."""

    def __init__(self, graph, base="base_footprint"):
        self.graph, create = graph, graph.node.create_publisher
        self.info, self.static = create(CameraInfo, "camera_info", LATCHED), create(TFMessage, "/tf_static", LATCHED)
        self.info.publish(CameraInfo(header=Header(frame_id="lens"), width=320, height=240, k=MATRIX.ravel()))
        self.static.publish(build(TF, fields.transforms(0, [(base, "lens", pose(z=1.3) @ BODY_FROM_OPTICAL)])))
        self.images, self.depths, self.motion = (
            create(Image, "image", 5),
            create(Image, "d", 5),
            create(TFMessage, "/tf", 5),
        )
        self.image, self.depth = (image_message(Header(frame_id="lens"), pixels) for pixels in portrait())

    def send(self):
        now = self.graph.node.get_clock().now()
        self.image.header.stamp = self.depth.header.stamp = now.to_msg()
        self.images.publish(self.image)
        self.depths.publish(self.depth)
        self.motion.publish(build(TF, fields.transforms(now.nanoseconds, [("odom", "base_footprint", pose(5))])))


def test_the_scan_and_the_tracks_come_in_the_robots_frames(graph):
    robot, names = Robot(graph), ("people_scan", "nearest_person", "tracks", "people_points", "markers")
    graph.listen(*names)
    graph.start("-r", "depth:=d")
    graph.wait_for(lambda: all(len(graph.received[name]) > 3 for name in names), robot.send)
    scan, nearest, tracks = (graph.received[name][-1] for name in names[:3])
    assert [message.header.frame_id for message in (scan, nearest, tracks)] == ["base_footprint"] * 2 + ["odom"]
    assert (min(scan.ranges), nearest.range) == pytest.approx((1.2, 1.2), abs=0.1)
    assert np.frombuffer(tracks.data, np.float32)[0] == pytest.approx(6.2, abs=0.25)


@pytest.mark.parametrize(
    ("depth", "base", "causes"),
    [("gone", "base_footprint", ["nothing publishes", "/gone"]), ("d", "base_link", ["'lens'", "'base_footprint'"])],
)
def test_the_doctor_names_missing_depth_and_missing_frames(graph, depth, base, causes):
    robot = Robot(graph, base)
    graph.start("-r", f"depth:={depth}")
    graph.wait_for(lambda: any(status.message == "segmenting" for status in graph.statuses), robot.send)
    doctor = graph.run("people_bg_seg", "doctor", "--seconds", 3)
    graph.wait_for(lambda: doctor.poll() is not None, robot.send)
    assert all(cause in graph.log for cause in causes), graph.log
    assert "Nothing is wrong" not in graph.log
