"""The node's result topics. Each is computed only while it has a subscriber."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rclpy.lifecycle import LifecycleNode
from rclpy.qos import QoSProfile
from sensor_msgs.msg import Image

from people_bg_seg.io.overlay import draw_overlay
from people_bg_seg.results import Result
from people_bg_seg.ros.messages import DETECTIONS_TYPE, detections_message, image_message

_RELIABLE = QoSProfile(depth=5)


class Outputs:
    def __init__(self, node: LifecycleNode) -> None:
        self._node = node
        # In the order of publishing: what a robot steers by comes first.
        kinds = {"background_mask": Image, "person_mask": Image, "confidence": Image}
        if DETECTIONS_TYPE:
            kinds["detections"] = DETECTIONS_TYPE
        kinds["overlay"] = Image
        self._publishers = {
            name: node.create_lifecycle_publisher(kind, f"~/{name}", _RELIABLE) for name, kind in kinds.items()
        }

    def publish(self, header: Any, image: NDArray[np.uint8], result: Result) -> None:
        messages: dict[str, Callable[[], Any]] = {
            "background_mask": lambda: image_message(header, result.background),
            "person_mask": lambda: image_message(header, result.person),
            "confidence": lambda: image_message(header, cv2.convertScaleAbs(result.confidence, alpha=255)),
            # An empty array says "nobody", so a blind frame gets none.
            "detections": lambda: None if result.blind else detections_message(header, result.detections),
            "overlay": lambda: image_message(header, draw_overlay(image, result)),
        }
        for name, publisher in self._publishers.items():
            if publisher.get_subscription_count() and (message := messages[name]()) is not None:
                publisher.publish(message)

    def destroy(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_lifecycle_publisher(publisher)
