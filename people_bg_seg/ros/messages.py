"""Results as ROS messages."""

import array
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from numpy.typing import NDArray
from sensor_msgs.msg import Image

from people_bg_seg.results import Detection
from people_bg_seg.ros.health import Report

try:
    from vision_msgs import msg as vision_msgs
except ImportError:  # the masks do not need it
    vision_msgs = None

DETECTIONS_TYPE = vision_msgs.Detection2DArray if vision_msgs else None


def image_message(header: Any, pixels: NDArray[np.uint8]) -> Image:
    """mono8 for (H, W), bgr8 for (H, W, 3)."""
    height, width = pixels.shape[:2]
    encoding = "mono8" if pixels.ndim == 2 else "bgr8"
    message = Image(header=header, height=height, width=width, encoding=encoding, step=pixels.size // height)
    # rclpy checks any other sequence element by element.
    data = array.array("B")
    data.frombytes(np.ascontiguousarray(pixels).data.cast("B"))
    message.data = data
    return message


def detections_message(header: Any, detections: list[Detection]) -> Any:
    message = vision_msgs.Detection2DArray(header=header)
    for detection in detections:
        x0, y0, x1, y1 = detection.box
        centre = vision_msgs.Pose2D(position=vision_msgs.Point2D(x=(x0 + x1) / 2, y=(y0 + y1) / 2))
        hypothesis = vision_msgs.ObjectHypothesis(class_id="person", score=detection.score)
        message.detections.append(
            vision_msgs.Detection2D(
                header=header,
                bbox=vision_msgs.BoundingBox2D(center=centre, size_x=x1 - x0, size_y=y1 - y0),
                results=[vision_msgs.ObjectHypothesisWithPose(hypothesis=hypothesis)],
            )
        )
    return message


def diagnostics_message(stamp: Any, name: str, hardware_id: str, report: Report) -> DiagnosticArray:
    status = DiagnosticStatus(
        level=getattr(DiagnosticStatus, report.level.name),
        name=name,
        message=report.message,
        hardware_id=hardware_id,
        values=[KeyValue(key=key, value=value) for key, value in report.values.items()],
    )
    message = DiagnosticArray(status=[status])
    message.header.stamp = stamp
    return message
