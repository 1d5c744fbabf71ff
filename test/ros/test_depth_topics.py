import struct

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from people_bg_seg.messages.depth import decode_depth

from scenes import INTRINSICS, room
from support import image_message, photograph

IMAGE = cv2.resize(photograph(), (640, 480))
MILLIMETRES = np.full((240, 320), 1500, np.uint16)


class Camera:
    """Its depth comes after the colour, and is stamped 10 ms later."""

    def __init__(self, graph, depth_kind=Image, depth_topic="depth"):
        self.graph, self.frame_id = graph, "lens"
        self.images = graph.node.create_publisher(Image, "front/image_raw", 5)
        self.infos = graph.node.create_publisher(CameraInfo, "front/camera_info", 5)
        self.depths = graph.node.create_publisher(depth_kind, depth_topic, 5)

    def ask(self, depth, *names, image=IMAGE):
        def rest():
            self.infos.publish(CameraInfo(header=Header(frame_id="lens"), width=640, height=480, k=INTRINSICS.ravel()))
            if depth:
                depth.header = Header(frame_id=self.frame_id)
                depth.header.stamp.sec, depth.header.stamp.nanosec = self.graph.stamp, 10_000_000
                self.depths.publish(depth)

        return self.graph.ask(self.images, image_message(Header(frame_id="lens"), image), *names, then=rest)

    def error(self, depth, text, image=IMAGE):
        self.graph.statuses.clear()
        self.graph.wait_for(
            lambda: any(text in status.message for status in self.graph.statuses),
            lambda: self.ask(depth, "background_mask", image=image),
        )
        return self.graph.status(text).level


def test_depth_outputs_equal_the_librarys_under_the_images_header(graph, segmenter):
    names = "people_points", "background_depth", "detections_3d", "camera_info", "markers"
    graph.listen(*names)
    graph.start("-r", "image:=front/image_raw")
    *answers, markers = Camera(graph).ask(image_message(Header(), MILLIMETRES), *names)
    cloud, depth, boxes, info = answers

    expected = segmenter.process(IMAGE, depth=MILLIMETRES * np.float32(0.001), intrinsics=INTRINSICS)
    assert [(field.name, field.offset) for field in cloud.fields] == [("x", 0), ("y", 4), ("z", 8)]
    assert cloud.width > 200
    assert np.array_equal(np.frombuffer(cloud.data, np.float32).reshape(cloud.width, 3), expected.people_points)
    assert depth.encoding == "16UC1"
    assert np.array_equal(decode_depth(depth), np.where(np.isnan(expected.background_depth), 0, 1500))
    assert boxes.detections[0].bbox.center.position.z == markers.markers[1].pose.position.z == pytest.approx(1.5)
    assert info.k[0] == 525
    assert all(answer.header == info.header for answer in answers)
    assert (info.header.frame_id, info.header.stamp.nanosec) == ("lens", 0)


def test_no_cloud_is_published_while_we_cannot_tell(graph):
    graph.listen("background_mask", "people_points")
    graph.start("-r", "image:=front/image_raw")
    camera, good = Camera(graph), image_message(Header(), room().depth)
    assert camera.error(None, "waiting for depth") == DiagnosticStatus.WARN
    empty, wide = image_message(Header(), MILLIMETRES * 0), image_message(Header(), MILLIMETRES[:180])
    for depth, text in (empty, "no valid pixels"), (wide, "320x180 is not aligned"), (None, "has stopped"):
        assert camera.error(depth, text) == DiagnosticStatus.ERROR
    assert camera.error(good, "blind", image=IMAGE * 0) == DiagnosticStatus.ERROR
    camera.frame_id = "depth_lens"
    assert camera.error(good, "not aligned to the colour frame") == DiagnosticStatus.ERROR
    assert graph.received["people_points"] == []
    camera.frame_id = "lens"
    assert camera.ask(good, "people_points")[0].width > 0


def test_compressed_depth_works(graph):
    graph.listen("background_depth")
    graph.start("-r", "image:=front/image_raw", "-p", "depth_transport:=compressedDepth")
    data = struct.pack("<iff", 0, 3000, 0) + cv2.imencode(".png", MILLIMETRES)[1].tobytes()
    camera = Camera(graph, CompressedImage, "depth/compressedDepth")
    (depth,) = camera.ask(CompressedImage(format="32FC1; compressedDepth png", data=data), "background_depth")
    assert (depth.encoding, np.nanmax(decode_depth(depth))) == ("32FC1", 2)
